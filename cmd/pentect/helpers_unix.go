//go:build unix

package main

import (
	"pentect/exec"
)

// helperCommands are the processes that Pentect starts for itself.
type helperCommands struct {
	Broker  brokerCmd  `cmd:"" hidden:"" name:"__broker"`
	Tether  tetherCmd  `cmd:"" hidden:"" name:"__tether"`
	Monitor monitorCmd `cmd:"" hidden:"" name:"__monitor"`
	Relay   relayCmd   `cmd:"" hidden:"" name:"__relay"`
}

type monitorCmd struct {
	Descriptor int `arg:""`
}

func (c *monitorCmd) Run() error { return exec.Monitor(c.Descriptor) }

type relayCmd struct{}

func (*relayCmd) Run() error { return exec.Relay() }
