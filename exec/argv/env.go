package argv

import (
	"regexp"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/internal/envvar"
	"pentect/internal/fault"
)

const splitOptions = "-S --split-string"

// splitsString reports whether env is to make arguments of a string. sudo's -S, which takes no value, is not that.
func splitsString(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.is(splitOptions) && w.value != "" })
}

// withStringSplit returns env's call with the words of -S written out. isExact is false if env would do more than split them.
func withStringSplit(env *call) (split *call, isExact bool) {
	var args []string
	isExact = true
	for _, w := range env.words {
		if !w.is(splitOptions) {
			args = append(args, textsOf(w.args)...)
			continue
		}
		words, err := splitAsXargs(w.before + " " + w.value)
		args, isExact = append(args, words...), isExact && err == nil && !strings.ContainsAny(w.value, `$\#`)
	}
	split = &call{words: env.parse(plain(args...))}
	if at := afterAssignments(split.words); at >= 0 {
		split.words, split.inner = split.words[:at], argsOf(split.words[at:])
	}
	return split, isExact
}

// planEnv makes env's changes itself, and runs env only to change the folder or to print.
func planEnv(c *command, call *call) error {
	isPutOff := c.getenv(envvar.Link) != "" && c.wrapper.reach < anotherUser && laterOfEnv(call) != nil
	if splitsString(call.words) {
		if !isPutOff || labelOf(call.args) != "" {
			return planSplitString(c, call)
		}
		split, isExact := withStringSplit(call)
		if !isExact {
			return fault.New("references do not work behind env -S with a variable, an escape or a comment in its string",
				"leave out -S, and give env the words themselves")
		}
		call.words, call.inner = split.words, split.inner
	}
	if c.wrapper.reach >= anotherUser { // changes made here would not get there
		return c.move(call.words...)
	}
	own, link := len(c.args), c.getenv(envvar.Link)
	for _, w := range call.words {
		name, value, assigns := strings.Cut(w.value, "=")
		clears := w.is("-i --ignore-environment") || w.before == "-i" || w.isOperand() && !assigns
		if clears {
			c.env = nil
		}
		switch {
		case w.isOperand() && w.isSecret() && bindings.IsName(name) && assigns:
			c.moveToEnv(name, value)
		case w.isSecret():
			return c.refuse(w.label, "")
		case w.isOperand() && assigns:
			c.setenv(name, value)
		case w.is("-u --unset") && (clears || w.before == ""):
			c.unsetenv(w.value)
		case w.is("-C --chdir") && (clears || w.before == ""):
			c.add("-C", w.value)
		case w.is("-0 --null"):
			c.add("-0")
		case !clears && w.name != endOfOptions:
			return c.refuse(labelOf(append(argsOf(call.words), call.inner...)), "Pentect does not know one of env's options")
		}
	}
	if link != "" {
		c.setenv(envvar.Link, link) // also after -i
	}
	if isPutOff {
		t := template{Args: call.inner}
		call.inner = nil
		return c.addRepeat(t)
	}
	if len(call.inner) > 0 && len(c.args) == own {
		c.args = c.args[:own-1]
	}
	return nil
}

// planSplitString has the broker check each variable that env -S would expand into an argument.
func planSplitString(c *command, call *call) error {
	expansion := regexp.MustCompile(`\$\{(\w+)\}`)
	for _, w := range call.words {
		for _, found := range expansion.FindAllStringSubmatch(w.value, -1) {
			c.remainders = append(c.remainders, c.getenv(found[1]))
		}
	}
	return c.move(call.words...)
}
