package bash

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"pentect/broker"
)

//go:embed hook.bash
var hookSource string

//go:embed prompt.bash
var promptSource string

// HookCommand is the hidden command that the hook calls.
const HookCommand = "__bash-hook"

// Hook returns the text that `pentect hook bash` prints. It starts no broker.
func Hook(self string) string {
	// The prompt's part is a string, so that scripts and old shells need not parse it. Away
	// from a terminal it is fetched only if needed, which keeps it out of a job's set -x log.
	prompt := `"$("$__pentect_self" ` + HookCommand + ` prompt)"`
	if term.IsTerminal(int(os.Stdin.Fd())) {
		prompt = quote(PromptHook())
	}
	body := strings.Replace(stripped(hookSource), ": @PROMPT@", "eval "+prompt, 1)
	return `{ __pentect_line[0]=$LINENO __pentect_options[0]=$SHELLOPTS; set +ax; } 2>/dev/null
if [[ -z ${__pentect_rewritten-} ]]; then
__pentect_self[0]=` + quote(filepath.ToSlash(self)) + ` __pentect_known[0]=` + quote(KnownBindings()) + "\n" + body + `fi
[[ $__pentect_options != *allexport* ]] || set -a
{ [[ $__pentect_options != *xtrace* ]] || set -x; __pentect_options[0]=; } 2>/dev/null # in a script with CRLF, a carriage return follows
`
}

// PromptHook returns the part of the hook that only an interactive shell loads.
func PromptHook() string { return stripped(promptSource) }

// EndHookedScript ends the script with this process id, from one of its subshells. No wrapper surrounds it.
func EndHookedScript(pid string) {
	if shell, err := strconv.Atoi(pid); err == nil {
		endScript(parentOf(shell), shell, false)
	}
}

// KnownBindings returns the names of the session's bindings, with a space between them. There are none without a running broker.
func KnownBindings() string {
	session, err := broker.OpenSession("")
	if err != nil {
		return ""
	}
	session.Silence()
	client, err := session.ConnectRunning()
	if err != nil {
		return ""
	}
	defer client.Close()
	names, _ := bindingNames(client, nil)
	return names
}

func bindingNames(client *broker.Client, spared []string) (string, error) {
	entries, err := client.List()
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Ref().Binding(), entry.Handle.Binding())
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return slices.Contains(spared, name) })
	return strings.Join(names, " "), err
}
