package argv

import "pentect/broker"

// A value that the shell has pasted into a program's code is read as code: perl takes "p@ss" for "p" and an array.
// The user cannot see the value, and so cannot see that coming. The changed value would not be masked either.

// pasted is code with a secret in it.
type pasted struct {
	call *call
	code string
}

// notePasted leaves the call's code for checkPasted.
func (c *command) notePasted(call *call) {
	if call.alters == nil {
		return
	}
	for _, w := range call.words {
		if w.isSecret() && (w.is(call.code) || w.is(call.script)) {
			c.pasted = append(c.pasted, pasted{call, w.value})
		}
	}
}

// checkPasted looks only at exact copies, so a value that the user has escaped passes.
func (c *command) checkPasted(client *broker.Client) error {
	for _, p := range c.pasted {
		copies, err := client.Copies(p.code)
		if err != nil {
			return err
		}
		for _, found := range copies {
			if p.call.alters(p.code[:found.Start], p.code[found.Start:found.End]) {
				c.call = p.call
				return c.refuse(found.Label, wouldAlter(p.call.name))
			}
		}
	}
	return nil
}

func wouldAlter(program string) string {
	return "it has a character that " + program + " would take for code"
}
