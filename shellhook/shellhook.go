// Package shellhook holds what the shells have in common: the Shell interface, and the ways to find a shell, a script
// or a reference in a command without parsing it. Its subpackages rewrite each shell's text, so that a command
// fetches only its own values and a program starts only through the gate.
package shellhook

import (
	"os"

	"pentect/bindings"
	"pentect/internal/fault"
)

// A Shell is a language in which references work. Package gate has the table of them.
type Shell interface {
	// Name is as in `pentect hook NAME` and `pentect exec --shell NAME`.
	Name() string
	// Hook returns what `pentect hook` prints. self is the path of this program. It starts no broker.
	Hook(self string) string
	// Runs reports whether a command starts this shell, by its name or by a script's first line.
	Runs(args []string, place Place) bool
	// Prepare makes text, or a command that Runs accepts, ready to start. An error means that nothing may run.
	Prepare(cmd Command, run Run) (*Launch, error)
	// Explain says what each command of the text would get, and runs nothing.
	Explain(text string, run Run) ([]Use, error)
}

// A Caller is a Shell whose rewritten text sends requests to the gate while it runs.
type Caller interface {
	Shell
	// Quote makes s one word of the shell, in printable ASCII.
	Quote(s string) string
	// Rewrite returns code that the running script has come upon, made ready to run.
	Rewrite(code Code, run Run) (string, error)
}

// Code is text for eval, source or trap.
type Code struct {
	// Kind is "eval", "source", "trap", or "function" for the definition of one that the shell has inherited.
	// Name is the file for source, and the signals for trap.
	Kind, Name, Text string
	// Traits are what the shell was told about itself when it started.
	Traits []string
}

// Idle is the trait of a script that is rewritten only because it sources a file which cannot be foreseen.
// Until it loads a value, it is a program like any other, and its arguments are not searched.
const Idle = "idle"

// MaxScriptSize is the longest script that is parsed, in bytes.
const MaxScriptSize = 4 << 20

// ErrTooLong is for a script past MaxScriptSize.
var ErrTooLong = fault.New("the script is longer than the limit of 4 MiB", "split it, or give it its values with --env")

// Command is what the user asked to run: a program with its arguments, or else shell text.
type Command struct {
	Args   []string
	Script string
	// Stdin is what the child would read, for a program that takes its code from there. It may be nil.
	Stdin *os.File
	// HasSecrets says that the command gets secrets without a reference, as from --env. Shell text in it is gated all the same.
	HasSecrets bool
	// Variables are those of its environment that are known to hold a value.
	Variables map[string]bindings.Ref
}

// A Run is what surrounds a command: one `pentect exec`, or one script or line under a hook.
type Run struct {
	Link    Link
	Catalog *Catalog
	Place   Place
	// IsClean, if not nil, reports whether the gate would let a shell start a command as it is.
	IsClean func(words []string) bool
}

// Launch is a Command made ready to start.
type Launch struct {
	// Args[0] is the name that the program sees. Program is looked up on PATH
	// unless it has a slash; when empty, it is Args[0].
	Program string
	Args    []string
	// Env holds NAME=text entries to add to the environment.
	Env []string
	// Values holds the variables to add whose values the wrapper fetches.
	Values map[string]bindings.Ref
	// Host is where the values are likely to go, for the activity log.
	Host string
	// Files stay open in the child under the descriptor numbers that they have here.
	Files []*os.File
	// Stdin, if not nil, replaces the child's.
	Stdin *os.File
	// Link is set if the child is rewritten text, whose requests the wrapper must answer.
	Link *Link
	// WritesData says that stdout comes from a program that is known to write data, such as pg_dump, and from no
	// command that may print a log. With stdout in a file of its own, all of it is then left unmasked.
	WritesData bool
	// MixesData says that such a program shares stdout with other commands. Stdout is then masked even in a file,
	// and a command fails if that replaced anything.
	MixesData bool
	// Script holds $0 and the arguments of a script that loaded the hook, for messages.
	Script []string
}

// Use says how one value would reach one command.
type Use struct {
	Ref     bindings.Ref
	Line    int
	Program string
	Channel string
}

// How a value reaches a command, where no channel of the program's own is involved.
const (
	ViaShell       = "shell"
	ViaVariable    = "shell variable"
	ViaEnvironment = "env"
	ViaStdin       = "stdin"
	ViaDescriptor  = "descriptor"
	// ViaArgument is for a plain setting, and for a part of a value that the gate will judge.
	ViaArgument = "argument"
)
