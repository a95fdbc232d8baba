package bash

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A context is what surrounds a part of a word.
type context struct {
	quoting quoting
	// lazy is set where bash may never get to the part, as in ${A:-…}.
	lazy    bool
	integer bool
	// splits is set in ${A:+…}, where literal text is split too.
	splits bool
	// verbatim is set for pentect's own arguments, where a reference stays one.
	verbatim bool
}

func (c context) in(q quoting) context {
	c.quoting = q
	return c
}

// An expansion collects the fields of one word.
type expansion struct {
	done    value
	current field
	text    strings.Builder
	started bool
	// list is set once "$@" or an array has given several fields.
	list bool
	// whole is set where bash does not split, as in an assignment.
	whole bool
}

func (e *expansion) add(f field) {
	e.text.WriteString(f.text)
	e.current = e.current.with(f)
	e.current.many = e.current.many || f.many
	e.started = true
}

func (e *expansion) cut() {
	if e.started {
		e.current.text = e.text.String()
		e.done = append(e.done, e.current)
	}
	e.current, e.started = field{}, false
	e.text.Reset()
}

// addExpanded adds the result of an expansion, which bash splits at blanks unless it is quoted.
func (e *expansion) addExpanded(v value, c context) {
	e.list = e.list || len(v) > 1 || (len(v) == 1 && v[0].many)
	for i, f := range v {
		if i > 0 {
			e.cut()
		}
		if e.whole || c.quoting != bare {
			e.add(f)
			continue
		}
		for j, piece := range strings.Split(strings.ReplaceAll(strings.ReplaceAll(f.text, "\t", " "), "\n", " "), " ") {
			if j > 0 {
				e.cut()
			}
			if piece == "" {
				continue
			}
			if strings.Contains(piece, unknown) {
				e.add(field{text: piece, many: true, altered: f.taint != clean}.with(f))
			} else {
				e.add(field{text: piece, many: f.many}.with(f))
			}
		}
	}
}

// word follows a word that stays one string.
func (a *analysis) word(w *syntax.Word, c context) field {
	if w == nil {
		return field{}
	}
	e := expansion{whole: true}
	a.parts(&e, w.Parts, c)
	e.cut()
	return e.done.joined(" ")
}

// fields follows a word that may become any number of arguments.
func (a *analysis) fields(w *syntax.Word, c context) (fields value, list bool) {
	var e expansion
	a.parts(&e, w.Parts, c)
	e.cut()
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok && lit.Value != "[" && strings.ContainsAny(lit.Value, "*?[{") {
			e.done = e.done.unkeyed()
		}
	}
	return e.done, e.list
}

func (a *analysis) words(words []*syntax.Word) (all value) {
	for _, w := range words {
		fields, _ := a.fields(w, context{})
		all = append(all, fields...)
	}
	return all
}

func (a *analysis) parts(e *expansion, parts []syntax.WordPart, c context) {
	for _, part := range parts {
		start, end := span(part)
		switch part := part.(type) {
		case *syntax.Lit:
			if f := a.literal(start, end, c); c.splits {
				e.addExpanded(value{f}, c)
			} else {
				e.add(f)
			}
		case *syntax.SglQuoted:
			start, end, q := singleQuotedSpan(part)
			if c.quoting != bare {
				if q == singleQuoted {
					q = c.quoting // "${a:-'…'}" keeps its apostrophes, and expands what is between them
				}
				if held := a.unparsed(a.text.src[start:end], "apostrophes that do not quote"); held.taint != clean {
					e.add(held.derived(secret))
				}
			}
			e.add(a.literal(start, end, c.in(q)))
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				e.add(field{})
			}
			a.parts(e, part.Parts, c.in(doubleQuoted))
		case *syntax.ParamExp:
			if c.quoting == bare {
				a.processInOperand(part)
			}
			if part.Exp != nil && (part.Exp.Op == syntax.AlternateUnset || part.Exp.Op == syntax.AlternateUnsetOrNull) {
				a.alternative(e, part, c)
			} else {
				e.addExpanded(a.parameter(part, c), c)
			}
		case *syntax.CmdSubst:
			e.addExpanded(value{a.substitution(part)}, c)
		case *syntax.ArithmExp:
			e.add(a.arithmetic(part.X, context{lazy: c.lazy}))
		case *syntax.ProcSubst:
			e.add(a.processSubstitution(part))
		case *syntax.ExtGlob:
			pattern := a.unparsed(a.text.src[start:end], "an extended glob").derived(secret)
			pattern.many = true
			e.add(pattern)
		}
	}
}

func singleQuotedSpan(part *syntax.SglQuoted) (start, end int, q quoting) {
	if part.Dollar {
		return offset(part.Left) + len("$'"), offset(part.Right), ansiQuoted
	}
	return offset(part.Left) + len("'"), offset(part.Right), singleQuoted
}

// substitution follows $(…). Its text is kept where it names a binding, since it may be an interpreter's code.
func (a *analysis) substitution(sub *syntax.CmdSubst) field {
	out := a.output(sub.Stmts)
	f := out.derived(secret)
	if out.taint == clean && mentions(out.text) {
		f.text = unknown + " " + out.text + unknown
	}
	return f
}

// output follows commands in a subshell, and returns what they print.
func (a *analysis) output(stmts []*syntax.Stmt) field {
	out := new(field)
	background := a.background
	a.background = false
	a.subshell(func() {
		a.streams[1] = out
		if len(stmts) == 1 && stmts[0].Cmd == nil {
			a.stmt(stmts[0]) // $(<file) allows no command before it
		} else {
			a.list(stmts)
		}
	})
	a.background = background
	return *out
}

// processSubstitution returns a made-up path, under which the pipe is known from then on.
func (a *analysis) processSubstitution(sub *syntax.ProcSubst) field {
	path := pipePrefix + strconv.Itoa(offset(sub.Pos()))
	if sub.Op == syntax.CmdIn {
		a.files[path] = new(a.output(sub.Stmts))
		return field{text: path}
	}
	a.drain(sub, a.input())
	return field{text: path}
}

func (a *analysis) drain(sub *syntax.ProcSubst, written field) {
	background := a.background
	a.background = false
	a.subshell(func() {
		a.streams[0] = &written
		a.list(sub.Stmts)
	})
	a.background = background
}
