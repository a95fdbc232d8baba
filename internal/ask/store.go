package ask

import (
	"pentect/bindings"
	"pentect/internal/dotenv"
)

// Origin is where the value that a name has now is kept.
type Origin int

// The origins.
const (
	Unbound  Origin = iota
	InMemory        // the broker has the only copy
	InFile
)

// Store is what a request needs of the broker. Results are in the order of the arguments.
type Store interface {
	Origins(names []string) ([]Origin, error)
	// Put binds names to values, all or none.
	Put(values []dotenv.Pair) ([]bindings.Handle, error)
	// Import binds some of a dotenv file's keys, so that they follow the file.
	Import(path string, keys []string) ([]bindings.Handle, error)
}
