package bash

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/internal/fault"
)

// Code is shell text inside a word of other shell text: for eval, trap or another shell.
type code struct {
	text, outer *text
	// Each expansion that the outer shell makes in the word has a stand-in in text.
	holes []hole
	// prelude is set when a new shell runs the code.
	prelude func() string
}

type hole struct {
	part    syntax.WordPart
	quoting quoting
}

// A template collects code from the pieces of words.
type template struct {
	source strings.Builder
	holes  []hole
}

// maxNesting bounds the quoting of rewritten code, which multiplies at each level.
const maxNesting = 6

const holePrefix, holeSuffix = "__pentect_hole", "_"

// withoutHoles returns text as a person is shown it.
func withoutHoles(text, standIn string) string {
	if !strings.Contains(text, holePrefix) {
		return text
	}
	return regexp.MustCompile("%"+holePrefix+`\d+`+holeSuffix).ReplaceAllString(text, standIn)
}

func (t *template) literal(s string) { t.source.WriteString(s) }

func (t *template) hole(part syntax.WordPart, q quoting) {
	t.source.WriteString("%" + holePrefix + strconv.Itoa(len(t.holes)) + holeSuffix)
	t.holes = append(t.holes, hole{part, q})
}

func (a *analysis) templateOf(words []*syntax.Word) *template {
	t := new(template)
	for i, w := range words {
		if i > 0 {
			t.literal(" ")
		}
		a.text.pieces(w.Parts, bare, t.literal, t.hole)
	}
	return t
}

// word returns the rewritten code as one word of the outer text.
func (c *code) word(quote func(string) string) string {
	rest := c.text.render()
	if c.prelude != nil {
		rest = joined(c.prelude(), rest, c.text)
	}
	var word strings.Builder
	for {
		before, after, _ := strings.Cut(rest, "%"+holePrefix)
		number, after, _ := strings.Cut(after, holeSuffix)
		n, err := strconv.Atoi(number)
		if err != nil || n >= len(c.holes) {
			return word.String() + quote(rest)
		}
		word.WriteString(quote(before) + `"` + c.outer.renderNode(c.holes[n].part) + `"`)
		rest = after
	}
}

// code returns the code that [start, end) of the current text holds, or nil if it cannot be followed.
// guess is the code with the likeliest text of each expansion.
func (a *analysis) code(t *template, start, end int, runner string) (c *code, guess string) {
	source := t.source.String()
	var guesses []string
	for i, h := range t.holes {
		f := a.word(&syntax.Word{Parts: []syntax.WordPart{h.part}}, context{quoting: h.quoting})
		a.refuseAsCode(f, runner)
		guesses = append(guesses, "%"+holePrefix+strconv.Itoa(i)+holeSuffix, strings.ReplaceAll(f.text, unknown, "_"))
	}
	guess = strings.NewReplacer(guesses...).Replace(source)
	if c = a.text.nested[start]; c != nil {
		return c, guess
	}
	if a.text.depth == maxNesting {
		a.refuse(fault.New("shell code is nested past the limit of "+strconv.Itoa(maxNesting)+" levels", "move the inner code into a function"))
		return nil, guess
	}
	inner, err := parse(source, a.text.line(start))
	if err != nil {
		if mentions(source) && a.err == nil {
			a.err = err
		}
		return nil, guess
	}
	inner.depth = a.text.depth + 1
	a.adopt(inner)
	a.text.account(start, end)
	c = &code{text: inner, outer: a.text, holes: t.holes}
	a.text.nested[start] = c
	return c, guess
}

// codeIn is code for a list of words. If it is edited, it replaces the first and the others go. A redirect between them stays.
func (a *analysis) codeIn(words []*syntax.Word, runner string) (c *code, guess string) {
	start, end := span(words[0])
	if c, guess = a.code(a.templateOf(words), start, end, runner); c == nil {
		return nil, guess
	}
	t, quoter := a.text, quoteLine
	if slices.ContainsFunc(words, func(w *syntax.Word) bool { return strings.Contains(t.source(w), "\n") }) {
		quoter = quote
	}
	for i, w := range words {
		start, end := span(w)
		t.account(start, end)
		// An edit of an expansion in the word ranks lower, and so is hidden by this one.
		t.edit(start, end, wholeCode, func() string {
			switch {
			case !c.text.edited():
				return t.renderInside(start, end)
			case i == 0:
				return c.word(quoter)
			}
			return ""
		})
	}
	return c, guess
}

// runsText follows eval and trap, whose code runs in the same shell.
func (a *analysis) runsText(c *call) bool {
	name, words := c.written[0], c.node.Args[c.first+1:]
	if len(words) > 0 && c.written[1] == "--" {
		words = words[1:]
	}
	switch {
	case c.replaces || len(words) == 0:
		return false
	case name == "eval":
		a.withAssignments(c.node.Assigns, func() { a.eval(words) })
		return true
	case name == "trap" && len(words) > 1 && !strings.HasPrefix(words[0].Lit(), "-"):
		a.refuseAsCode(a.words(words[1:]).any(), name)
		inner, _ := a.codeIn(words[:1], name)
		if inner == nil || len(inner.holes) > 0 {
			a.unseen()
		}
		if inner != nil && !slices.Contains(a.traps, inner) {
			a.traps = append(a.traps, inner)
		}
		if inner != nil {
			a.maybe(func() { a.enter(inner.text) })
			a.exitTrap(inner, words)
		}
		return true
	}
	return false
}

// exitTrap has an EXIT trap see 125 after a failure in a subshell, if anything could look at that.
func (a *analysis) exitTrap(code *code, words []*syntax.Word) {
	onExit := slices.ContainsFunc(words[1:], func(w *syntax.Word) bool { return strings.EqualFold(w.Lit(), "EXIT") || w.Lit() == "0" })
	if !onExit || a.runtime.nested > 0 || len(code.text.file.Stmts) == 0 || code.text.src == "-" {
		return
	}
	t := a.text
	t.edit(offset(words[0].Pos()), offset(words[0].Pos()), beforeTrap, func() string {
		return onlyIf(a.readsStatus(code), quote(`{ __pentect_exiting "$_" && : "$_"; } 2>/dev/null; `))
	})
	if rt := a.runtime; rt.Dirs.Run != "" {
		rt.Failed = filepath.ToSlash(filepath.Join(rt.Dirs.Run, notePrefix+strings.Trim(rt.Marker, "%:")))
	}
}

// readsStatus reports whether a trap, or the function that it starts with, mentions $?.
func (a *analysis) readsStatus(trap *code) bool {
	source := trap.text.src
	if f := a.functions[strings.Fields(source + " :")[0]]; f != nil {
		for _, b := range f.bodies {
			source += b.text.source(b.decl)
		}
	}
	return strings.Contains(source, "$?") || strings.Contains(source, "${?")
}

func (a *analysis) eval(words []*syntax.Word) {
	inner, guess := a.codeIn(words, "eval")
	if inner != nil {
		a.enter(inner.text)
	}
	if inner == nil || len(inner.holes) > 0 {
		a.unseen()
		a.rehearse(guess)
	}
}

// rehearse follows code that cannot be rewritten, to refuse it if it needs that for a value in a variable.
func (a *analysis) rehearse(guess string) {
	const maxDepth = 4
	if a.everything.taint != secret || a.rehearsals == maxDepth {
		return
	}
	t, err := parse(guess, a.text.line(offset(a.at.Pos())))
	if err != nil {
		return
	}
	a.rehearsals++
	a.maybe(func() { a.enter(t) })
	a.rehearsals--
	if mentions(guess) {
		return // the real code was rewritten, or its binding aborts
	}
	for _, g := range t.guards {
		if g.carries.taint == secret {
			a.refuse(fault.New(named(g.carries)+" would be an argument in code that is put together for eval", "write the command out, or use a function"))
		}
	}
}
