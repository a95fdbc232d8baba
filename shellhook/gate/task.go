package gate

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"pentect/broker"
	"pentect/exec"
	"pentect/exec/argv"
	"pentect/internal/envvar"
	"pentect/internal/fault"
	"pentect/shellhook"
	"pentect/shellhook/runner"
	"pentect/shellhook/taskfile"
)

// needsRunner reports whether a command starts a task runner, such as make, that has to do with a reference.
func needsRunner(args []string, hasReferences bool, run shellhook.Run) bool {
	call, ok := taskfile.Find(args)
	if !ok {
		return false
	}
	isGivenSecrets := hasReferences || os.Getenv(envvar.Handles) != ""
	files := call.Files(run.Place.File("."))
	for _, file := range files {
		run.Catalog.Expect(file.Text)
	}
	return isGivenSecrets || call.ReadsStdin() || shellhook.FilesRefer(files, run.Place)
}

// become runs a command in this process's place, like argv.ExecWith, after any preparation that it needs as a task runner.
func become(client *broker.Client, link shellhook.Link, args []argv.Arg, stdin *os.File, files []*os.File) error {
	if os.Getenv(envvar.Link) != "" {
		return argv.ExecWith(client, args, stdin, files) // Repeat comes back here
	}
	words := make([]string, len(args))
	labels := map[string]string{}
	for i, arg := range args {
		words[i], labels[arg.Text] = arg.Text, cmp.Or(labels[arg.Text], arg.Label)
	}
	launch, there, err := runner.Prepare(client, link, words)
	if err != nil {
		client.Session().Refused("the command cannot be run safely")
		return err
	}
	if launch == nil {
		return argv.ExecWith(client, args, stdin, files)
	}
	if err := Adopt(there, launch); err != nil {
		return err
	}
	args = nil
	for _, word := range launch.Args {
		args = append(args, argv.Arg{Text: word, Label: labels[word]})
	}
	return argv.ExecWith(client, args, cmp.Or(launch.Stdin, stdin), files)
}

// Become is for a program that PowerShell starts. It returns only on failure.
func Become(client *broker.Client, args []argv.Arg, launch *shellhook.Launch) error {
	run, err := shellhook.NewRun(client.Session(), client)
	if err != nil {
		return err
	}
	return become(client, run.Link, args, launch.Stdin, launch.Files)
}

func taskLink() (link shellhook.Link, err error) {
	if json.Unmarshal([]byte(os.Getenv(envvar.TaskLink)), &link) != nil {
		return link, errors.New(runner.TaskCommand + " is only for task runners")
	}
	self, err := os.Executable()
	link.Self = self
	return link, err
}

// Task is runner.TaskCommand. It becomes the shell that a runner would have started, under the gate if its text has a secret.
// Output is left to the wrapper around the runner. Task returns only on failure, with the status to exit with.
func Task(args []string) int {
	var h helper
	var err error
	h.link, err = taskLink()
	if err == nil {
		err = h.startTask(args)
	}
	return h.fail(err, 0)
}

func (h *helper) startTask(args []string) error {
	if runner.InDependency() {
		path, err := exec.Find(args[0], os.Getenv("PATH"))
		if err != nil {
			return err
		}
		return exec.Replace(exec.Spec{Path: path, Args: args, Env: os.Environ()})
	}
	text := strings.Join(args, " ")
	runs := func(shell shellhook.Shell) bool { return shell.Runs(args, shellhook.Here()) }
	if !slices.ContainsFunc(Shells(), runs) && len(shellhook.ReferencesIn(text)) > 0 {
		return fault.New("references do not work in "+shellhook.ProgramName(args[0]), "have the task run by sh or bash")
	}
	if err := h.connect(); err != nil {
		return err
	}
	hasSecrets, err := runner.RestoreVariables(h.client)
	if err != nil {
		return err
	}
	return h.start(args, nil, !hasSecrets)
}
