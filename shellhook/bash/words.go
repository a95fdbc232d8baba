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
			if c.quoting != bare && q == singleQuoted {
				q = c.quoting // "${a:-'…'}" keeps its apostrophes
			}
			e.add(a.literal(start, end, c.in(q)))
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				e.add(field{})
			}
			a.parts(e, part.Parts, c.in(doubleQuoted))
		case *syntax.ParamExp:
			if part.Exp != nil && (part.Exp.Op == syntax.AlternateUnset || part.Exp.Op == syntax.AlternateUnsetOrNull) {
				a.alternative(e, part, c)
			} else {
				e.addExpanded(a.parameter(part, c), c)
			}
		case *syntax.CmdSubst:
			e.addExpanded(value{a.output(part.Stmts).derived(secret)}, c)
		case *syntax.ArithmExp:
			e.add(a.arithmetic(part.X, context{lazy: c.lazy}))
		case *syntax.ProcSubst:
			e.add(a.processSubstitution(part))
		case *syntax.ExtGlob:
			a.unparsed(start, end)
			e.add(field{text: unknown, many: true})
		}
	}
}

func singleQuotedSpan(part *syntax.SglQuoted) (start, end int, q quoting) {
	if part.Dollar {
		return offset(part.Left) + len("$'"), offset(part.Right), ansiQuoted
	}
	return offset(part.Left) + len("'"), offset(part.Right), singleQuoted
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

// parameter follows ${…}.
func (a *analysis) parameter(p *syntax.ParamExp, c context) value {
	if p.Param == nil || p.Names != 0 {
		return value{anything()}
	}
	v := a.variable(p, c)
	inner := context{lazy: c.lazy}
	switch {
	case p.Length:
		return value{anything()}
	case p.Slice != nil:
		a.arithmetic(p.Slice.Offset, inner)
		a.arithmetic(p.Slice.Length, inner)
		if a.isList(p) {
			return v.unkeyed()
		}
		return a.altered(p, v, field{})
	case p.Repl != nil:
		a.word(p.Repl.Orig, inner)
		return a.altered(p, v, a.word(p.Repl.With, inner))
	case p.Exp != nil:
		return a.operated(p, v, c)
	}
	return v
}

// alternative follows ${A:+…}, whose word may be several, or not be there at all.
func (a *analysis) alternative(e *expansion, p *syntax.ParamExp, c context) {
	a.variable(p, c)
	if p.Exp.Word == nil {
		return
	}
	before := len(e.done)
	c.lazy, c.splits = true, true
	a.maybe(func() { a.parts(e, p.Exp.Word.Parts, c) })
	for i := before; i < len(e.done); i++ {
		e.done[i].many, e.list = true, true
	}
	e.current.many = true
}

func (a *analysis) altered(p *syntax.ParamExp, v value, added field) value {
	f := v.any().with(added).derived(secret)
	f.many = a.isList(p)
	return value{f}
}

func (a *analysis) operated(p *syntax.ParamExp, v value, c context) value {
	lazy := c
	lazy.lazy = true
	var other expansion
	follow := func() {
		if other.whole = c.quoting != bare; p.Exp.Word != nil {
			a.maybe(func() { a.parts(&other, p.Exp.Word.Parts, lazy) })
		}
		other.cut()
	}
	switch p.Exp.Op {
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		follow()
		return v
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		follow()
		fallback := other.done.joined(" ")
		if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
			a.add(p.Param.Value, scalar(fallback))
		}
		if len(v) > 1 {
			return append(v[:len(v):len(v)], other.done...).unkeyed()
		}
		if f := v.any(); f.taint != clean || f.text != unknown || fallback.text == "" {
			fallback = f.or(fallback)
		}
		fallback.many = a.isList(p)
		return value{fallback}
	case syntax.OtherParamOps:
		if p.Exp.Word.Lit() == "P" {
			a.refuseAsCode(v.any(), "${…@P}")
		}
		return a.altered(p, v, field{})
	}
	a.word(p.Exp.Word, context{lazy: c.lazy})
	return a.altered(p, v, field{})
}

// isList reports whether p expands all the elements of an array.
func (a *analysis) isList(p *syntax.ParamExp) bool {
	if p.Index == nil {
		return p.Param.Value == "@" || p.Param.Value == "*"
	}
	index, ok := p.Index.(*syntax.Word)
	return ok && (index.Lit() == "@" || index.Lit() == "*")
}

// variable returns the parameter of ${…}, before any operator.
func (a *analysis) variable(p *syntax.ParamExp, c context) value {
	name := p.Param.Value
	if f, ok := a.binding(p, c); ok {
		a.subscript(name, p.Index)
		return value{f}
	}
	a.specialVariable(p)
	key, list := "0", a.isList(p)
	joins := name == "*" || (list && p.Index != nil && a.text.source(p.Index) == "*")
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		name, key = positionals, strconv.Itoa(n)
	} else if name == "*" {
		name = positionals
	} else if p.Index != nil && !list {
		key = a.subscript(name, p.Index)
	}
	v := a.get(name)
	switch {
	case p.Excl && list:
		return a.lookup(keysOf + name).blurred()
	case p.Excl:
		return value{a.indirect(v.at(key))}
	case joins && c.quoting != bare:
		return value{v.joined(" ")}
	case list:
		return v
	}
	return value{v.at(key)}
}

// keysOf, before a name, holds the tainted keys of an associative array.
const keysOf = "!"

// indirect follows ${!name}.
func (a *analysis) indirect(name field) field {
	a.refuseAsCode(name, "${!…}")
	a.unseen()
	target, _ := variableNamed(name)
	if _, err := strconv.Atoi(target); err == nil || target == anyVariable {
		return a.get(anyVariable).any().with(a.get(positionals).any().derived(suspect))
	}
	return a.get(target).any().with(a.everything.derived(suspect))
}

// subscript follows an array's subscript, and returns it if it is certain.
func (a *analysis) subscript(array string, index syntax.ArithmExpr) string {
	word, isWord := index.(*syntax.Word)
	if !isWord || !a.keyed[array] {
		if a.arithmetic(index, context{}); isWord {
			if n, err := strconv.Atoi(word.Lit()); err == nil {
				return strconv.Itoa(n)
			}
		}
		return ""
	}
	if key := a.word(word, context{}); key.taint != clean {
		a.add(keysOf+array, scalar(key))
	}
	key, _ := a.text.static(word)
	return key
}

// static returns the text of a word that has no expansion. Handles stay as they are written.
func (t *text) static(w *syntax.Word) (string, bool) {
	var out strings.Builder
	complete := true
	t.pieces(w.Parts, bare, func(literal string) { out.WriteString(literal) }, func(syntax.WordPart, quoting) { complete = false })
	if !complete {
		return "", false
	}
	return out.String(), true
}

// pieces goes through a word's literal text and its expansions.
func (t *text) pieces(parts []syntax.WordPart, q quoting, literal func(string), hole func(syntax.WordPart, quoting)) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			literal(unescape(t.source(part), q))
		case *syntax.SglQuoted:
			start, end, q := singleQuotedSpan(part)
			literal(unescape(t.src[start:end], q))
		case *syntax.DblQuoted:
			t.pieces(part.Parts, doubleQuoted, literal, hole)
		default:
			hole(part, q)
		}
	}
}
