package main

import (
	"os"
	"path/filepath"

	"pentect/bindings"
	"pentect/broker"
	"pentect/internal/fault"
	"pentect/project/publish"
)

type allowCmd struct {
	refArg
	File string `arg:"" optional:"" help:"The file into which an agent may write the value."`
	Tool string `placeholder:"NAME" help:"The tool or program that may get the value in any field, in place of a file."`
}

func (*allowCmd) Help() string {
	return `An agent cannot put a value into a file that git would commit, into prose or an example, or into a tool's free text. This allows one value in one such place, until the session ends.

Examples:

    pentect allow API_TOKEN test/fixtures/login.json
    pentect allow TEST_PASSWORD --tool browser_type`
}

func (c *allowCmd) Run(a *app) error {
	if err := a.refuseUnderLauncher("allow"); err != nil {
		return err
	}
	if (c.File == "") == (c.Tool == "") {
		return fault.New("allow takes either a file or --tool", "pentect allow REF FILE\npentect allow REF --tool NAME")
	}
	ref, _, err := c.find(a)
	if err != nil {
		return err
	}
	entries, err := a.client.Lookup([]bindings.Ref{ref}) // which gets a declared name's value, and so its handle
	if err != nil {
		return err
	}
	if err := entries[0].Err(ref); err != nil {
		return err
	}
	allowance := broker.Allowance{Handle: entries[0].Handle, Tool: publish.ToolName(c.Tool)}
	if c.File != "" {
		path, err := filepath.Abs(c.File)
		if err != nil {
			return err
		}
		allowance.File = publish.RealPath(path)
	}
	return a.client.Allow(allowance)
}

// checkCommitCmd is what git's hooks run for an agent.
type checkCommitCmd struct {
	Message string `arg:"" optional:""`
	Refs    bool
}

func (c *checkCommitCmd) Run(a *app) (err error) {
	if a.client, err = publish.ConnectFromHook(); err != nil {
		return err
	}
	if c.Refs {
		return publish.CheckRefs(a.client, os.Stdin)
	}
	return publish.CheckCommit(a.client, c.Message)
}
