package runner

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pentect/shellhook"
	"pentect/shellhook/taskfile"
)

// A trace follows placeholders through a makefile. One may stand in a recipe, and in a variable's value, which makes that
// variable hold one too. Anywhere else make itself would work on it:
//
//	COPY = $(PENTECT_STAGE)    COPY holds a placeholder
//	all: ; deploy $(COPY)      the shell gets the value
//	all: $(COPY).mk            a misuse
type trace struct {
	// holders are the variables that hold a placeholder. A star stands for a computed part of a name.
	holders []string
	// isSecret is set if the values count as one word that is not empty. A handle in the text is then a placeholder too.
	isSecret bool
	place    shellhook.Place
	// written is the makefile and make's arguments.
	written string
	// definitions are the texts that $(eval …) may read, and evaluated the names of those that it has in this round.
	definitions []taskfile.Assignment
	evaluated   map[string]bool
	// macro is the variable whose value is being read. Its arguments are the holders NAME,1 and so on.
	macro string
	// recipeStart starts a recipe's line.
	recipeStart string
	// misuse names the first place at which make would work on a placeholder.
	misuse string
}

const inShell = "$(shell …)"

// follow returns the first misuse in a makefile, or "".
func (t trace) follow(text string, args []string) string {
	t.written = text + " " + strings.Join(args, " ")
	t.holders, t.definitions, t.recipeStart = slices.Clone(t.holders), taskfile.Assignments(text), "\t"
	for known := -1; known < len(t.holders) && t.misuse == ""; {
		known, t.evaluated = len(t.holders), map[string]bool{}
		t.read(text)
	}
	return t.misuse
}

func (t *trace) forbid(holds bool, where string) {
	if holds {
		t.misuse = cmp.Or(t.misuse, where)
	}
}

func (t *trace) read(text string) {
	inRule, defined := false, ""
	for line := range strings.Lines(strings.NewReplacer("\\\n", " ", `\#`, "").Replace(text)) {
		code := strings.TrimSpace(line[:strings.IndexByte(outline(line)+"#", '#')])
		words := slices.DeleteFunc(strings.Fields(code), func(word string) bool { return word == "else" || word == "override" || word == "export" })
		switch {
		case defined != "" && code == "endef":
			defined = ""
		case defined != "":
			t.define(defined, line)
		case inRule && strings.HasPrefix(line, t.recipeStart):
			t.holds(line)
		case len(words) == 0, words[0] == "endif":
		case words[0] == "define" && len(words) > 1:
			defined = strings.TrimRight(words[1], ":+?=")
		case words[0] == "ifdef", words[0] == "ifndef":
			t.forbid(t.isHolder(strings.Join(words[1:], " ")) && !t.isSecret, "a condition")
		case strings.HasPrefix(words[0], "ifeq"), strings.HasPrefix(words[0], "ifneq"):
			withNothing := regexp.MustCompile(`\( *,|, *\)$|""|''`).MatchString(outline(code))
			t.forbid(t.holds(code) && (!withNothing || !t.isSecret), "a comparison")
		case strings.TrimLeft(words[0], "-s") == "include":
			t.forbid(t.holds(code), "an include")
		default:
			inRule = t.statement(code)
		}
	}
}

// statement reads an assignment or a rule, and reports whether a recipe may follow.
func (t *trace) statement(code string) bool {
	at := strings.IndexAny(outline(code)+";", "=;")
	head, rest := code[:at], code[min(at+1, len(code)):]
	// With .SECONDEXPANSION, make also expands $$(NAME) here.
	t.forbid(t.holds(strings.ReplaceAll(head, "$$", "$")), "a target, a prerequisite or a name")
	if !strings.HasPrefix(code[at:], "=") {
		t.holds(rest)
		return strings.Contains(outline(head), ":")
	}
	left := strings.TrimRight(head, ":+?! \t")
	name := left[strings.LastIndexAny(outline(left), ": \t")+1:]
	switch {
	case strings.HasSuffix(head, "!"):
		t.call("shell", rest)
	case name == ".RECIPEPREFIX":
		t.recipeStart = cmp.Or(strings.TrimSpace(rest), "\t")[:1]
	default:
		t.define(name, rest)
	}
	return false
}

// define is assign for a variable that $(call …) may give arguments.
func (t *trace) define(name, value string) {
	t.inMacro(name, func() { t.assign(name, value) })
}

// inMacro reads a variable's value. One that $(eval …) defines keeps the arguments of the macro around it.
func (t *trace) inMacro(name string, read func()) {
	outer := t.macro
	t.shareArguments(name)
	t.macro = patternOf(name)
	read()
	t.macro = outer
}

// shareArguments gives a variable the arguments of the macro that expands it.
func (t *trace) shareArguments(name string) {
	for _, holder := range t.holders {
		macro, number, isArgument := strings.Cut(holder, ",")
		if shared := patternOf(name) + "," + number; isArgument && macro == t.macro && !slices.Contains(t.holders, shared) {
			t.holders = append(t.holders, shared)
		}
	}
}

func (t *trace) assign(name, value string) {
	if t.holds(value) && name != "" && !slices.Contains(t.holders, patternOf(name)) {
		t.holders = append(t.holders, patternOf(name))
		t.forbid(name[0] == '.' || slices.Contains(strings.Fields("SHELL VPATH GPATH MAKEFLAGS"), name), name)
	}
}

func (t *trace) isHolder(name string) bool {
	t.forbid(t.holds(name), "a variable's name")
	pattern := patternOf(name)
	if _, err := strconv.Atoi(name); err == nil {
		pattern = t.macro + "," + name
	}
	return slices.ContainsFunc(t.holders, func(holder string) bool {
		if pattern == "*" { // as in $($*), which needs the name to be written somewhere as plain text
			return regexp.MustCompile(`[^\w({$\n]`+regexp.QuoteMeta(holder)+`\b`).MatchString(t.written) && !strings.Contains(holder, ",")
		}
		names, _ := path.Match(pattern, holder) // a malformed pattern names nothing
		isNamed, _ := path.Match(holder, pattern)
		return names || isNamed
	})
}

// holds reports whether text expands to something with a placeholder in it.
func (t *trace) holds(text string) bool {
	shape := outline(text)
	holds := t.isSecret && slices.ContainsFunc(shellhook.ReferencesIn(shape), isHandle)
	for at := range len(shape) {
		if shape[at] == opens {
			inside := text[at+1 : len(shape)-len(strings.TrimLeft(shape[at+1:], string(within)))]
			if len(inside) > 1 {
				inside = inside[1 : len(inside)-1] // without its brackets
			}
			holds = t.expansion(inside) || holds
		}
	}
	return holds
}

// expansion is holds for what stands between $( and ).
func (t *trace) expansion(text string) bool {
	at := strings.IndexAny(outline(text), ": \t")
	switch {
	case at < 0:
		t.shareArguments(text)
		return t.isHolder(text)
	case text[at] == ':':
		t.forbid(t.isHolder(text[:at]) || t.holds(text[at:]), "$("+text[:at]+":…)")
		return false
	}
	return t.call(text[:at], strings.TrimSpace(text[at:]))
}

func (t *trace) call(function, text string) bool {
	first, rest := cutArgument(text)
	where := "$(" + function + " …)"
	switch function {
	case "strip":
		return t.holds(text)
	case "value":
		return t.isHolder(text)
	case "call":
		for i := 1; rest != ""; i++ {
			var argument string
			argument, rest = cutArgument(rest)
			t.assign(strings.TrimSpace(first)+","+strconv.Itoa(i), argument)
		}
		return t.isHolder(strings.TrimSpace(first))
	case "eval":
		t.eval(text)
	case "if":
		t.forbid(t.holds(first) && !t.isSecret, where)
		return t.holds(rest)
	case "foreach":
		list, body := cutArgument(rest)
		t.forbid(t.holds(list) && !t.isSecret, where)
		t.assign(strings.TrimSpace(first), list)
		return t.holds(body)
	case "addprefix", "addsuffix", "and", "firstword", "or":
		holds := t.holds(text)
		t.forbid(holds && !t.isSecret, where)
		return holds
	case "shell":
		t.forbid(t.holds(text) || t.shellRefers(text), inShell)
	default:
		t.forbid(t.holds(text), where)
	}
	return false
}

// eval reads text as a part of the makefile. For $(eval $(call NAME,…)) and $(eval $(NAME)), that part is NAME's value.
func (t *trace) eval(text string) {
	name := regexp.MustCompile(`^\$[({](?:call +)?([\w.-]+)[,)}]`).FindStringSubmatch(text)
	if name == nil || strings.ContainsAny(outline(text), ":=") {
		t.read(strings.ReplaceAll(text, "$$", "$"))
		return
	}
	t.holds(text)
	if t.evaluated[name[1]] {
		return
	}
	t.evaluated[name[1]] = true
	for _, definition := range t.definitions {
		if definition.Name == name[1] {
			t.inMacro(name[1], func() { t.read(strings.ReplaceAll(definition.Value, "$$", "$")) })
		}
	}
}

// shellRefers reports whether the text of $(shell …) would expand a binding or a holder, or start a script that has a reference.
func (t *trace) shellRefers(text string) bool {
	for _, match := range regexp.MustCompile(`\$\$\{?(\w+)`).FindAllStringSubmatch(text, -1) {
		if t.isSecret && shellhook.Mentions(match[1]) || slices.Contains(t.holders, match[1]) {
			return true
		}
	}
	return t.isSecret && shellhook.ScriptsRefer(text, t.place)
}

func isHandle(mention shellhook.Mention) bool { return !mention.Expanded }

// In an outline, each expansion is opens followed by within, so that a search finds only what stands outside of them.
const opens, within = '\x01', '\x02'

// outline returns a text of the same length in which the expansions are blotted out.
func outline(text string) string {
	shape := []byte(text)
	for at := 0; at < len(text)-1; at++ {
		if text[at] != '$' {
			continue
		}
		end := closing(text, at+1)
		if text[end] != '$' {
			copy(shape[at:], string(opens)+strings.Repeat(string(within), end-at))
		}
		at = end
	}
	return string(shape)
}

// closing returns where the bracket at start is closed. It returns start if there is no such pair.
func closing(text string, start int) int {
	kind, depth := strings.IndexByte("({", text[start]), 0
	for at := start; kind >= 0 && at < len(text); at++ {
		switch text[at] {
		case text[start]:
			depth++
		case ")}"[kind]:
			depth--
		}
		if depth == 0 {
			return at
		}
	}
	return start
}

func cutArgument(text string) (first, rest string) {
	at := strings.IndexByte(outline(text)+",", ',')
	return text[:at], text[min(at+1, len(text)):]
}

// patternOf returns URL_* for URL_$(STAGE). The names of $* and $? are no patterns.
func patternOf(name string) string {
	return strings.NewReplacer(string(opens), "*", string(within), "", "*", `\*`, "?", `\?`).Replace(outline(name))
}
