package main

import (
	"bufio"
	"fmt"
	"os"

	"pentect/internal/fault"
	"pentect/project/scan"
)

type scanCmd struct {
	Paths   []string `arg:"" optional:"" name:"path" help:"Files and folders. The default is the working folder, or with --staged the whole repository."`
	Staged  bool     `xor:"files" help:"Search what the staged changes add, as a pre-commit hook."`
	Ignored bool     `xor:"files" help:"Also search the files that git ignores."`
	jsonFlag
}

func (*scanCmd) Help() string {
	return `It prints PATH:LINE and a label for each stored or detected secret, and never a value. The status is 1 if there is one, and 125 if something could not be read.

Examples:

    pentect scan
    pentect scan --ignored dist logs
    pentect scan --staged`
}

func (c *scanCmd) Run(a *app) error {
	report, err := c.search(a)
	if err != nil {
		return err
	}
	if c.JSON {
		err = printJSON(report)
	} else {
		err = printFinds(report.Finds)
	}
	if err != nil {
		return err
	}
	for _, unread := range report.Unread {
		fault.Print(os.Stderr, fmt.Errorf("cannot search %s: %s", asText(unread.Path), unread.Cause))
	}
	if len(report.Finds) > 0 && !c.JSON {
		fault.Print(os.Stderr, errFound(report.Finds))
	}
	switch {
	case a.client.CheckMasksKept() != nil:
		return fault.New("the scan did not look for this project's kept values", "run it again after `pentect store unlock`")
	case len(report.Unread) > 0:
		return exit(fault.Status, nil)
	case len(report.Finds) > 0:
		return exit(1, nil)
	}
	return nil
}

func (c *scanCmd) search(a *app) (scan.Report, error) {
	client, err := a.Client()
	if err != nil {
		return scan.Report{}, err
	}
	if c.Staged {
		return scan.Staged(client, c.Paths)
	}
	if len(c.Paths) == 0 {
		c.Paths = []string{"."}
	}
	return scan.Tree(client, c.Paths, scan.Options{Ignored: c.Ignored})
}

func printFinds(finds []scan.Find) error {
	out := bufio.NewWriter(os.Stdout)
	for _, find := range finds {
		kind := "detected"
		if find.Stored {
			kind = "stored"
		}
		if find.Line == 0 {
			kind += ", in the path"
		}
		fmt.Fprintf(out, "%s:%d: %s (%s)\n", asText(find.Path), find.Line, find.Label, kind)
	}
	return out.Flush()
}

// errFound says how to accept each kind of find that there is.
func errFound(finds []scan.Find) error {
	var stored, detected string
	for _, find := range finds {
		if find.Stored {
			// A name would do for a whole value, but for a part it would make the whole secret plain.
			stored = "if a stored one is no secret, give `pentect plain` the handle that `pentect read FILE` shows in its place\n"
		} else {
			detected = "if a detected one is no secret, put pentect:allow in a comment on its line, or list its file in " + scan.AcceptFile
		}
	}
	if len(finds) == 1 {
		return fault.New("found a secret in 1 place", stored+detected)
	}
	return fault.New(fmt.Sprintf("found secrets in %d places", len(finds)), stored+detected)
}
