package runner

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"pentect/internal/fault"
	"pentect/shellhook"
	"pentect/shellhook/taskfile"
)

// expandedNames returns the variables that make expands in text.
func expandedNames(text string) []string {
	names := map[string]bool{}
	for _, match := range regexp.MustCompile(`\$\$|\$[({](?:value +)?([\w.-]+)[:)}]`).FindAllStringSubmatch(text, -1) {
		names[match[1]] = true
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names))
}

// checkMakefile refuses what would work on a handle in the place of its value. hidden are the variables that hold one.
func checkMakefile(text string, hidden []string, place shellhook.Place) error {
	const inRecipe = `do that in a recipe, where the shell has the value:  "$$PENTECT_NAME"`
	match := regexp.MustCompile(`(?:^|[^$])\$(PENTECT_\w+)`).FindStringSubmatch(text)
	if match != nil && shellhook.Mentions(match[1]) {
		return fault.New("make reads $"+match[1]+" as $(P) and then text", "write $("+match[1]+") or $$"+match[1])
	}
	const targetFlags, otherShell = `^[^\t\n=]+:[^\n=]*\.SHELLFLAGS`, `^[^\t\n=]*\bSHELL *:*=.*\b(python|perl|ruby|node|fish|pwsh)`
	if regexp.MustCompile(`(?m)` + targetFlags + `|` + otherShell).MatchString(text) {
		return fault.New("references do not work with .SHELLFLAGS for a single target, or with a SHELL that is unlike sh",
			"set .SHELLFLAGS for the whole makefile, and start other interpreters from a recipe")
	}
	holdsHandle := func(part string) bool {
		isHidden := func(name string) bool { return slices.Contains(hidden, name) }
		return slices.ContainsFunc(expandedNames(part), isHidden) || slices.ContainsFunc(shellhook.ReferencesIn(part), isHandle)
	}
	assignments, calls := taskfile.Assignments(text), functionCalls(text)
	for _, call := range calls {
		for i := 1; call.name == "call" && i <= strings.Count(call.text, ","); i++ {
			assignments = append(assignments, taskfile.Assignment{Name: fmt.Sprint(i), Value: call.text})
		}
	}
	for known := -1; known < len(hidden); {
		known = len(hidden)
		for _, a := range assignments {
			if len(hidden) > 0 && !slices.Contains(hidden, a.Name) && holdsHandle(a.Value) {
				hidden = append(hidden, a.Name)
			}
		}
	}
	const passText = "addprefix addsuffix and call error eval firstword foreach if info or origin strip value warning"
	for _, call := range calls {
		switch {
		case call.name == "shell" && (holdsHandle(call.text) || shellRefers(call.text, hidden, place)):
			return fault.New("the makefile uses a secret in $(shell …), whose output make would put in a shell's arguments", inRecipe)
		case !slices.Contains(strings.Fields(passText), call.name) && holdsHandle(call.text):
			return fault.New("make would work on a handle, and not on its value, in "+call.form, inRecipe)
		}
	}
	return nil
}

func isHandle(mention shellhook.Mention) bool { return !mention.Expanded }

// shellRefers reports whether the text of $(shell …) would expand a binding or a hidden variable,
// or start a script that has a reference.
func shellRefers(text string, hidden []string, place shellhook.Place) bool {
	for _, match := range regexp.MustCompile(`\$\$\{?(\w+)`).FindAllStringSubmatch(text, -1) {
		if shellhook.Mentions(match[1]) || slices.Contains(hidden, match[1]) {
			return true
		}
	}
	return shellhook.ScriptsRefer(text, place)
}

// A functionCall is a place where make itself works on text. form names it for a person.
type functionCall struct{ name, form, text string }

// functionCalls returns the calls in a makefile, with the other spellings: NAME != COMMAND, $(NAME:a=b), include,
// and ifeq against some text.
func functionCalls(text string) (calls []functionCall) {
	for _, at := range regexp.MustCompile(`\$\$|\$[({]([a-z-]+)[ \t]`).FindAllStringSubmatchIndex(text, -1) {
		if at[2] >= 0 {
			name := text[at[2]:at[3]]
			calls = append(calls, functionCall{name, "$(" + name + " …)", untilClosed(text[at[1]:], text[at[0]+1])})
		}
	}
	for _, match := range regexp.MustCompile(`(?m)^ *[\w. -]+!=(.*)`).FindAllStringSubmatch(text, -1) {
		calls = append(calls, functionCall{"shell", "!=", match[1]})
	}
	for _, match := range regexp.MustCompile(`\$\$|\$[({][\w.-]+:`).FindAllString(text, -1) {
		calls = append(calls, functionCall{"subst", match + "…)", match})
	}
	for _, line := range regexp.MustCompile(`(?m)^ *[-s]?include\b.*`).FindAllString(text, -1) {
		calls = append(calls, functionCall{"include", "an include", line})
	}
	withNothing := regexp.MustCompile(`\( *,|, *\) *$|""|''`)
	for _, line := range regexp.MustCompile(`(?m)^ *(else +)?ifn?eq\b.*`).FindAllString(text, -1) {
		if !withNothing.MatchString(line) {
			calls = append(calls, functionCall{"ifeq", "a comparison", line})
		}
	}
	return calls
}

// untilClosed returns text up to the bracket that closes one which was opened before it.
func untilClosed(text string, opening byte) string {
	closing := map[byte]byte{'(': ')', '{': '}'}[opening]
	depth := 1
	for i := range len(text) {
		switch text[i] {
		case opening:
			depth++
		case closing:
			depth--
		}
		if depth == 0 {
			return text[:i]
		}
	}
	return text
}
