// Package bash finds references in bash text, and rewrites it so that each statement loads only its
// own values, just before it runs. It also has the hook that does so in a user's own shell.
//
// An analysis (analysis.go) follows the values through the script, and edits its text (text.go).
// The edited text calls the functions of runtime.bash, and they call Helper.
package bash

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/term"

	"pentect/bindings"
	"pentect/internal/fault"
	"pentect/shellhook"
)

const (
	byteOrderMark = "\uFEFF"
	// maxArgument is the longest text that is given to bash with -c. Linux takes 128 KiB.
	maxArgument = 120 << 10
)

// Prepare makes a command ready to start. Shell text with a reference is rewritten for bash; all
// else runs as it is. An error means that nothing may run.
func Prepare(cmd shellhook.Command, store shellhook.Store) (*shellhook.Launch, error) {
	if isPlain(cmd.Args) {
		return &shellhook.Launch{Args: cmd.Args}, nil
	}
	p, err := newPlan(cmd, store)
	if err != nil {
		return nil, err
	}
	return p.launch()
}

// isPlain reports whether args are a program that runs no script and has nothing like a reference, which needs no plan.
func isPlain(args []string) bool {
	if len(args) == 0 || slices.ContainsFunc(args, func(arg string) bool {
		return isShell(arg) || strings.Contains(arg, bindings.Prefix) || strings.Contains(arg, "<<")
	}) {
		return false
	}
	return len(withInterpreter(args)) == len(args)
}

// Explain says what each command would get, and runs nothing.
func Explain(cmd shellhook.Command, store shellhook.Store) ([]shellhook.Use, error) {
	p, err := newPlan(cmd, store)
	if err != nil {
		return nil, err
	}
	return p.explained(), nil
}

// A plan is an analysed command.
type plan struct {
	*analysis
	args  []string
	shell invocation
	// shellName is $0 for a script on stdin, if it is not the shell's path.
	shellName string
	// script is nil if the shell's script, if any, runs as it is.
	script *text
	// input is what has been read from stdin, and must be given back.
	input *string
	direct
}

func newPlan(cmd shellhook.Command, store shellhook.Store) (*plan, error) {
	rt, err := newRuntime(store)
	if err != nil {
		return nil, err
	}
	p := &plan{analysis: newAnalysis(store, rt), args: slices.Clone(cmd.Args)}
	if len(p.args) == 0 {
		p.args = []string{"bash", "-c", "--", cmd.Script}
	}
	if rt.isSelf(p.args[behindWrappers(p.args)]) {
		return p, nil
	}
	if err := p.findScript(cmd.Stdin); err != nil {
		return nil, err
	}
	return p, p.findArguments()
}

// findScript analyses the text that the command gives to a shell, if it does.
func (p *plan) findScript(stdin *os.File) error {
	args := p.args
	shell, ok := findShell(args)
	if !ok {
		args = withInterpreter(args)
		shell, ok = findShell(args)
	}
	if !ok {
		return nil
	}
	if runsElsewhere(args[:shell.at]) {
		if shell.mode != fromArgument {
			return nil
		}
		return unreachable(args[shell.operand], args, p.stored)
	}
	source, err := p.read(args, shell, stdin)
	if err != nil || !mentions(source) {
		return err
	}
	if len(source) > shellhook.MaxScriptSize {
		return errTooLong()
	}
	t, err := parse(normalized(source), 1)
	if err != nil {
		return err
	}
	switch shell.mode {
	case fromArgument:
		t.last = lastCommand(t.file.Stmts)
	case fromFile:
		p.runtime.name = args[shell.operand]
	}
	p.exportsAll = slices.ContainsFunc(args[shell.at:shell.operand], func(arg string) bool {
		return arg == "allexport" || (strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "a"))
	})
	p.posix = slices.ContainsFunc(args[:shell.operand], mentionsPosix) || os.Getenv("POSIXLY_CORRECT") != ""
	if err := p.run(t); err != nil {
		return err
	}
	if t.edited() {
		p.args, p.shell, p.script = args, shell, t
	} else if shell.mode == fromArgument && len(args) == len(p.args) {
		p.shell = shell
	}
	return nil
}

func errTooLong() error {
	return fault.New("the script is longer than the limit of 4 MiB", "split it, or give it its values with --env")
}

// normalized undoes what editors on Windows do to a script.
func normalized(source string) string {
	source = strings.TrimPrefix(source, byteOrderMark)
	if first, _, _ := strings.Cut(source, "\n"); strings.HasSuffix(first, "\r") {
		return strings.ReplaceAll(source, "\r\n", "\n")
	}
	return source
}

// withInterpreter spells out what the kernel does for a program whose shebang names a shell.
func withInterpreter(args []string) []string {
	at := behindWrappers(args)
	path, interpreter := shellhook.Shebang(args[at])
	if len(interpreter) == 0 || !isShell(interpreter[behindWrappers(interpreter)]) {
		return args
	}
	return slices.Concat(args[:at], interpreter, []string{path}, args[at+1:])
}

// read returns a shell's script. It leaves a missing file for the shell to report.
func (p *plan) read(args []string, shell invocation, stdin *os.File) (string, error) {
	switch {
	case shell.mode == fromArgument:
		return args[shell.operand], nil
	case shell.mode == fromStdin && stdin != nil && !term.IsTerminal(int(stdin.Fd())):
		source, err := readScript(stdin)
		p.input = &source
		if err == nil && len(source) > shellhook.MaxScriptSize {
			err = errTooLong()
		}
		return source, err
	case shell.mode != fromFile:
		return "", nil
	}
	path := args[shell.operand]
	if _, err := os.Stat(path); err != nil && !strings.Contains(path, "/") {
		path, _ = exec.LookPath(path)
	}
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) || (err == nil && info.IsDir()) {
		return "", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fault.WithHint(err, "check the script's permissions")
	}
	defer file.Close()
	source, err := readScript(file)
	if err == nil && len(source) > shellhook.MaxScriptSize {
		if !info.Mode().IsRegular() || mentionsFrom(source, file) {
			return "", errTooLong()
		}
		return "", nil // such as an installer with an archive at its end
	}
	if !info.Mode().IsRegular() {
		// A pipe, as from <(…), cannot be read again.
		p.args, p.shell, p.script = args, shell, &text{src: source}
	}
	return source, err
}

// mentionsFrom is mentions for a text that begins with head and goes on in rest.
func mentionsFrom(head string, rest io.Reader) bool {
	for !mentions(head) {
		more, err := readScript(rest)
		if err != nil || more == "" {
			return err != nil
		}
		head = head[max(0, len(head)-bindings.MaxHandleLen):] + more
	}
	return true
}

func readScript(r io.Reader) (string, error) {
	var source strings.Builder
	_, err := io.Copy(&source, io.LimitReader(r, shellhook.MaxScriptSize+1))
	return source.String(), err
}
