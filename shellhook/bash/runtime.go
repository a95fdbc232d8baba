package bash

import (
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/internal/home"
	"pentect/shellhook"
)

//go:embed runtime.bash
var runtimeSource string

// HelperCommand is the hidden command that rewritten text calls. See Helper.
const HelperCommand = "__bash"

// guardsRequest asks a fetch for the names of all bindings.
const guardsRequest = "guards"

// A link ties the helper to the command that started the script, whatever the script has since done to its environment.
type link struct {
	Wrapper int       `json:"wrapper"`
	Marker  string    `json:"marker"`
	Session string    `json:"session"`
	Project string    `json:"project"`
	Dirs    home.Dirs `json:"dirs"`
	// Spared are the bindings that the script assigns, which must stay ordinary variables.
	Spared []string `json:"spared,omitempty"`
	// Failed names a file whose existence tells an EXIT trap that a subshell has ended the script.
	Failed string `json:"failed,omitempty"`
}

// A runtime is what the rewritten text needs around it.
type runtime struct {
	link
	self string
	// name is the script's path if bash reads a copy, and so would not know it.
	name string
	// keepsPID and keepsJob are set when $$ and $! must stay those of the hook's shell.
	keepsPID, keepsJob bool
	// nested counts the shells, inside the first, that the analysis is in.
	nested           int
	lastPipe         bool
	exportsFunctions bool
}

// sessionStore is a store that the helper can reach too.
type sessionStore interface{ Session() *broker.Session }

func newRuntime(store shellhook.Store) (*runtime, error) {
	self, err := os.Executable()
	rt := &runtime{self: filepath.ToSlash(self), link: link{Wrapper: os.Getpid(), Marker: "%" + rand.Text()[:8] + ":"}}
	if store, ok := store.(sessionStore); ok {
		session := store.Session()
		rt.Session, rt.Project, rt.Dirs = session.Name, session.Project, session.Dirs
	}
	return rt, err
}

func (rt *runtime) isSelf(arg string) bool {
	name := programName(arg)
	return name == "pentect" || name == programName(rt.self)
}

func (rt *runtime) spare(variable string) {
	if strings.HasPrefix(variable, bindings.Prefix) && !slices.Contains(rt.Spared, variable) {
		rt.Spared = append(rt.Spared, variable)
	}
}

// prelude returns what goes before the first line of rewritten text, on the same line. more ends with a semicolon.
func (rt *runtime) prelude(more string) string {
	link, _ := json.Marshal(rt.link)
	functions := strings.ReplaceAll(stripped(runtimeSource), "@MARKER@", rt.Marker) +
		`__pentect_failed() { test -e ` + quote(rt.Failed) + "; }\n" +
		`__pentect_helper() { exec ` + quote(rt.self) + " " + HelperCommand + " " + quote(string(link)) + ` $$ "$@"; }`
	if rt.exportsFunctions {
		more = `export -f $(compgen -A function __pentect_); ` + more
	}
	return `{ eval ` + quoteLine(functions) + `; __pentect_rewritten[0]=1; ` + more + `} 2>/dev/null; `
}

// stripped returns one of the embedded scripts without comments and indentation.
func stripped(script string) string {
	var out strings.Builder
	for line := range strings.Lines(script) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			out.WriteString(line + "\n")
		}
	}
	return out.String()
}
