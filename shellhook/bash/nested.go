package bash

import (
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

const holePrefix, holeSuffix = "__pentect_hole", "_"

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
	inner, err := parse(source, a.text.line(start))
	if err != nil {
		if mentions(source) && a.err == nil {
			a.err = err
		}
		return nil, guess
	}
	a.adopt(inner)
	a.text.account(start, end)
	c = &code{text: inner, outer: a.text, holes: t.holes}
	a.text.nested[start] = c
	return c, guess
}

// codeIn is code for a list of words, which it replaces if the code is edited.
func (a *analysis) codeIn(words []*syntax.Word, runner string) (c *code, guess string) {
	start, end := offset(words[0].Pos()), offset(words[len(words)-1].End())
	if c, guess = a.code(a.templateOf(words), start, end, runner); c == nil {
		return nil, guess
	}
	t := a.text
	// An edit of an expansion in the words ranks lower, and so is hidden by this one.
	t.edit(start, end, wholeCode, func() string {
		if !c.text.edited() && (c.prelude != nil || !strings.Contains(c.text.src, "BASH_SOURCE")) {
			return t.renderInside(start, end)
		}
		quoter := quoteLine
		if strings.Contains(t.src[start:end], "\n") {
			quoter = quote
		}
		return c.word(quoter)
	})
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
		}
		return true
	}
	return false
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

// nestedShell follows bash -c or sh -c. The new shell loads its own values, so the call gets none.
func (a *analysis) nestedShell(c *call, shell invocation) {
	words := c.node.Args[c.first:]
	source := a.templateOf(words[shell.operand : shell.operand+1]).source.String()
	if runner := c.written[behindWrappers(c.written)]; runsElsewhere(c.written[:shell.at]) {
		a.refuseAsCode(a.word(words[shell.operand], context{}), runner)
		if err := unreachable(source, c.written, a.stored); err != nil {
			a.refuse(err)
		}
		return
	}
	inner, guess := a.codeIn(words[shell.operand:shell.operand+1], c.written[shell.at])
	if inner == nil {
		return
	}
	inner.text.last = lastCommand(inner.text.file.Stmts)
	a.inShell(inner, words[shell.at], func() {
		if len(inner.holes) > 0 {
			if err := unreachable(guess, nil, a.stored); err != nil && !mentions(source) {
				a.refuse(err)
			}
			a.rehearse(guess)
		}
	})
	if shell.operand == len(words)-1 && shell.at == behindWrappers(c.written) && !isBash(c.written[shell.at]) {
		end := offset(words[shell.operand].End())
		a.text.edit(end, end, shellName, func() string { return onlyIf(inner.text.edited(), " "+quote(c.written[shell.at])) })
	}
}

func onlyIf(condition bool, s string) string {
	if condition {
		return s
	}
	return ""
}

// inShell follows code in the new shell that program names, and has bash stand in for sh if the code is edited.
func (a *analysis) inShell(inner *code, program *syntax.Word, more func()) {
	inner.prelude = func() string { return onlyIf(inner.text.edited(), a.runtime.prelude("")) }
	a.runtime.nested++
	a.subshell(func() {
		a.setLocal(positionals, value{anything()}.unkeyed())
		a.enter(inner.text)
		more()
	})
	a.runtime.nested--
	t := a.text
	if name, _ := t.static(program); !isBash(name) {
		start, end := span(program)
		t.edit(start, end, cosmetic, func() string {
			if !inner.text.edited() {
				return t.src[start:end]
			}
			return strings.Join(bashFor(name), " ")
		})
	}
}

// shellOnStdin returns the word that names the shell, if the redirect gives one its script.
func (a *analysis) shellOnStdin(s *syntax.Stmt, r *syntax.Redirect) (*syntax.Word, bool) {
	node, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || len(node.Args) == 0 || (r.N != nil && r.N.Value != "0") {
		return nil, false
	}
	c := a.newCall(node)
	shell, ok := findShell(c.written)
	if !ok || shell.mode != fromStdin || shell.at != behindWrappers(c.written) || runsElsewhere(c.written[:shell.at]) {
		return nil, false
	}
	return node.Args[c.first+shell.at], true
}

func (a *analysis) scriptOnStdin(s *syntax.Stmt, program *syntax.Word, doc *heredoc) *code {
	t, start, end := new(template), doc.start, doc.end
	if doc.redirect.Op == syntax.WordHdoc {
		t = a.templateOf([]*syntax.Word{doc.redirect.Word})
		t.literal("\n")
		start, end = span(doc.redirect.Word)
	} else {
		doc.each(func(start, end int) { t.literal(doc.bytes(a.text, start, end)) }, func(part syntax.WordPart) { t.hole(part, document) })
	}
	inner, _ := a.code(t, start, end, a.text.source(program))
	if inner != nil {
		a.withAssignments(s.Cmd.(*syntax.CallExpr).Assigns, func() { a.inShell(inner, program, func() {}) })
	}
	return inner
}

// lastCommand returns the simple command with which a list ends, if any.
func lastCommand(stmts []*syntax.Stmt) *syntax.Stmt {
	if len(stmts) == 0 {
		return nil
	}
	last := stmts[len(stmts)-1]
	if list, ok := last.Cmd.(*syntax.BinaryCmd); ok && (list.Op == syntax.AndStmt || list.Op == syntax.OrStmt) {
		last = list.Y
	}
	if last.Negated {
		return nil
	}
	return last
}
