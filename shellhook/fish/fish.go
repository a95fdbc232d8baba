// Package fish is the Shell for fish.
//
// Fish has no subshells, and a function in a pipeline or in the background does not behave as a program does. So a command
// stays a command, and only takes its words from the gate. Leaving out some detail,
//
//	curl -u me:$PENTECT_X $url >out
//
// becomes
//
//	__pentect="$(set -g __pentect_words curl -u me:$PENTECT_X"$(set -g __pentect_needs X)" $url)$__pentect_message" $__pentect_command >out
//
// Setting those variables calls the handlers in runtime.fish. The inner one loads the value. The outer one sets
// __pentect_command to the same words if they are clean, and else to Pentect's helper, which finds them in its environment.
package fish

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pentect/internal/memfile"
	"pentect/shellhook"
)

//go:embed runtime.fish
var runtimeSource string

// Shell implements shellhook.Caller.
type Shell struct{}

// Name implements shellhook.Shell.
func (Shell) Name() string { return "fish" }

// Quote implements shellhook.Caller.
func (Shell) Quote(s string) string { return quoted(s) }

// Runs implements shellhook.Shell.
func (Shell) Runs(args []string, place shellhook.Place) bool {
	_, shell, ok := place.FindShell(args)
	return ok && shell.Language == "fish"
}

// Prepare implements shellhook.Shell. Text that has no secret runs as it is.
func (Shell) Prepare(cmd shellhook.Command, run shellhook.Run) (*shellhook.Launch, error) {
	if len(cmd.Args) == 0 {
		cmd.Args = []string{"fish", "-c", cmd.Script}
	}
	script, err := shellhook.ReadScript(cmd, run.Place)
	if err != nil {
		return nil, err
	}
	all := allText(script)
	given := script.HasSecrets(cmd)
	refers := given || shellhook.Mentions(all) || script.Reach.Refers
	isPrompt := script.Source == shellhook.FromStdin && !script.Consumed
	if isPrompt || script.Source == shellhook.Nowhere || (!refers && (script.Guessed || !mayReach(all, script))) {
		return shellhook.Untouched(cmd, script)
	}
	l := launcher{run: run, isIdle: !refers}
	launch, err := l.launch(script)
	if (errors.Is(err, errSyntax) || errors.Is(err, shellhook.ErrTooLong)) && !refers {
		return shellhook.Untouched(cmd, script)
	}
	return launch, err
}

// allText returns a script together with the text of every -c and -C.
func allText(script shellhook.Script) string {
	all := script.Text
	_, options := shellhook.FishOptions(script.Args, script.At)
	for _, option := range options {
		all += "\n" + script.Args[option.At][option.Start:]
	}
	return all
}

// mayReach reports whether a text with no reference could come upon one: in code that it computes, or in one of the user's functions.
func mayReach(text string, script shellhook.Script) bool {
	has := func(word string) bool { return strings.Contains(text, word) }
	return script.Reach.Unforeseen || has("eval") || has("source") || has("fish_function_path") ||
		slices.ContainsFunc(userFiles(), shellhook.Mentions)
}

// userFiles returns the texts of the user's start-up files and functions.
func userFiles() (texts []string) {
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "fish")
	for _, pattern := range []string{"config.fish", "conf.d/*.fish", "functions/*.fish"} {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern)) // fish skips what it cannot read, too
		for _, path := range paths {
			text, _ := os.ReadFile(path)
			texts = append(texts, string(text))
		}
	}
	return texts
}

// A launcher starts fish on rewritten text.
type launcher struct {
	run    shellhook.Run
	isIdle bool
	shellhook.Launch
}

// maxArgument is the longest text that fish gets as an argument. Linux takes 128 KiB.
const maxArgument = 120 << 10

func (l *launcher) launch(script shellhook.Script) (*shellhook.Launch, error) {
	args := slices.Clone(script.Args)
	_, options := shellhook.FishOptions(args, script.At)
	for _, option := range options {
		text, err := l.rewrite(args[option.At][option.Start:], "")
		if err == nil && len(text) > maxArgument {
			text, err = l.file(text)
			text = "source " + text + " $argv"
		}
		if err != nil {
			return nil, err
		}
		args[option.At] = args[option.At][:option.Start] + text
	}
	var text string
	var err error
	switch {
	case script.Source == shellhook.FromStdin:
		text, err = l.rewrite(script.Text, "")
		if err == nil {
			l.Stdin, err = memfile.New([]byte(text))
		}
	case script.Source == shellhook.FromFile && script.Text != "":
		text, err = l.rewrite(script.Text, args[script.Operand])
		if err == nil {
			args[script.Operand], err = l.file(text)
		}
	}
	l.Args, l.Link = slices.Insert(args, script.At+1, initOptions(l.runtime())...), &l.run.Link
	return &l.Launch, err
}

// rewrite returns a text that is ready to run, unless it is plain now that it cannot.
func (l *launcher) rewrite(text, file string) (string, error) {
	l.run.Catalog.Expect(text)
	found, err := rewriter{file: file, catalog: l.run.Catalog}.read(shellhook.Normalized(text))
	l.MixesData = l.MixesData || found.writesData
	if err == nil {
		err = l.run.Catalog.Usable(found.handles)
	}
	return found.text, err
}

// file returns a path at which fish can read text.
func (l *launcher) file(text string) (string, error) {
	file, err := memfile.New([]byte(text))
	if err != nil {
		return "", err
	}
	l.Files = append(l.Files, file)
	return memfile.Path(file), nil
}

// runtimeStart opens the text of runtime, by which the hook knows a fish that is under the gate.
const runtimeStart = "set -g __pentect_traits"

// initOptions has fish run text before its script. Ctrl-C ends only the -C that it falls in, so a second one keeps the
// script from running with half of the gate, or half of its variables.
func initOptions(text string) []string {
	return []string{"-C", text + "\nset -g __pentect_ready", "-C", "set -q __pentect_ready || exit 130"}
}

// runtime returns the text that defines the functions of runtime.fish.
func (l *launcher) runtime() string {
	link, traits := l.run.Link, ""
	if l.isIdle {
		traits = shellhook.Idle
	}
	filled := strings.NewReplacer(
		"@HELPER@", quoted(link.Self)+" "+shellhook.GateCommand+" $__pentect_link $fish_pid", "@SELF@", quoted(link.Self),
		"@PIPES@", quoted(link.Pipes()), "@TOKEN@", link.Token, "@WRAPPER@", strconv.Itoa(link.Wrapper), "@FAILED@", quoted(link.Failed()),
	).Replace(shellhook.Stripped(sharedSource + runtimeSource))
	return runtimeStart + " " + traits + "\nset -g __pentect_link " + quoted(link.String()) + "\n" + filled
}

// Explain implements shellhook.Shell.
func (Shell) Explain(text string, run shellhook.Run) ([]shellhook.Use, error) {
	found, err := rewriter{catalog: run.Catalog}.read(shellhook.Normalized(text))
	if err != nil {
		return nil, err
	}
	for _, d := range found.doubts {
		if !slices.Contains(found.defined, d.name) {
			return found.uses, fmt.Errorf("line %d: %w", d.line, d.err)
		}
	}
	return found.uses, run.Catalog.Usable(found.handles)
}

// Rewrite implements shellhook.Caller.
func (Shell) Rewrite(code shellhook.Code, run shellhook.Run) (string, error) {
	if strings.HasPrefix(code.Text, hookStart) {
		return "", nil // the script is under the gate already
	}
	r, where := rewriter{file: code.Name, catalog: run.Catalog}, code.Kind
	if code.Kind == "source" {
		r.isSourced, code.Text, where = true, shellhook.Normalized(code.Text), code.Name
	}
	found, err := r.read(code.Text)
	if errors.Is(err, errSyntax) {
		return "__pentect_syntax_error " + quoted(where+": "+err.Error()), nil // fish too would run none of it
	}
	if err == nil {
		err = run.Catalog.Usable(found.handles)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", where, err)
	}
	return found.text, nil
}
