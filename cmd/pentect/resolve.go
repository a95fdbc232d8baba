package main

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/term"

	"pentect/internal/fault"
	"pentect/internal/safefile"
)

type resolveCmd struct {
	File string `arg:"" optional:"" help:"The text with handles. The default is stdin."`
	Out  string `short:"o" placeholder:"OUT" help:"Write this file, with mode 0600, in place of stdout. It may be the input."`
}

func (*resolveCmd) Help() string {
	return `The result holds real values, so a terminal is refused.

Examples:

    pentect resolve config.masked.yml -o config.yml
    pentect resolve dump.sql | psql`
}

func (c *resolveCmd) Run(a *app) error {
	client, err := a.Client()
	if err != nil {
		return err
	}
	toStdout := c.Out == "" || c.Out == "-"
	if toStdout && term.IsTerminal(int(os.Stdout.Fd())) {
		client.Session().Refused("resolve would show values on a terminal")
		return fault.New("resolve would show values on the terminal", "name a file with -o, or pipe the result into a program")
	}
	source := os.Stdin
	if c.File != "" && c.File != "-" {
		if source, err = os.Open(c.File); err != nil {
			return err
		}
		defer source.Close()
	}
	resolve := func(w io.Writer) error { return client.Resolve(w, source) }
	if toStdout {
		return resolve(os.Stdout)
	}
	target, err := replaceablePath(c.Out)
	if err != nil {
		return err
	}
	// A signal must not end the process while the unfinished file, with values in it, exists.
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	return safefile.ReplaceWith(target, func(w io.Writer) error {
		done := make(chan error, 1)
		go func() { done <- resolve(w) }()
		select {
		case err := <-done:
			return err
		case received := <-interrupted:
			return exit(128+int(received.(syscall.Signal)), nil)
		}
	})
}

// replaceablePath follows links, so that the file is replaced and not the link to it.
func replaceablePath(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return path, nil
	}
	if err == nil && !info.Mode().IsRegular() {
		return "", fault.New(path+" is not a regular file", "leave out -o to write to a pipe")
	}
	return filepath.EvalSymlinks(path)
}
