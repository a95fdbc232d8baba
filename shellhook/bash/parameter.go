package bash

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parameter follows ${…}.
func (a *analysis) parameter(p *syntax.ParamExp, c context) value {
	if p.Param == nil || p.Names != 0 {
		return value{a.anyValue()}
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
		a.mayShow(other.done.any())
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
			v = append(value{a.anyValue()}, v...)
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
		if a.keyed[name] {
			return append(value{a.anyValue()}, a.lookup(keysOf+name)...).blurred()
		}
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
	return a.get(target).any().with(a.anyValue())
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
