package argv

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"pentect/broker"
	"pentect/exec"
	"pentect/internal/memfile"
)

// Exec moves args' secrets to their channels and runs the program in this process's place.
// It returns only on failure; exec.StatusOf gives the status for that. A refusal is logged.
func Exec(client *broker.Client, args []Arg) error { return ExecWith(client, args, nil, nil) }

// ExecWith is Exec for a program that is to get these files, and this stdin unless it is nil.
func ExecWith(client *broker.Client, args []Arg, stdin *os.File, files []*os.File) error {
	if err := checkDestinations(client, args); LogMisdirection(client, err) {
		return err
	}
	err := newCommand().run(client, args, exec.Spec{Stdin: stdin, Files: files})
	if _, refused := errors.AsType[*Refusal](err); refused {
		client.Session().Refused("a value would be in a program's arguments")
	}
	return err
}

func (c *command) run(client *broker.Client, args []Arg, given exec.Spec) error {
	if err := c.plan(args); err != nil {
		return err
	}
	if len(c.args) == 0 {
		return errors.New("there is no program to run")
	}
	if len(args) == 1 && c.call.name == "xargs" {
		return joinInput(cmp.Or(given.Stdin, os.Stdin))
	}
	if err := c.refuseSecretIn(client, c.remainders); err != nil {
		return err
	}
	if err := c.checkPasted(client); err != nil {
		return err
	}
	if err := c.checkLists(client); err != nil {
		return err
	}
	spec, err := c.spec()
	if err != nil {
		return err
	}
	spec.Stdin, spec.Files = cmp.Or(spec.Stdin, given.Stdin), append(spec.Files, given.Files...)
	if c.screened {
		return c.runScreened(client, spec)
	}
	return exec.Replace(spec)
}

// refuseSecretIn asks the broker about texts that are to become arguments.
func (c *command) refuseSecretIn(client *broker.Client, texts []string) error {
	if len(texts) == 0 {
		return nil
	}
	found, err := Search(client, texts, nil)
	if label := labelOf(found); label != "" {
		return c.refuse(label, "")
	}
	return err
}

func (c *command) spec() (spec exec.Spec, err error) {
	for _, variable := range c.envFiles {
		entry, err := c.open(variable, &spec)
		if err != nil {
			return spec, err
		}
		name, value, _ := strings.Cut(entry, "=")
		c.setenv(name, value)
	}
	spec.Env, spec.Args = c.env, make([]string, 0, len(c.args))
	for i, arg := range c.args {
		text := arg.text
		switch {
		case arg.file != nil:
			text, err = c.open(arg, &spec)
		case i == 0:
			spec.Path, err = exec.Find(text, *arg.searchPath)
		case arg.searchPath != nil && *arg.searchPath != c.getenv("PATH"):
			// The PATH that env sets further on is in force from the start.
			text, err = exec.Find(text, *arg.searchPath)
		}
		if err != nil {
			return spec, err
		}
		spec.Args = append(spec.Args, text)
	}
	if c.stdin != nil {
		spec.Stdin, err = memfile.New(c.stdin)
	}
	return spec, err
}

// open makes p's file, and returns p's text with the file's path in it.
func (c *command) open(p part, spec *exec.Spec) (string, error) {
	var path string
	var inherit *os.File
	var err error
	if p.named {
		path, inherit, err = c.folder.Add("secret", p.file)
	} else {
		inherit, err = memfile.New(p.file)
	}
	if err != nil {
		return "", err
	}
	if inherit != nil {
		spec.Files = append(spec.Files, inherit)
	}
	if !p.named {
		path = memfile.Path(inherit)
	}
	return p.text + path + p.after, nil
}
