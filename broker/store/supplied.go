package store

import (
	"time"

	"pentect/bindings"
	"pentect/broker/identity"
)

// Want is a value that the broker lacks, and that a client may be able to get for it.
type Want struct {
	Kind WantKind
	Address
	Source   string `json:",omitempty"`
	Revision string `json:",omitempty"`
	// Key is set if Source is that key's value in a dotenv file. Dir is then the path of the file.
	Key string `json:",omitempty"`
}

func (w Want) origin() string { return w.Source + "\x00" + w.Revision }

// WantKind says how a client gets a value.
type WantKind string

// The kinds of Want.
const (
	WantKept     WantKind = "kept"     // by unlocking the encrypted store
	WantFetched  WantKind = "fetched"  // from Source
	WantReferred WantKind = "referred" // by looking up a name that a followed file refers to
)

// FileWant returns the Want for the reference that is a key's value in a dotenv file.
func FileWant(path, key, reference string) Want {
	return Want{Kind: WantFetched, Address: Address{Place{Dir: path}, bindings.Label(key)}, Source: reference, Key: key}
}

// Fetched is a source's answer.
type Fetched struct {
	Want
	Value []byte `json:"-"`
	// TTL is how long the value stays, if not zero.
	TTL time.Duration
}

func (s *Store) fetched(want Want) *name {
	n := s.at(tierDerived, want.Address)
	if n == nil || n.state != Live || n.origin != want.origin() {
		return nil
	}
	return n
}

// FetchedHandle returns the handle of a source's value, or zero if it is not there or has expired.
func (s *Store) FetchedHandle(want Want) bindings.Handle {
	s.lock()
	defer s.mu.Unlock()
	if n := s.fetched(want); n != nil {
		return n.last
	}
	return bindings.Handle{}
}

// PutFetched stores sources' values, all or none.
func (s *Store) PutFetched(key identity.Key, values []Fetched) ([]Entry, error) {
	s.lock()
	defer s.mu.Unlock()
	additions := make([]addition, len(values))
	for i, f := range values {
		if len(f.Value) > MaxValueSize {
			return nil, errTooLarge
		}
		a := addition{Item: Item{Name: f.Name, Value: f.Value, Source: f.Source}, address: f.Address, tier: tierDerived, named: true}
		a.secrecy, a.origin, a.expires = s.secrecyOf(a.Item, false), f.origin(), deadline(f.TTL)
		additions[i] = a
	}
	return s.add(key, additions)
}
