package main

import (
	"pentect/broker"
	"pentect/internal/cijob"
	"pentect/internal/home"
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

type tetherCmd struct{}

func (*tetherCmd) Run() error { return cijob.Tether() }
