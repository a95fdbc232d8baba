package bash

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/internal/fault"
)

// Markers stand among the arguments of a guarded call, behind a prefix that is new for each script
// so that no data can pose as one. They describe the arguments that follow, up to markPlain.
const (
	markSecret  = "secret"   // each holds a value
	markPrefix  = "prefix="  // one that starts like this holds a value
	markExcept  = "except="  // but not one that is exactly this
	markFind    = "find="    // one holds this binding's value if a search finds it
	markSuspect = "suspect=" // the same, but a short value may be there by chance
	markPlain   = "plain"
	// markEnv asks for a binding in the program's environment.
	markEnv = "env="
	// markInput comes first, and has the program's stdin searched for these bindings' values.
	markInput = "input="
)

// A guard puts Run between the shell and a program. The shell calls a function, whose arguments no
// other process can see, and that sends them through a pipe.
type guard struct {
	node  *syntax.CallExpr
	first int
	// anyKind marks a name that may turn out to be a builtin or a function.
	anyKind bool
	// replaces marks a program that takes the shell's place; last, one that does unless the shell has traps to run.
	replaces, last bool
	carries, input field
	marks          map[int][]string
	env            []string
}

func (a *analysis) guard(c *call) *guard {
	if c.fixed {
		a.refuse(fault.New(named(c.args.any())+" would be an argument of exec with options", "run the program without exec's options"))
	}
	g := a.text.guards[c.node]
	if g == nil {
		g = &guard{node: c.node, first: c.first, marks: map[int][]string{}, replaces: c.replaces || a.background, last: a.at == a.text.last}
		a.text.guards[c.node] = g
	}
	g.carries = g.carries.with(c.args.any())
	// A function from a sourced file may get what is only suspect.
	g.anyKind = g.anyKind || (!c.replaces && (!c.literal() || (!c.direct && c.args.any().taint == suspect)))
	g.note(c)
	return g
}

func (g *guard) note(c *call) {
	for i, word := range c.words {
		for _, f := range word.fields {
			for _, mark := range marksOf(f, word.list) {
				if !slices.Contains(g.marks[i], mark) && (len(g.marks[i]) < maxElements || !strings.HasPrefix(mark, markExcept)) {
					g.marks[i] = append(g.marks[i], mark)
				}
			}
		}
	}
}

// marksOf describes one field. In a list, it must be told from the elements that hold no value.
func marksOf(f field, inList bool) (marks []string) {
	search := markSuspect
	switch prefix, _, _ := strings.Cut(f.text, unknown); {
	case f.known() && inList:
		return []string{markExcept + f.text}
	case f.taint == secret && !inList:
		return []string{markSecret}
	case f.taint == secret:
		if search = markFind; prefix != "" || f.altered {
			marks = append(marks, markPrefix+prefix)
		}
	}
	for _, ref := range f.refs {
		marks = append(marks, search+ref.Binding())
	}
	return marks
}

func (g *guard) deliver(n need) {
	if mark := markEnv + n.String(); !slices.Contains(g.env, mark) {
		g.env = append(g.env, mark)
	}
}

func (g *guard) finish(t *text, marker string, mayExec bool) {
	spell := func(marks []string) (words string) {
		for _, mark := range marks {
			words += quoteLine(marker+mark) + " "
		}
		return words
	}
	function := "__pentect_run "
	if g.replaces || (g.last && mayExec) {
		function = "__pentect_exec "
	}
	if g.anyKind {
		function = "__pentect_call " + function
	}
	if len(g.input.refs) > 0 {
		var names []string
		for _, ref := range g.input.refs {
			names = append(names, ref.Binding())
		}
		function += spell([]string{markInput + strings.Join(names, ",")})
	}
	words := g.node.Args[g.first:]
	t.edit(offset(g.node.Args[0].Pos()), offset(words[0].Pos()), beforeCommand, func() string { return function + spell(g.env) })
	for i, marks := range g.marks {
		if !slices.ContainsFunc(marks, func(mark string) bool { return !strings.HasPrefix(mark, markExcept) }) {
			continue
		}
		t.insert(offset(words[i].Pos()), beforeWord, spell(marks))
		if i < len(words)-1 {
			t.insert(offset(words[i].End()), afterWord, " "+marker+markPlain)
		}
	}
}
