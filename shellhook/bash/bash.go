// Package bash is the Shell for bash, and for sh, whose scripts bash runs when they have a secret.
//
// Package rewrite edits the text. This package puts the functions of runtime.bash before it and starts bash (launch.go).
// It also has the hook, which hands a script or a part of a line to such a bash (takeover.go).
package bash

import (
	_ "embed"
	osexec "os/exec"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/exec"
	"pentect/internal/fault"
	"pentect/shellhook"
	"pentect/shellhook/hook"
	"pentect/shellhook/rewrite"
)

//go:embed runtime.bash
var runtimeSource string

// Shell implements shellhook.Caller.
type Shell struct{}

// Name implements shellhook.Shell.
func (Shell) Name() string { return "bash" }

// Runs implements shellhook.Shell.
func (Shell) Runs(args []string, place shellhook.Place) bool {
	_, shell, ok := place.FindShell(args)
	return ok && shell.Language == "bash"
}

// Prepare implements shellhook.Shell. Text that has no secret runs as it is, in the shell that was named.
func (Shell) Prepare(cmd shellhook.Command, run shellhook.Run) (*shellhook.Launch, error) {
	namesNoShell := len(cmd.Args) == 0
	if namesNoShell {
		cmd.Args = []string{"bash", "-c", "--", cmd.Script}
	}
	script, err := shellhook.ReadScript(cmd, run.Place)
	if err != nil {
		return nil, err
	}
	var traits []string
	if script.Source == shellhook.FromFile {
		traits = append(traits, hook.Copied)
	}
	plan, err := rewrite.NewPlan(cmd, script, run.Catalog, Shell{}.Options(traits))
	if err != nil {
		return nil, err
	}
	// With HasSecrets, the environment may have a binding of its own.
	if plan.Gated && namesNoShell && !cmd.HasSecrets {
		if launch := startDirectly(plan.Parsed, run); launch != nil {
			return launch, nil
		}
	}
	if plan.Gated {
		_, missing := exec.Find(bashFor(script.Args[script.At])[0], run.Place.Path)
		switch {
		case missing == nil && plan.Precaution && script.Source == shellhook.FromFile:
			traits = append(traits, shellhook.Idle)
			fallthrough
		case missing == nil:
			l := launcher{link: run.Link, args: script.Args, shell: script.Invocation, script: plan.Parsed, traits: traits}
			return l.launch()
		case !plan.Precaution:
			return nil, fault.New("shell text that has a secret is run by bash, which is not installed",
				"install bash, or put the text in a script file and give that its values with --env")
		}
	}
	return plan.Untouched(cmd, script)
}

// Explain implements shellhook.Shell.
func (Shell) Explain(text string, run shellhook.Run) ([]shellhook.Use, error) {
	return rewrite.Explain(text, run, Shell{}.Options(nil))
}

// Quote implements shellhook.Caller.
func (Shell) Quote(s string) string { return rewrite.QuoteLine(s) }

// Rewrite implements shellhook.Caller.
func (Shell) Rewrite(code shellhook.Code, run shellhook.Run) (string, error) {
	if strings.HasPrefix(code.Text, hookStart()) {
		code.Text = "" // the script is under the gate already
	}
	return rewrite.Code(code, run.Catalog, Shell{}.Options(code.Traits), isValid)
}

func isValid(text string) bool {
	check := osexec.Command("bash", "-n", "-O", "extglob")
	check.Stdin = strings.NewReader(text)
	_ = check.Run() // if bash cannot say, the text counts as valid and is refused
	return check.ProcessState.ExitCode() <= 0
}

// ownSource is the trait of a bash in which BASH_SOURCE is an ordinary array.
const ownSource = "own-source"

// Options implements hook.Shell.
func (Shell) Options(traits []string) rewrite.Options {
	renames := hook.Renames(traits)
	if slices.Contains(traits, hook.Copied) {
		renames["0"] = "BASH_ARGV0" // before bash 5, a copy cannot set $0
	}
	return rewrite.Options{Language: syntax.LangBash, Renames: renames}
}
