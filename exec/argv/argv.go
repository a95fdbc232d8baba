// Package argv keeps everyday commands working without a secret in their arguments. Where a program can take the
// same thing from its environment, its stdin or a file in memory, the secret moves there. All else is refused.
//
// What Pentect knows about programs is the table in programs.go. Its row for twine says that -p and the variable
// TWINE_PASSWORD mean the same, so
//
//	twine upload -p VALUE dist/x.whl    starts as    TWINE_PASSWORD=VALUE twine upload dist/x.whl
//
// One plan serves twice: for Check, on arguments that are only partly known, and for Exec, on the real ones.
package argv

import (
	"slices"
	"strings"
)

// Unknown stands in Arg.Text for each part that is not known before run time.
const Unknown = '\x00'

// Unnamed is the label of a secret whose name the caller does not know.
const Unnamed = "NAME"

// The channels, as show-bindings and the activity log name them.
const (
	viaEnv    = "env"
	viaStdin  = "stdin"
	viaFile   = "file"
	undecided = "decided at the start"
)

// Arg is one word of a command, its program included.
type Arg struct {
	Text string
	// Label is the name of a secret that is some part of Text, or "".
	Label string
}

// Check returns the channel through which args' secrets would go. It refuses only what Exec is sure to refuse.
func Check(args []Arg) (channel string, err error) {
	c, err := planEarly(args)
	if err != nil && c.inDoubt {
		return undecided, nil
	}
	return strings.Join(c.channels, ", "), err
}

func planEarly(args []Arg) (*command, error) {
	c := newCommand()
	c.early = true
	return c, c.plan(args)
}

// plan appends a program and its arguments to c.
func (c *command) plan(args []Arg) error {
	if len(args) == 0 {
		return nil
	}
	if args[0].Label != "" && c.wrapper.reach >= anotherUser {
		return c.refuse(args[0].Label, "") // it is shell text, as for ssh
	}
	if args[0].Label != "" {
		return &Refusal{Label: args[0].Label, Reason: "it would be run as a program's name",
			Hint: "a secret is data: give it to a program as a variable, on stdin or as a file"}
	}
	call := parseCall(args)
	c.call = call
	c.inDoubt = c.inDoubt || !isKnown(call.name) || call.listed && slices.ContainsFunc(args[1:], couldBeAnything)
	c.startProgram(args[0].Text)
	if !c.needsRepeat(args) && !call.needsGate() {
		return c.keep(args[1:]...)
	}
	c.notePasted(call)
	plan := call.plan
	if plan == nil {
		plan = planMoves
	}
	if err := plan(c, call); err != nil {
		return err
	}
	if c.blocked {
		return c.refuse(labelOf(args), c.wrapper.name+" would not pass it on")
	}
	if len(call.inner) == 0 {
		return c.checkRepeated()
	}
	if call.reach > c.wrapper.reach {
		c.wrapper = call
	}
	return c.plan(call.inner)
}

// couldBeAnything reports whether arg may turn out to be an option, a subcommand, several arguments or none.
func couldBeAnything(arg Arg) bool {
	name, _, _ := strings.Cut(arg.Text, "=")
	if strings.HasPrefix(name, "--") {
		return !isKnown(name)
	}
	return arg.Label == "" && startsUnknown(strings.TrimPrefix(name, "-"))
}

// labelOf returns the label of the first secret in args, or "".
func labelOf(args []Arg) string {
	for _, arg := range args {
		if arg.Label != "" {
			return arg.Label
		}
	}
	return ""
}

// plain makes arguments of texts that are taken to hold no secret.
func plain(texts ...string) []Arg {
	args := make([]Arg, len(texts))
	for i, text := range texts {
		args[i].Text = text
	}
	return args
}

// isKnown reports whether all of text is known.
func isKnown(text string) bool { return !strings.ContainsRune(text, Unknown) }

// startsUnknown reports whether not even the form of text is known yet, as for a URL that is all one value.
func startsUnknown(text string) bool { return text != "" && text[0] == Unknown }

// oneOf reports whether name is in a list that is separated by spaces.
func oneOf(name, list string) bool {
	if !strings.Contains(list, name) {
		return false
	}
	return slices.Contains(strings.Fields(list), name)
}
