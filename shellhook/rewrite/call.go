package rewrite

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
	"pentect/exec/argv"
	"pentect/internal/urlpart"
	"pentect/shellhook"
)

const unknown = string(argv.Unknown)

// A call is a simple command.
type call struct {
	node *syntax.CallExpr
	// first is the word that names the command, behind any command, builtin or exec.
	first int
	// written holds the words from first on, with unknown in the place of each expansion.
	written []string
	kind    kind
	// passesFunctions is set by command, builtin and exec.
	passesFunctions bool
}

type kind uint8

const (
	// program is for any other name. It may also turn out to be a function or an alias.
	program kind = iota
	builtin
	// evaluator is eval, source or trap, whose text the shell itself runs.
	evaluator
)

func (s *Script) newCall(node *syntax.CallExpr) *call {
	c := &call{node: node}
	for _, word := range node.Args {
		var text strings.Builder
		s.pieces(word.Parts, bare, func(literal string) { text.WriteString(literal) }, func(syntax.WordPart) { text.WriteString(unknown) })
		c.written = append(c.written, text.String())
	}
	replaces := false
	for len(c.written) > 1 && slices.Contains([]string{"command", "builtin", "exec"}, c.written[0]) {
		skip := 1
		if c.written[1] == "--" || (c.written[0] == "command" && c.written[1] == "-p") {
			skip++
		}
		if skip == len(c.written) || strings.HasPrefix(c.written[skip], "-") {
			break
		}
		// zsh's command passes builtins too.
		replaces = replaces || c.written[0] == "exec" || (c.written[0] == "command" && s.isZsh())
		c.passesFunctions, c.first, c.written = true, c.first+skip, c.written[skip:]
	}
	switch name := c.written[0]; {
	case strings.HasPrefix(strings.TrimLeft(s.source(node.Args[0]), `"${`), "__pentect_"):
		c.kind = builtin // text that has been rewritten before, as from trap -p
	case replaces || s.names.shadowed[name]:
	case shellhook.IsEvaluator(name), s.isZsh() && name == "emulate" && slices.Contains(c.written, "-c"):
		c.kind = evaluator
	case isBuiltin(name, s.options.Language), name == "exec" && len(c.written) == 1:
		c.kind = builtin
	case s.isZsh() && !slices.ContainsFunc(c.written, func(word string) bool { return !setsPositional(word) }):
		c.kind = builtin
	case name == "command" && len(c.written) > 1 && strings.EqualFold(c.written[1], "-v"):
		c.kind = builtin
	}
	return c
}

// isBuiltin names the builtins that start no program. A function of the same name is rewritten where it is defined.
func isBuiltin(name string, language syntax.LangVariant) bool {
	switch name {
	case ":", "[", "alias", "bg", "break", "cd", "continue", "declare", "dirs", "disown", "echo", "enable", "exit", "export", "false",
		"fc", "fg", "getopts", "hash", "history", "jobs", "kill", "let", "local", "logout", "popd", "printf", "pushd", "pwd", "read",
		"readonly", "return", "set", "shift", "suspend", "test", "times", "true", "type", "typeset", "ulimit", "umask", "unalias",
		"unset", "wait":
		return true
	case "bind", "caller", "compgen", "complete", "compopt", "help", "mapfile", "readarray", "shopt":
		return language != syntax.LangZsh
	case "autoload", "disable", "float", "functions", "integer", "print", "setopt", "unfunction", "unsetopt", "whence", "zmodload", "zparseopts",
		"bindkey", "bye", "chdir", "emulate", "getln", "private", "pushln", "rehash", "unhash", "vared", "where", "which", "zle", "zstyle":
		return language == syntax.LangZsh
	}
	return false
}

func (c *call) words() []*syntax.Word { return c.node.Args[c.first:] }

// final returns the word that names the program which runs in the end, behind env, timeout and their kin.
func (c *call) final() string {
	at, _ := argv.ProgramAt(c.written)
	return c.written[at]
}

// program names that program for a person.
func (c *call) program() string {
	return strings.ReplaceAll(shellhook.ProgramName(c.final()), unknown, "…")
}

func (c *call) isOwn() bool {
	return c.kind == program && shellhook.IsSelf(c.final())
}

func (w walker) call(node *syntax.CallExpr) {
	c := w.newCall(w.withoutModifiers(node))
	if c.kind == evaluator && len(c.node.Args) < len(node.Args) {
		c.kind = program // a modifier cannot stand before the braces of evaluate
	}
	w.noteAssignments(node)
	w.noteCall(c)
	w.noteOutput(c)
	name := c.program()
	isProgram := c.kind == program && (c.passesFunctions || !w.names.functions[c.written[0]])
	for _, assign := range node.Assigns {
		if isProgram {
			w.sending(name, shellhook.ViaEnvironment).assign(assign)
		} else {
			w.sending(name, shellhook.ViaShell).assign(assign)
		}
	}
	channel := shellhook.ViaShell
	if isProgram {
		channel = w.checkEarly(c)
		w.site.host = cmp.Or(w.site.host, urlpart.FirstHost(c.written...))
	}
	earlier := len(w.uses)
	w.sending(name, channel).arguments(c)
	w.redirects(c)
	if isProgram {
		w.checkPins(c, w.uses[earlier:])
	}
	w.checkProfile(node)
	if c.kind != builtin && w.passesStatuses {
		w.keepStatuses()
	}
	if len(w.codeWords(c)) == 0 || strings.Contains(strings.Join(c.written, ""), unknown) {
		w.handsOnText = w.handsOnText || c.kind == evaluator || (c.kind == program && shellhook.NeedsStart(c.written) && !argv.NeedsGate(c.written))
	}
	w.handsOnText = w.handsOnText || shellhook.RunsItem(c.written)
	switch c.kind {
	case program:
		w.gate(c)
	case evaluator:
		w.evaluate(c)
	case builtin:
		w.checkBuiltin(c)
	}
}

// checkPins holds what a program reads to the rule for a vendor's key, since the gate sees only its arguments.
// It also refuses a stand-in where that will not do. uses are those of the command's own words.
func (w walker) checkPins(c *call, uses []shellhook.Use) {
	var input []bindings.Ref
	if argv.ChecksDestination(c.written) {
		input = w.piped()
	}
	for _, use := range uses {
		if use.Program == c.program() && (use.Channel == shellhook.ViaStdin || use.Channel == shellhook.ViaDescriptor) {
			input = append(input, use.Ref)
		}
	}
	given := func(from int) []bindings.Ref {
		return union(w.piped(), w.valuesIn(slices.Concat(c.words()[from:], documentsOf(w.stmt))...))
	}
	err := cmp.Or(w.store.CheckDestination(c.written, input...), w.store.CheckStandIns(c.written, given, w.options.Variables))
	if err != nil {
		w.refuse(offset(c.node.Pos()), err)
		w.breaksPin = true
	}
}

func (w walker) arguments(c *call) {
	code := w.codeWords(c)
	w.readCode(c, code)
	if !w.passesOutput && w.isMessage(c) {
		w.reading = asMessage
	}
	if c.isOwn() {
		w.reading = asReference
	}
	tests := c.kind == builtin && (c.written[0] == "test" || c.written[0] == "[")
	for i, word := range c.words() {
		inner := w
		switch {
		case slices.Contains(code, word):
			inner.reading = asCode
		case tests && i > 0 && c.written[i-1] == "-v" && w.bareBinding(word):
			continue
		}
		inner.word(word)
	}
}

// isMessage reports whether a binding's name in a command's arguments is only text, as for git commit -m.
func (w walker) isMessage(c *call) bool {
	if c.kind == builtin {
		return !slices.Contains(c.written, "-v") && c.written[0] != "set"
	}
	isKnown := !strings.Contains(c.written[0], unknown) && !w.names.functions[c.written[0]]
	return c.kind == program && isKnown && !shellhook.ReadsBindings(c.written)
}

// gate puts the gate in front of a program. If the words can be expanded twice, the site checks them, and a clean
// command then runs as it was written. Otherwise the site only finds out whether the name is a function.
func (w walker) gate(c *call) {
	words := c.node.Args
	text := strings.Join(c.written, " ")
	isLiteral := !strings.Contains(text, unknown) && !shellhook.Mentions(text) && !shellhook.NeedsStart(c.written)
	w.needsGate = w.needsGate || !isLiteral
	if isLiteral && w.options.SharesStdin && w.Calls("read") && !strings.Contains(text, "/") {
		return // the line may be data
	}
	options := QuoteLine(w.startOptions(c))
	at := offset(words[0].Pos())
	if !w.isRepeatable(words[0]) {
		w.insert(at, beforeCommand, "__pentect_run "+options+" ")
		return
	}
	flags := "-"
	if w.source(words[0]) == words[0].Lit() && !strings.Contains(words[0].Lit(), `\`) && (!w.options.AliasesExpanded || w.names.shadowed[c.written[0]]) {
		flags += "a" // only an unquoted name can be an alias
	}
	setsPath := slices.ContainsFunc(c.node.Assigns, func(assign *syntax.Assign) bool { return assign.Name.Value == "PATH" })
	if !setsPath && !slices.ContainsFunc(words, func(word *syntax.Word) bool { return !w.isRepeatable(word) }) {
		flags += "w"
	} else {
		words = words[:1]
	}
	variable := w.variableFor(c)
	w.site.calls = append(w.site.calls, func() string {
		check := strings.Join([]string{"__pentect_check", variable, options, flags, QuoteLine(w.renderWords(words))}, " ")
		if slices.ContainsFunc(words, readsPositionals) {
			check += ` ${1+"$@"}`
		}
		return check
	})
	w.insert(at, beforeCommand, w.elementsOf(variable)+" ")
}

// elementsOf expands an array that may be empty, which older versions of bash take for unset.
func (t *text) elementsOf(array string) string {
	if t.isZsh() {
		return `"${` + array + `[@]}"`
	}
	return "${" + array + `[@]+"${` + array + `[@]}"}`
}

// variableFor names the array through which a site tells a command how to start. The names differ within a site, and
// nearly always from those of a trap that could run in between. There are few, since eval may bring text without end.
func (w walker) variableFor(c *call) string {
	const slots = 997
	name := fmt.Sprint("__pentect_", crc32.ChecksumIEEE([]byte(w.src[offset(c.node.Pos()):min(len(w.src), offset(c.node.Pos())+80)]))%slots)
	if len(w.site.calls) > 0 {
		name += fmt.Sprint("_", len(w.site.calls))
	}
	return name
}

// startOptions says whether the program may take the shell's place, and which values its words are known to have.
// The gate needs the latter for a secret that is too short or too common to be found by itself.
func (w walker) startOptions(c *call) string {
	how := "fork"
	switch {
	case w.isZsh() && strings.Contains(w.source(c.node), "=("): // the shell stays to remove the file
	case w.inBackground:
		how = "exec"
	case w.options.ExecsLast && w.stmt == lastCommand(w.file.Stmts):
		how = "last"
	}
	var used []string
	if !c.isOwn() {
		for _, word := range c.node.Args {
			for _, ref := range w.names.heldIn(w.text, word) {
				used = append(used, ref.Binding())
			}
		}
	}
	return how + ":" + strings.Join(used, ",")
}

// lastCommand returns the statement with which a list ends, unless the shell must stay to negate its status.
func lastCommand(stmts []*syntax.Stmt) *syntax.Stmt {
	last := stmts[len(stmts)-1]
	if list, ok := last.Cmd.(*syntax.BinaryCmd); ok && !isPipe(list) {
		last = list.Y
	}
	if last.Negated {
		return nil
	}
	return last
}

// checkEarly refuses the plain case before anything runs: a whole secret in the arguments of a program that has no other
// way to take it. It returns the channel that the arguments' values take.
func (w walker) checkEarly(c *call) (channel string) {
	code := w.codeWords(c)
	args := make([]argv.Arg, len(c.written))
	found := false
	for i, word := range c.words() {
		args[i].Text = c.written[i]
		staysReference := slices.Contains(code, word) || (c.isOwn() && w.isDirect(word))
		if ref, whole := w.wholeReference(word); whole && !staysReference {
			args[i] = argv.Arg{Text: withoutHandles(c.written[i]), Label: ref.Label()}
			found = true
		}
	}
	mayBeFunction := !c.passesFunctions && (w.options.Defines == nil || w.options.Defines(c.written[0]) || w.Calls("alias"))
	at := offset(c.node.Pos())
	if err := shellhook.CheckReach(c.written, w.store); err != nil && !c.isOwn() && !mayBeFunction {
		w.refuse(at, err)
	}
	for _, ref := range argv.NamedBindings(c.written) {
		if w.store.Holds(ref) {
			w.use(ref, destination{c.program(), shellhook.ViaEnvironment})
		}
	}
	isComputed := strings.Contains(c.written[0], unknown) && args[0].Label == ""
	if !found || isComputed {
		return shellhook.ViaArgument
	}
	channel, err := argv.Check(args)
	if err != nil && !mayBeFunction {
		w.refuse(at, err)
	}
	return channel
}

// isDirect reports whether a word has no variable but bindings.
func (w walker) isDirect(word *syntax.Word) bool {
	for node := range syntax.Preorder(word) {
		if p, ok := node.(*syntax.ParamExp); ok && p.Param != nil && !strings.HasPrefix(p.Param.Value, bindings.Prefix) {
			return false
		}
	}
	return true
}

func withoutHandles(word string) string {
	for h := range bindings.FindHandles([]byte(word)) {
		word = strings.ReplaceAll(word, h.Handle.String(), unknown)
	}
	return word
}
