// Package gate stands between a shell and the programs that it starts. It has the table of shells, prepares a command with
// the right one, and answers the requests of rewritten text while that runs.
//
// A request is a list of words, and goes to the wrapper through named pipes, so that it starts no process (pipes_unix.go).
// Where there are no pipes, as on Windows, on a read-only disk or after the wrapper has ended, a short process answers
// instead (helper.go). Most requests ask whether a command is clean. One that is not goes to such a process too,
// which moves the secret to a safe channel and becomes the program, or refuses and ends the script.
package gate

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker"
	"pentect/exec/argv"
	"pentect/internal/envvar"
	"pentect/internal/memfile"
	"pentect/shellhook"
	"pentect/shellhook/bash"
	"pentect/shellhook/fish"
	"pentect/shellhook/powershell"
	"pentect/shellhook/zsh"
)

// Shells returns the shells whose text Pentect parses.
func Shells() []shellhook.Shell {
	return []shellhook.Shell{bash.Shell{}, zsh.Shell{}, fish.Shell{}, powershell.Shell{}}
}

// Names returns the shells' names.
func Names() (names []string) {
	for _, shell := range Shells() {
		names = append(names, shell.Name())
	}
	return names
}

// Named returns a shell of the table, or nil. The empty name stands for the platform's default.
func Named(name string) shellhook.Shell {
	if name == "" && runtime.GOOS == "windows" {
		name = "powershell"
	}
	for _, shell := range Shells() {
		if shell.Name() == cmp.Or(name, "bash") {
			return shell
		}
	}
	return nil
}

// Prepare makes the command of `pentect exec` ready to start. language names the shell for text.
func Prepare(cmd shellhook.Command, language string, run shellhook.Run) (*shellhook.Launch, error) {
	run.Catalog.Expect(cmd.Script)
	run.Place = run.Place.ForOneCommand()
	if len(cmd.Args) == 0 {
		return Named(language).Prepare(cmd, run)
	}
	referring, err := checkArguments(cmd.Args, run)
	if err != nil {
		return nil, err
	}
	launch, err := PrepareProgram(cmd, run)
	if err != nil {
		return nil, err
	}
	launch.WritesData = launch.WritesData || argv.WritesData(cmd.Args)
	hasSecrets := cmd.HasSecrets || launch.Link != nil || len(launch.Values) > 0
	startsRunner := needsRunner(cmd.Args, len(referring) > 0, run)
	if startsRunner {
		launch.Link, launch.Env = &run.Link, append(launch.Env, envvar.TaskLink+"="+run.Link.String())
	}
	isPutOff := slices.ContainsFunc(launch.Env, func(entry string) bool { return strings.HasPrefix(entry, envvar.Link+"=") })
	if startsRunner || isPutOff || len(referring) > 0 || (hasSecrets && (argv.NeedsGate(cmd.Args) || replacesItems(cmd.Args))) {
		launch.Args = throughArgumentsCommand(launch.Args, referring, run.Link.Self)
	}
	return launch, nil
}

// PrepareProgram prepares a command whose arguments a shell has expanded. It rewrites the text that the
// command gives to another shell, and finds the values that the program reads from its environment by name.
func PrepareProgram(cmd shellhook.Command, run shellhook.Run) (*shellhook.Launch, error) {
	if program, _ := argv.ProgramAt(cmd.Args); shellhook.IsSelf(cmd.Args[program]) {
		return &shellhook.Launch{Args: cmd.Args}, nil
	}
	if err := cmp.Or(shellhook.CheckReach(cmd.Args, run.Catalog), shellhook.CheckScriptReach(cmd.Args, "", run)); err != nil {
		return nil, err
	}
	if run.Place.PutsOff(cmd.Args) {
		return putOff(cmd, run), nil
	}
	for _, shell := range Shells() {
		if shell.Runs(cmd.Args, run.Place) {
			return prepareShell(shell, cmd, run)
		}
	}
	launch := &shellhook.Launch{Args: cmd.Args, Values: map[string]bindings.Ref{}}
	named := slices.Concat(argv.NamedBindings(cmd.Args), run.Place.SourceBindings(cmd.Args))
	if shellhook.ReadsCode(cmd.Args) {
		inCode, err := readCode(cmd, launch, run.Catalog)
		if err != nil {
			return nil, err
		}
		named = append(named, inCode...)
	}
	for _, ref := range named {
		if run.Catalog.Holds(ref) {
			launch.Values[ref.Binding()] = ref
		}
	}
	return launch, cmp.Or(run.Catalog.Err(), run.Catalog.CheckDestination(cmd.Args, named...))
}

func prepareShell(shell shellhook.Shell, cmd shellhook.Command, run shellhook.Run) (*shellhook.Launch, error) {
	launch, err := shell.Prepare(cmd, run)
	if err != nil || launch.Link == nil || !replacesItems(cmd.Args) {
		return launch, err
	}
	return putOff(cmd, run), nil // the text is rewritten for each item, once that is in it
}

// putOff leaves it to Repeat to prepare what a launcher starts.
func putOff(cmd shellhook.Command, run shellhook.Run) *shellhook.Launch {
	link := run.Link.String()
	if !cmd.HasSecrets && !slices.ContainsFunc(cmd.Args, shellhook.Mentions) {
		link = shellhook.Idle + link
	}
	return &shellhook.Launch{Args: cmd.Args, Link: &run.Link, Env: []string{envvar.Link + "=" + link}}
}

// replacesItems reports whether a command changes the text that it gives to a shell, as xargs -I and find -exec do.
func replacesItems(args []string) bool {
	shell, ok := shellhook.FindShell(args)
	if !ok || shell.Source != shellhook.FromArgument {
		return false
	}
	return slices.ContainsFunc(args[:shell.At], func(arg string) bool {
		isOption := strings.HasPrefix(arg, "--replace") || (strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsAny(arg, "Ii"))
		return (isOption && argv.NeedsGate(args)) || (shellhook.StartsFindCommand(arg) && strings.Contains(args[shell.Operand], "{}"))
	})
}

// readCode returns the bindings in the code or the template on a program's stdin, and gives the text back to the program.
func readCode(cmd shellhook.Command, launch *shellhook.Launch, catalog *shellhook.Catalog) (named []bindings.Ref, err error) {
	code, consumed, err := shellhook.ReadStdin(cmd.Stdin)
	if err != nil || !consumed {
		return nil, err
	}
	// envsubst fills in every variable, unless an argument lists them, and takes a missing one for empty.
	fillsAll := shellhook.ProgramName(cmd.Args[len(cmd.Args)-1]) == "envsubst"
	var required []bindings.Ref
	for mention := range shellhook.BindingsIn(code) {
		if !slices.Contains(named, mention.Ref) {
			named = append(named, mention.Ref)
		}
		if _, isSet := cmd.Variables[mention.Ref.Binding()]; fillsAll && mention.Expanded && !isSet {
			required = append(required, mention.Ref)
		}
	}
	if err := catalog.Usable(required); err != nil {
		return nil, err
	}
	launch.Stdin, err = memfile.New([]byte(code))
	return named, err
}

// PrepareWords is Prepare for a program that PowerShell starts, which has a helper of its own.
func PrepareWords(client *broker.Client, words []string) (*shellhook.Launch, error) {
	run, err := shellhook.NewRun(client.Session(), client)
	if err != nil {
		return nil, err
	}
	return PrepareProgram(shellhook.Command{Args: words, HasSecrets: true}, run)
}

// ExplainWords says which values PrepareWords would deliver, or why it would refuse.
func ExplainWords(client *broker.Client, words []string) (uses []shellhook.Use, err error) {
	run, err := shellhook.NewRun(client.Session(), client)
	if err != nil {
		return nil, err
	}
	if shell, ok := shellhook.FindShell(words); ok && shell.Source == shellhook.FromArgument && Named(shell.Language) != nil {
		return Named(shell.Language).Explain(words[shell.Operand], run)
	}
	program, _ := argv.ProgramAt(words)
	for _, ref := range argv.NamedBindings(words) {
		if run.Catalog.Holds(ref) {
			uses = append(uses, shellhook.Use{Ref: ref, Line: 1, Program: shellhook.ProgramName(words[program]), Channel: shellhook.ViaEnvironment})
		}
	}
	return uses, shellhook.CheckReach(words, run.Catalog)
}
