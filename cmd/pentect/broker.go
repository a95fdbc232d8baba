package main

import (
	"pentect/broker"
	"pentect/internal/home"
	"pentect/internal/proc"
)

type brokerCmd struct {
	StateDir string `arg:""`
	RunDir   string `arg:""`
	Name     string `arg:""`
}

func (c *brokerCmd) Run() error {
	broker.Serve(home.Dirs{State: c.StateDir, Run: c.RunDir}, c.Name)
	return nil
}

type drainCmd struct{}

func (*drainCmd) Run() error { return proc.Drain() }
