package argv

import (
	"regexp"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/internal/envvar"
)

// splitsString reports whether env is to make arguments of a string. sudo's -S, which takes no value, is not that.
func splitsString(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.is("-S --split-string") && w.value != "" })
}

// planEnv makes env's changes itself, and runs env only to change the folder or to print.
func planEnv(c *command, call *call) error {
	if splitsString(call.words) {
		return planSplitString(c, call)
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
	if link != "" && laterOfEnv(call) != nil {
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
