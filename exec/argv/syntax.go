package argv

import (
	"cmp"
	"slices"
	"strings"
)

const (
	endOfOptions = "--"
	// subcommand is the name of a word that chooses what the program does, and anyOperand matches an operand in a list.
	subcommand = "subcommand"
	anyOperand = "operand"
	// unreadable is the name of an option that has a secret in its own name, or may have.
	unreadable = "?"
	// maxFlagsBeforeValue fits -sSL. More letters before an attached value are rather a value that starts with a dash.
	maxFlagsBeforeValue = 4
)

// syntax is as much of a program's options as it takes to tell which argument is what.
//
// A long option that is not listed is taken to have a value, unless another option follows. So a secret after an
// unfamiliar option is refused, and never mistaken for an operand.
type syntax struct {
	// valued are the short options that take a value, and attached those that take one only in the same argument.
	valued, attached string
	// flags are the long options that take no value in the next argument, without their dashes.
	flags string
	// takes are options, with their dashes, whose value may look like an option. Those of a row's moves are added.
	takes string
	// pairs are the options that take a name and then a value, as jq's --arg does.
	pairs string
	// script lists the options that give a script or a pattern. Without one, the first operand counts as the first of them.
	script string
	// final is an option after which all arguments are operands.
	final string
	// inOrder programs stop reading options at their first operand.
	inOrder bool
	// oneDash programs have only long options, such as -var. They read --var as the same.
	oneDash bool
}

// word is an option with its value, or an operand.
type word struct {
	// name is like -H or --header. For an operand it is empty.
	name, value string
	// key is the first of a pair of values.
	key string
	// before are the flags in the same argument: -sS in -sSH.
	before string
	// label is that of the first secret in args.
	label string
	args  []Arg
	// positional is set for an operand, even if it has been given a name.
	positional bool
}

// parse splits args into words.
func (s syntax) parse(args []Arg) []word { return s.appendWords(nil, args) }

func (s syntax) appendWords(words []word, args []Arg) []word {
	start := len(words)
	words = slices.Grow(words, len(args))
	for ended := false; len(args) > 0; {
		w := word{value: args[0].Text, args: args[:1]}
		switch {
		case ended || !isOption(w.value):
			w.positional, ended = true, ended || s.inOrder
		case w.value == endOfOptions:
			w.name, w.value, ended = endOfOptions, "", true
		default:
			w = s.option(args)
			ended = w.name == s.final
		}
		w.label = labelOf(w.args)
		words, args = append(words, w), args[len(w.args):]
	}
	s.nameScript(words[start:])
	return words
}

// option reads the option that args start with.
func (s syntax) option(args []Arg) word {
	text := args[0].Text
	name, _, _ := strings.Cut(text, "=")
	var w word
	var takesNext bool
	if text[1] == '-' || s.oneDash || len(name) > len("-p") && oneOf(name, s.takes) {
		w, takesNext = s.long(text, args[1:])
	} else {
		w, takesNext = s.short(text)
	}
	switch {
	case w.is(s.pairs) && len(args) > 2:
		w.key, w.value, w.args = args[1].Text, args[2].Text, args[:3]
	case takesNext && len(args) > 1:
		w.value, w.args = args[1].Text, args[:2]
	default:
		w.args = args[:1]
	}
	if args[0].Label != "" && (w.value == "" || takesNext || !isKnown(w.name+w.before) || len(w.before) > maxFlagsBeforeValue) {
		w.name = unreadable
	}
	return w
}

func (s syntax) long(text string, following []Arg) (w word, takesNext bool) {
	name, value, attached := strings.Cut(text, "=")
	bare := strings.TrimLeft(name, "-")
	if s.oneDash {
		name = "-" + bare
	}
	w = word{name: name, value: value}
	if attached || oneOf(bare, s.flags) || strings.HasPrefix(bare, "no-") {
		return w, false
	}
	return w, oneOf(name, s.takes) || len(following) == 0 || !s.startsOption(following[0])
}

// startsOption reports whether arg is an option, and not the value of one before it. A secret may start with a dash too.
func (s syntax) startsOption(arg Arg) bool {
	switch {
	case !isOption(arg.Text):
		return false
	case arg.Label == "":
		return true
	case arg.Text[1] == '-' || s.oneDash:
		return strings.Contains(arg.Text, "=")
	}
	return s.hasValue(rune(arg.Text[1]))
}

func (s syntax) short(text string) (w word, takesNext bool) {
	at := strings.IndexFunc(text, s.hasValue)
	if at < 0 {
		return word{name: text}, false
	}
	w = word{name: "-" + text[at:at+1], value: text[at+1:]}
	if at > 1 {
		w.before = text[:at]
	}
	return w, w.value == "" && !strings.Contains(s.attached, text[at:at+1])
}

func (s syntax) hasValue(letter rune) bool {
	return letter != '-' && (strings.ContainsRune(s.valued+s.attached, letter) || oneOf("-"+string(letter), s.takes))
}

// nameScript gives the operand that is the script the name of the option that it stands for.
func (s syntax) nameScript(words []word) {
	if s.script == "" || hasOption(words, s.script) {
		return
	}
	for i, w := range words {
		// On macOS, sed -i takes the empty word after it.
		isSuffix := w.value == "" && i > 0 && words[i-1].is("-i")
		if w.isOperand() && !isSuffix {
			words[i].name = strings.Fields(s.script)[0]
			return
		}
	}
}

// isOption is false for "-" alone, which stands for stdin or stdout.
func isOption(text string) bool { return len(text) > 1 && text[0] == '-' }

func (w word) isOperand() bool { return w.name == "" }

func (w word) isSecret() bool { return w.label != "" }

// is reports whether w is one of the options in a list that is separated by spaces.
func (w word) is(names string) bool { return oneOf(cmp.Or(w.name, anyOperand), names) }

func hasOption(words []word, names string) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.is(names) })
}

// lastValue returns the value of the last of these options, or "".
func lastValue(words []word, names string) string {
	for _, w := range slices.Backward(words) {
		if w.is(names) {
			return w.value
		}
	}
	return ""
}

// firstLabel returns the label of the first secret in one of these options, or "".
func firstLabel(words []word, names string) string {
	for _, w := range words {
		if w.is(names) && w.isSecret() {
			return w.label
		}
	}
	return ""
}

// takeOut splits words into these options and the others.
func takeOut(words []word, names string) (taken, others []word) {
	for _, w := range words {
		if !w.is(names) {
			others = append(others, w)
			continue
		}
		taken = append(taken, w)
		if w.before != "" {
			others = append(others, word{name: w.before, args: plain(w.before)})
		}
	}
	return taken, others
}

func argsOf(words []word) (args []Arg) {
	for _, w := range words {
		args = append(args, w.args...)
	}
	return args
}

// argsAfter returns what is left of args after the words that they start with.
func argsAfter(words []word, args []Arg) []Arg {
	for _, w := range words {
		args = args[len(w.args):]
	}
	return slices.Clip(args)
}
