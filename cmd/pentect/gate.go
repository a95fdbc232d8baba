package main

import (
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"pentect/bindings"
	"pentect/broker"
	"pentect/exec"
	"pentect/exec/pinned"
	"pentect/shellhook"
	"pentect/shellhook/gate"
	"pentect/shellhook/wrapper"
)

// gateCommands start programs for rewritten text, and for arguments that have references.
type gateCommands struct {
	Gate      gateCmd      `cmd:"" hidden:"" name:"__gate" passthrough:""`
	Arguments argumentsCmd `cmd:"" hidden:"" name:"__arguments" passthrough:""`
	Task      taskCmd      `cmd:"" hidden:"" name:"__task" passthrough:""`
}

type taskCmd struct {
	Args []string `arg:"" sep:"none"`
}

func (c *taskCmd) Run() error { return exit(gate.Task(c.Args), nil) }

type gateCmd struct {
	Args []string `arg:"" sep:"none"`
}

func (c *gateCmd) Run() error { return exit(gate.Helper(c.Args), nil) }

type argumentsCmd struct {
	Args []string `arg:"" sep:"none"`
}

func (c *argumentsCmd) Run(a *app) error {
	debug.SetGCPercent(300) // as for exec, whose arguments these are
	session, err := a.Session()
	if err != nil {
		return err
	}
	session.Silence()
	a.client, err = session.ConnectRunning()
	if err != nil {
		return err
	}
	pinned.ForHelper(a.client, os.Getpid())
	err = gate.StartArguments(a.client, c.Args)
	return exit(exec.StatusOf(err), err)
}

// hookRun is what the shells' hooks have in common. It starts the broker only for text that turns out to have a reference.
type hookRun struct {
	shellhook.Run
	app     *app
	session *broker.Session
}

func newHookRun(a *app) (h *hookRun, err error) {
	h = &hookRun{app: a}
	h.session, err = a.Session()
	if err == nil {
		h.Run, err = shellhook.NewRun(h.session, h)
	}
	return h, err
}

// Lookup implements shellhook.Store.
func (h *hookRun) Lookup(refs []bindings.Ref) ([]broker.Entry, error) {
	client, err := h.app.Client()
	if err != nil {
		return nil, err
	}
	return client.Lookup(refs)
}

// refused notes err in the activity log, and returns it.
func (h *hookRun) refused(err error) error {
	if err != nil {
		h.session.Refused("the command cannot be run safely")
	}
	return err
}

// launch runs the shell that takes over from the hook's, or refuses with err.
func (h *hookRun) launch(launch *shellhook.Launch, err error) error {
	if err != nil {
		return h.refused(err)
	}
	client, err := h.app.Client()
	if err != nil {
		return err
	}
	status, err := wrapper.Launch(client, launch, wrapper.Options{Catalog: h.Catalog})
	if status == 128+int(syscall.SIGINT) && err == nil {
		dieOfInterrupt()
	}
	return exit(status, err)
}

// dieOfInterrupt makes a shell drop the rest of its line or loop, which a mere status does not.
func dieOfInterrupt() {
	signal.Reset(os.Interrupt)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(os.Interrupt) == nil && !signal.Ignored(os.Interrupt) {
		time.Sleep(time.Second)
	}
}
