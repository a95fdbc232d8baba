package bash

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pentect/exec"
	"pentect/exec/argv"
	"pentect/shellhook"
	"pentect/shellhook/rewrite"
)

// A launcher starts bash on a rewritten script.
type launcher struct {
	link   shellhook.Link
	args   []string
	shell  shellhook.Invocation
	script *rewrite.Script
	traits []string

	// The rest is for a shell that takes over from the hook's. first runs before the script, unseen by set -x.
	first string
	// name is $0 for a script on stdin.
	name string
	// skipsStartup is set if the file in BASH_ENV has been read already.
	skipsStartup bool
}

func (l launcher) launch() (launch *shellhook.Launch, err error) {
	launch = &shellhook.Launch{Link: &l.link}
	l.script.DescribeOutput(launch)
	named := l.args[l.shell.At]
	program, options, operands := bashFor(named), l.args[l.shell.At+1:l.shell.Operand], slices.Clone(l.args[l.shell.Operand:])
	var setup string
	switch l.shell.Source {
	case shellhook.FromFile:
		// The copy learns its own path, and so its descriptor, when it runs.
		setup = `eval "exec ${0##*/}<&-"; BASH_ARGV0=` + rewrite.QuoteLine(operands[0]) + "; " + l.takeOverSource(launch, `"$BASH_ARGV0"`)
	case shellhook.FromStdin:
		setup = "BASH_ARGV0=" + rewrite.QuoteLine(cmp.Or(l.name, named)) + "; " + l.takeOverSource(launch, "")
	default:
		setup = l.takeOverSource(launch, "")
		if len(operands) == 1 && named != program[0] && !argv.NeedsGate(l.args) {
			operands = append(operands, named)
		}
	}
	if slices.ContainsFunc(l.args[:l.shell.At], clearsEnvironment) {
		program = slices.Concat([]string{"env", ordinarySource}, program)
	}
	launch.Args = slices.Concat(l.args[:l.shell.At], program, options, operands)
	shell := shellhook.Invocation{Source: l.shell.Source, Operand: len(launch.Args) - len(operands)}
	return launch, launch.SetScript(shell, l.prelude(setup)+l.script.Render(), evalOf)
}

// prelude returns what goes before the first line of the script, on the same line. setup comes before any function is defined:
// bash 3.2 drops an element of BASH_SOURCE at each call of a function that it has defined while that was empty.
func (l launcher) prelude(setup string) string {
	functions := strings.NewReplacer("@PIPES@", rewrite.Quote(l.link.Pipes()), "@TOKEN@", l.link.Token).Replace(shellhook.Stripped(runtimeSource)) +
		"__pentect_failed() { test -e " + rewrite.Quote(l.link.Failed()) + "; }\n" +
		"__pentect_helper() { exec " + rewrite.Quote(l.link.Self) + " " + shellhook.GateCommand + " " + rewrite.Quote(l.link.String()) + ` $$ "$@"; }`
	traits := rewrite.Quote(strings.Join(append(l.traits, ownSource), " "))
	// A site copies stderr, and would be skipped without one.
	prelude := "{ { :; } 2>/dev/null; } 9>&2 || exec 2>/dev/null && { " + setup + "eval " + rewrite.QuoteLine(functions) + "; __pentect_traits[0]=" + traits + "; " + l.first + "} 2>/dev/null"
	// Bash execs the last command of a && b, but not of a; b && c.
	if l.shell.Source == shellhook.FromArgument && l.script.IsOneList() && l.first == "" {
		return prelude + " && "
	}
	return prelude + "; "
}

// evalOf returns the commands that run what an inherited file holds, and close it.
func evalOf(file *os.File) string {
	return fmt.Sprintf(`{ IFS= read -r -d '' '__pentect_text[0]' <&%d || :; exec %[1]d<&-; } 2>/dev/null; eval "$__pentect_text"`, file.Fd())
}

// ordinarySource in its environment makes BASH_SOURCE an ordinary variable for bash, in which a copy of a script or of a sourced file
// can then put the original's name. Bash takes the name in its messages from there, and keeps the array up to date as usual.
const ordinarySource = "BASH_SOURCE="

// beforeStartup goes before the name in BASH_ENV, which bash expands. It makes that variable an array in time for the start-up file.
const beforeStartup = "${BASH_SOURCE+${BASH_SOURCE[1]=}}"

// takeOverSource returns the commands that give BASH_SOURCE these elements, and adds what they need to the environment.
func (l launcher) takeOverSource(launch *shellhook.Launch, elements string) string {
	launch.Env = append(launch.Env, ordinarySource)
	setup := "unset -v BASH_SOURCE && BASH_SOURCE=(" + elements + "); "
	startup := os.Getenv("BASH_ENV")
	switch {
	case l.skipsStartup:
		launch.Env = append(launch.Env, "BASH_ENV=")
	case startup != "":
		launch.Env = append(launch.Env, "BASH_ENV="+beforeStartup+startup)
		setup += `[[ -z ${BASH_ENV-} ]] || BASH_ENV=${BASH_ENV#` + rewrite.Quote(beforeStartup) + `}; `
	}
	return setup
}

func clearsEnvironment(arg string) bool {
	return arg == "-i" || arg == "-" || arg == "--ignore-environment"
}

// bashFor returns the command that runs rewritten text in the place of a shell. Where sh is dash,
// its scripts count on an echo that reads backslashes.
func bashFor(shell string) []string {
	if shellhook.ProgramName(shell) == "bash" {
		return []string{shell}
	}
	path, _ := exec.Find(shell, os.Getenv("PATH"))
	target, _ := filepath.EvalSymlinks(path)
	if shellhook.ProgramName(target) == "dash" {
		return []string{"bash", "-O", "xpg_echo", "-O", "expand_aliases"}
	}
	return []string{"bash", "-O", "expand_aliases"}
}
