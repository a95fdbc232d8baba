// Package runner makes references work in the files of make, npm and its kin, just and Compose.
//
// A runner that hands its commands to a shell gets Pentect as that shell. It never has a secret itself, only handles, so
//
//	curl -H "Authorization: Bearer $(PENTECT_TOKEN)"    starts    pentect __task sh -c 'curl -H "… <<TOKEN_…>>"'
//
// and a handle in shell text is a reference like any other. This one stands for the name; see bindings.Ref.AsHandle.
// Compose starts no shell, and gets the values in its environment.
package runner

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"pentect/bindings"
	"pentect/broker"
	"pentect/internal/envvar"
	"pentect/internal/fault"
	"pentect/internal/memfile"
	"pentect/shellhook"
	"pentect/shellhook/taskfile"
)

// TaskCommand is the hidden command that stands in for a runner's shell: TaskCommand SHELL ARG....
const TaskCommand = "__task"

// A start is one runner that is about to take this process's place.
type start struct {
	taskfile.Call
	client  *broker.Client
	catalog *shellhook.Catalog
	link    shellhook.Link
	files   []taskfile.File
	// refers is set if the files, or the scripts that they start, mention a reference.
	refers bool
	// values are the bindings that the runner itself gets.
	values map[string]bindings.Ref
}

// Prepare returns the launch for a command that starts a runner, and changes this process's environment for it.
// A runner that has nothing to do with a reference stays as it is. For any other command, the launch is nil.
// The client that it returns looks names up from the runner's own folder and profile, and is for the launch's values.
func Prepare(client *broker.Client, link shellhook.Link, args []string) (*shellhook.Launch, *broker.Client, error) {
	call, ok := taskfile.Find(args)
	if !ok {
		return nil, nil, nil
	}
	client = clientFor(call, client)
	s := &start{Call: call, client: client, catalog: shellhook.NewCatalog(client), link: link, values: map[string]bindings.Ref{}}
	s.Args, s.files = slices.Clone(call.Args), call.Files(".")
	stdin, err := s.readStdin()
	if err != nil {
		return nil, nil, err
	}
	s.refers = shellhook.FilesRefer(s.files, shellhook.Here())
	switch {
	case s.Kind == taskfile.Make:
		err = s.prepareMake()
	case !s.refers:
	case s.Kind == taskfile.Package:
		err = s.preparePackage()
	case s.Kind == taskfile.Just:
		err = s.prepareJust()
	default:
		err = s.prepareCompose()
	}
	launch := &shellhook.Launch{Args: slices.Concat(args[:len(call.Before)+1], s.Args), Values: s.values, Stdin: stdin}
	return launch, client, cmp.Or(err, s.catalog.Err())
}

// clientFor is for the runners that expand names themselves. The others' recipes look them up where they run.
func clientFor(call taskfile.Call, client *broker.Client) *broker.Client {
	switch call.Kind {
	case taskfile.Make:
		return client.At(call.MakeFolder(".")).InProfile(call.MakeVariable(envvar.Profile))
	case taskfile.Compose:
		// A file from outside, such as a generated one in /tmp, says nothing of where its names belong.
		there := client.At(call.ComposeFolder("."))
		if path, err := filepath.Rel(client.Root, there.Place().Dir); err == nil && filepath.IsLocal(path) {
			return there
		}
	}
	return client
}

// readStdin adds the file that `-f -` stands for, and returns a copy for the runner to read.
func (s *start) readStdin() (*os.File, error) {
	if !s.ReadsStdin() {
		return nil, nil
	}
	text, consumed, err := shellhook.ReadStdin(os.Stdin)
	if err != nil || !consumed {
		return nil, err
	}
	s.files = append(s.files, taskfile.File{Path: "stdin", Text: text, Commands: text})
	return memfile.New([]byte(text))
}

// standIn lets TaskCommand find its way back to this run, or says why Pentect cannot be the runner's shell.
func (s *start) standIn() error {
	switch {
	case s.Elsewhere:
		return s.errElsewhere()
	case runtime.GOOS == "windows":
		return fault.New("on Windows, references do not work in the files of "+s.Name,
			"use a variable there, and give it:  pentect exec --env NAME -- "+s.Name+" …")
	}
	return cmp.Or(os.Setenv(envvar.TaskLink, s.link.String()), os.Setenv(envvar.Self, s.link.Self))
}

func (s *start) errElsewhere() error {
	return fault.New("the files of "+s.Name+" have references, which would be empty behind "+shellhook.ProgramName(s.Before[0]),
		"start it directly:  pentect exec -- "+s.Name+" …\n"+
			"for a task that needs none of them:  "+shellhook.ProgramName(s.Before[0])+" sh -c '"+s.Name+" …'")
}

// directFiles returns the files that this very command reads.
func (s *start) directFiles() []taskfile.File {
	return slices.DeleteFunc(slices.Clone(s.files), func(file taskfile.File) bool { return file.Indirect })
}
