package shellhook

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pentect/broker"
	"pentect/exec"
	"pentect/exec/argv"
	"pentect/internal/envvar"
	"pentect/project/publish"
)

// A Place is where a command's names are looked up. It is not this process's own when the wrapper answers a running script.
type Place struct {
	// Dir is the working folder, or "" for this process's.
	Dir string
	// Path is PATH.
	Path string
	// broker is set by ForAgent.
	broker *broker.Client
	// programs is set by ForOneCommand.
	programs map[string]programFile
}

type programFile struct {
	path    string
	shebang []string
}

// ForOneCommand returns a place that looks for each program once, though every shell asks whether it is one of its scripts.
func (p Place) ForOneCommand() Place {
	p.programs = map[string]programFile{}
	return p
}

// IsAgents reports whether this process runs a command of an AI agent's.
func IsAgents() bool { return os.Getenv(envvar.Launcher) != "" }

// ForAgent returns a place at which, for an agent's command, a file that has a value in it counts as one with a reference.
// An agent sees a handle there, so to it `source .env` or a script that it wrote is a use of that handle.
func (p Place) ForAgent(client *broker.Client) Place {
	if IsAgents() {
		p.broker = client
	}
	return p
}

// maxSearched is the longest file that is searched for a value.
const maxSearched = 64 << 10

// hasValue reports whether text has a stored secret. If the broker fails, so will the command.
func (p Place) hasValue(text string) bool {
	if p.broker == nil || len(text) > maxSearched {
		return false
	}
	labels, _ := p.broker.Search([]string{"", text}, nil)
	return strings.Join(labels, "") != ""
}

// Here returns this process's place.
func Here() Place { return Place{Path: os.Getenv("PATH")} }

// File returns a path at which this process finds what the command calls name.
func (p Place) File(name string) string {
	if p.Dir == "" || filepath.IsAbs(name) {
		return name
	}
	return p.Dir + "/" + name
}

// Shebang returns the file that program names, and the words of its #! line without env's -S. There are none if it is no script.
func (p Place) Shebang(program string) (path string, words []string) {
	if strings.Contains(program, "/") {
		program = p.File(program)
	}
	found, isKnown := p.programs[program]
	if isKnown {
		return found.path, slices.Clone(found.shebang)
	}
	if path, err := exec.Find(program, p.Path); err == nil {
		found = programFile{path, shebangOf(path)}
	}
	if p.programs != nil {
		p.programs[program] = found
	}
	return found.path, slices.Clone(found.shebang)
}

func shebangOf(path string) (words []string) {
	if publish.IsGitStandIn(path) {
		return nil // its arguments are git's
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	var head [256]byte
	n, _ := file.Read(head[:]) // what cannot be read is no script
	line, _, _ := strings.Cut(strings.TrimPrefix(string(head[:n]), byteOrderMark), "\n")
	if line, ok := strings.CutPrefix(line, "#!"); ok {
		words = strings.Fields(line)
	}
	if len(words) > 1 && ProgramName(words[0]) == "env" && words[1] == "-S" {
		words = append(words[:1], words[2:]...)
	}
	return words
}

// FindShell is the package's FindShell, which also spells out what the kernel does for a script whose first line names a shell.
func (p Place) FindShell(args []string) (spelled []string, shell Invocation, ok bool) {
	if shell, ok := FindShell(args); ok || len(args) == 0 {
		return args, shell, ok
	}
	at, elsewhere := argv.ProgramAt(args)
	if elsewhere {
		return args, shell, false
	}
	path, interpreter := p.Shebang(args[at])
	if len(interpreter) == 0 {
		return args, shell, false
	}
	spelled = slices.Concat(args[:at], interpreter, []string{path}, args[at+1:])
	shell, ok = FindShell(spelled)
	return spelled, shell, ok && !shell.Guessed
}
