package argv

import (
	"cmp"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/internal/fault"
)

// hintForOthers is for a program about which the table says nothing. It offers no file: a program that does not
// expect one takes the file's path for the secret itself.
const hintForOthers = `Pentect knows no other way to give PROGRAM a secret. See what its manual offers:
if it reads a variable:  NAME="$REF" PROGRAM …
if it reads stdin:       printf %s "$REF" | PROGRAM …
a [[programs]] row in your config makes such a change for you: see docs/reference/arguments.md`

const inMessage = "What PROGRAM is told here is for people to read. Write the secret's plain name, not its handle or binding."

// places stands in a hint for a line that lists where the moves let a secret stand.
const places = "PLACES\n"

// Refusal is why a secret cannot be given to a program.
type Refusal struct {
	Program, Label string
	// Reason is empty if the secret stands where the program has no channel for it.
	Reason string
	// Hint says what works for the program. It has commands for a POSIX shell, with $REF for the secret.
	Hint string
}

func (r *Refusal) Error() string {
	secret := r.Label
	if secret == Unnamed {
		secret = "a secret"
	}
	if r.Reason != "" {
		return secret + " cannot be given to " + cmp.Or(r.Program, "the command") + ": " + r.Reason
	}
	return secret + " would be in the arguments of " + r.Program + ", where every user of the machine can read it"
}

// Unwrap gives the hint to fault.Hint.
func (r *Refusal) Unwrap() error {
	return fault.New(r.Error(), strings.ReplaceAll(r.Hint, "$REF", "$"+bindings.Prefix+r.Label))
}

// refuse refuses the secret called label to the program that is being planned.
func (c *command) refuse(label, reason string) error {
	advised := c.call
	if c.blocked || c.wrapper.reach >= anotherUser { // what the program itself could take would not reach it
		advised = c.wrapper
	}
	hint := cmp.Or(advised.hint, advised.places(), hintForOthers)
	hint = strings.TrimSpace(strings.Replace(hint, places, advised.places()+"\n", 1))
	hint = strings.ReplaceAll(hint, "PROGRAM", advised.shownName())
	return &Refusal{Program: c.call.shownName(), Label: label, Reason: reason, Hint: hint}
}

func (call *call) shownName() string {
	if !isKnown(call.name) {
		return "the program"
	}
	return call.name
}

// places says where the call's moves let a secret stand.
func (call *call) places() string {
	var found []string
	for _, m := range call.moves {
		form := strings.NewReplacer("{key}", "NAME", "{value}", "…").Replace(m.Form)
		options := strings.Fields(m.At)
		longest := slices.MaxFunc(options, func(a, b string) int { return len(a) - len(b) })
		place := strings.TrimPrefix(strings.TrimSpace(longest+" "+form), anyOperand+" ")
		if len(options) > 2 || strings.Contains(m.At, "*") || place == anyOperand || slices.Contains(found, place) {
			continue
		}
		found = append(found, place)
	}
	if len(found) == 0 {
		return ""
	}
	return strings.TrimSpace("PROGRAM "+call.command) + " can take a secret in " + strings.Join(found, ", ")
}
