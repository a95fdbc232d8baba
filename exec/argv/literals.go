package argv

import (
	"slices"
	"strings"

	"pentect/broker"
)

// A value that the shell has pasted into a program's code is read as code: perl takes "p@ss" for "p" and an array.
// The user cannot see the value, and so cannot see that coming. The changed value would not be masked either.

// alteration reports whether a program would change a value that follows this much of its code.
type alteration func(before, value string) bool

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

// openQuote returns the quote of the string in which code ends, or "".
func openQuote(code string) (quote string) {
	for i := 0; i < len(code); i++ {
		switch c := code[i : i+1]; {
		case c == `\`:
			i++
		case c == quote:
			quote = ""
		case quote == "" && strings.Contains("'\"`", c):
			quote = c
		}
	}
	return quote
}

// stringsWith is for a language whose strings have escapes. With the given quote, they also expand what one of sigils starts.
func stringsWith(quote string, sigils ...string) alteration {
	return func(before, value string) bool {
		hasSigil := slices.ContainsFunc(sigils, func(sigil string) bool { return strings.Contains(value, sigil) })
		if !hasSigil && !strings.ContainsAny(value, "\\'\"`") {
			return false
		}
		open := openQuote(before)
		return open != "" && (strings.ContainsAny(value, `\`+open) || open == quote && hasSigil)
	}
}

func inString(before, value string) bool { return stringsWith("")(before, value) }

// inPerl takes all that is outside single quotes for a string, since s/…/…/ and qq(…) are.
func inPerl(before, value string) bool {
	return inString(before, value) || strings.ContainsAny(value, `\$@`) && openQuote(before) != "'"
}

// inAwk knows that an & in the replacement of sub, gsub and gensub stands for what was matched.
func inAwk(before, value string) bool {
	return inString(before, value) || strings.Contains(value, "&") && matches(`sub *\(.*, *"[^"]*$`, before)
}

// inSed knows the same of an s command's replacement.
func inSed(before, value string) bool {
	return strings.ContainsAny(value, "\\\n") || strings.Contains(value, "&") && matches(openSedReplacement(), before)
}

// openSedReplacement matches a script that ends inside the replacement of an s command, with any of the usual delimiters.
func openSedReplacement() string {
	var commands []string
	for _, delimiter := range "/|#,@:!~%;+=" {
		commands = append(commands, strings.ReplaceAll(`s[D](?:[^D\\]|\\.)*[D](?:[^D\\]|\\.)*`, "D", string(delimiter)))
	}
	return `(?:^|[^a-zA-Z])(?:` + strings.Join(commands, "|") + `)$`
}
