package bash

import (
	"os/exec"
	"path/filepath"
	"strings"
)

// Where a shell takes its script from.
type scriptSource uint8

const (
	fromStdin scriptSource = iota
	fromArgument
	fromFile
	// nowhere is for --version, and for -c without text.
	nowhere
)

// An invocation is bash or sh among a command's arguments.
type invocation struct {
	at int
	// operand is the first argument behind the options: the text, the file, or the first for a script on stdin.
	operand int
	mode    scriptSource
}

func isBash(arg string) bool { return programName(arg) == "bash" }

func isShell(arg string) bool {
	name := programName(arg)
	return name == "bash" || name == "sh" || name == "dash"
}

// findShell finds the shell that a command runs: itself, behind a wrapper, or with -c behind anything, as in find -exec.
func findShell(args []string) (invocation, bool) {
	program := behindWrappers(args)
	for at := program; at < len(args); at++ {
		if !isShell(args[at]) {
			continue
		}
		if shell := readOptions(args, at); at == program || shell.mode == fromArgument {
			return shell, true
		}
	}
	return invocation{}, false
}

func readOptions(args []string, at int) invocation {
	var letters string
	next := at + 1
	for ; next < len(args); next++ {
		arg := args[next]
		if arg == "--" || arg == "-" {
			next++
			break
		}
		if strings.IndexAny(arg, "-+") != 0 {
			break
		}
		switch {
		case arg == "--version" || arg == "--help":
			return invocation{at, next, nowhere}
		case arg == "--rcfile" || arg == "--init-file":
			next++
		case !strings.HasPrefix(arg, "--"):
			letters += arg
			next += strings.Count(arg, "o") + strings.Count(arg, "O")
		}
	}
	shell := invocation{at, min(next, len(args)), fromFile}
	switch {
	case strings.Contains(letters, "c") && next < len(args):
		shell.mode = fromArgument
	case strings.Contains(letters, "c"):
		shell.mode = nowhere
	case strings.Contains(letters, "s") || next >= len(args):
		shell.mode = fromStdin
	}
	return shell
}

// bashFor returns the command that runs rewritten text in the place of a shell. Where sh is dash,
// its scripts count on an echo that reads backslashes.
func bashFor(shell string) []string {
	if isBash(shell) {
		return []string{shell}
	}
	path, _ := exec.LookPath(shell)
	if path, _ = filepath.EvalSymlinks(path); programName(path) == "dash" {
		return []string{"bash", "-O", "xpg_echo"}
	}
	return []string{"bash"}
}
