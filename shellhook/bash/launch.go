package bash

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"pentect/internal/memfile"
	"pentect/shellhook"
)

func (p *plan) launch() (*shellhook.Launch, error) {
	launch := &shellhook.Launch{Args: p.args, Values: p.values}
	var err error
	switch {
	case p.script != nil:
		err = p.launchScript(launch, "")
	case p.input != nil:
		launch.Stdin, err = memfile.New([]byte(*p.input))
	}
	p.launchArguments(launch)
	return launch, err
}

// launchScript has bash run the rewritten script. first is run before it, unseen by set -x.
func (p *plan) launchScript(launch *shellhook.Launch, first string) (err error) {
	shell, rt := p.shell, p.runtime
	program, options, operands := p.args[shell.at:shell.at+1], p.args[shell.at+1:shell.operand], p.args[shell.operand:]
	body := p.script.render()
	prelude := func(more string) string { return "" }
	if p.script.edited() || first != "" {
		prelude = func(more string) string { return rt.prelude(more + first) }
		program, launch.Aborted = bashFor(program[0]), abortedStatus
	}
	if shell.mode == fromArgument && len(operands) == 1 && p.args[shell.at] != program[0] {
		operands = append(slices.Clip(operands), p.args[shell.at])
	}
	switch whole := prelude("") + body; {
	case shell.mode == fromStdin:
		launch.Stdin, err = memfile.New([]byte(prelude("BASH_ARGV0="+quoteLine(cmp.Or(p.shellName, p.args[shell.at]))+"; ") + body))
	case shell.mode == fromArgument && len(whole) <= maxArgument && first != "":
		operands[0] = whole
	case shell.mode == fromArgument && len(whole) <= maxArgument:
		operands[0] = joined(prelude(""), body, p.script)
	case shell.mode == fromArgument:
		var file *os.File
		if file, err = memfile.New([]byte(whole)); err == nil {
			launch.Files = append(launch.Files, file)
			operands[0] = evalOf(file)
		}
	default:
		operands[0], err = copyOfScript(launch, prelude, rt.name, body)
		if slices.Contains(launch.Env, ownSource) && slices.ContainsFunc(p.args[:shell.at], clearsEnvironment) {
			program = slices.Concat([]string{"env", ownSource}, program)
		}
	}
	launch.Args = slices.Concat(p.args[:shell.at], program, options, operands)
	return err
}

// joined puts a prelude before -c text. Bash execs the last command of a && b, but not of a; b && c.
func joined(prelude, body string, t *text) string {
	if head, ok := strings.CutSuffix(prelude, "; "); ok && len(t.file.Stmts) == 1 && !t.file.Stmts[0].Background {
		return head + " && " + body
	}
	return prelude + body
}

// evalOf returns the commands that run what an inherited file holds, and close it.
func evalOf(file *os.File) string {
	return fmt.Sprintf(`{ IFS= read -r -d '' '__pentect_text[0]' <&%d || :; exec %[1]d<&-; } 2>/dev/null; eval "$__pentect_text"`, file.Fd())
}

// ownSource in its environment makes BASH_SOURCE an ordinary variable for bash, which a copy of a script can then set.
// Bash takes the name in its messages from there, and keeps the array up to date as usual.
const ownSource = "BASH_SOURCE="

// beforeStartup goes before the name in BASH_ENV, which bash expands. It makes that variable an array in time for the start-up file.
const beforeStartup = "${BASH_SOURCE+${BASH_SOURCE[1]=}}"

// copyOfScript returns the path of a file in memory that bash runs in the place of the script called name.
func copyOfScript(launch *shellhook.Launch, prelude func(string) string, name, body string) (string, error) {
	// The copy learns its own path, and so its descriptor, when it runs.
	setup := `eval "exec ${0##*/}<&-"; BASH_ARGV0=` + quoteLine(name) + `; unset -v BASH_SOURCE && BASH_SOURCE=("$BASH_ARGV0"); `
	if prelude("") != "" {
		if startup := os.Getenv("BASH_ENV"); startup != "" && !slices.Contains(launch.Env, noStartup) {
			launch.Env = append(launch.Env, "BASH_ENV="+beforeStartup+startup)
			setup += `[[ -z ${BASH_ENV-} ]] || BASH_ENV=${BASH_ENV#` + quote(beforeStartup) + `}; `
		}
		launch.Env = append(launch.Env, ownSource)
	}
	file, err := memfile.New([]byte(prelude(setup) + body))
	if err != nil {
		return "", err
	}
	launch.Files = append(launch.Files, file)
	return memfile.Path(file), nil
}

func clearsEnvironment(arg string) bool {
	return arg == "-i" || arg == "-" || arg == "--ignore-environment"
}
