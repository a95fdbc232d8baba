package argv

import (
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/internal/fault"
)

const credentialName = `(?i:token|secret|passw(or)?d|passphrase|api[-_]?key|access[-_]?key|\bkey|auth\b)`

// gaps are the shapes of an argument whose credential is missing. The first group ends where it belongs, and is all
// that a message repeats, since the rest may hold another value.
var gaps = []struct{ at, pattern, shown string }{
	{"-* operand", `(?i)(authorization: *((bearer|basic|token) +| +))$`, "$1"},
	{"-H --header operand", `^([\w-]*` + credentialName + `[\w-]*: *)$`, "$1"},
	{"-u --user -a --auth", `^([^:]{0,16}:)$`, "USER:"}, // a longer name is a key, whose password is empty by design
	{"-* operand", `(://[^/@:]*:)@`, "SCHEME://USER:"},
	{"-* operand", `(?:^|[?&])([\w.-]*` + credentialName + `=)(&|$)`, "$1"},
	{"-* operand", `("\w*` + credentialName + `": *")"`, "$1"},
	{"-pass -passin", `^(pass:)$`, "$1"},
	{"-*", `^()$`, ""},
}

// EmptyCredential refuses a command whose credential is empty where the table would take a secret, as it is after
// the user's own shell has expanded a binding. It is for a command that Pentect was given with no reference in it.
func EmptyCredential(args []string) error {
	if len(args) == 0 || !parsePlain(args).listed {
		return nil
	}
	for call, program := parsePlain(args), plain(args[0])[0]; ; call, program = call.innerCall(), call.inner[0] {
		takesText := call.script != "" || call.code != "" && len(call.inner) == 0
		if !call.listed || takesText || hasOption(call.words, "--negotiate --ntlm") { // with these, curl wants -u :
			return nil
		}
		for i := range call.words {
			if shown, ok := call.gapIn(i, program); ok {
				return errEmptyCredential(call.name, call.words[i].name, shown)
			}
		}
		if len(call.inner) == 0 {
			return nil
		}
	}
}

// gapIn returns what stands before the missing credential in a word, if the command could take a secret there.
func (call *call) gapIn(i int, program Arg) (shown string, ok bool) {
	w := call.words[i]
	if w.isOperand() && !strings.ContainsAny(w.value, ":=") {
		return "", false // as a file's name is
	}
	for _, gap := range gaps {
		if !w.isAt(gap.at) || w.value == "" && !call.isEmptyCredential(w) {
			continue
		}
		pattern := compiled(gap.pattern)
		found := pattern.FindStringSubmatchIndex(w.value)
		if found == nil {
			continue
		}
		filled := slices.Clone(w.args)
		last := &filled[len(filled)-1]
		at := len(last.Text) - len(w.value) + found[3]
		*last = Arg{last.Text[:at] + string(Unknown) + last.Text[at:], Unnamed}
		_, err := Check(slices.Concat([]Arg{program}, argsOf(call.words[:i]), filled, argsOf(call.words[i+1:]), call.inner))
		return string(pattern.ExpandString(nil, gap.shown, w.value, found)), err == nil
	}
	return "", false
}

// isEmptyCredential reports whether w is an option for a credential, written with an empty value.
func (call *call) isEmptyCredential(w word) bool {
	if len(w.args) == 1 && !strings.HasSuffix(w.args[0].Text, "=") {
		return false
	}
	spellings := call.command + " " + w.name
	if m := call.match(w); m.move != nil {
		spellings += " " + m.At + " " + m.Env
	}
	return matches(credentialName+`|(?i:pass\b|_auth|bearer)`, spellings)
}

func errEmptyCredential(program, option, before string) error {
	word := "'" + before + "$" + bindings.Prefix + "NAME'"
	if strings.HasPrefix(option, "--") && before == "" {
		word = option + "=" + word
	} else if isOption(option) {
		word = option + " " + word
	}
	cause := "a credential in the arguments of " + program + " is empty: your shell expands $PENTECT_NAME before Pentect sees it"
	return fault.New(cause,
		"put it in single quotes:  pentect exec -- "+program+" … "+word+" …\n"+
			"if it is meant to be empty, quote the whole command:  pentect exec '"+program+" …'")
}
