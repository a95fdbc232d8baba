package bash

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A function is every definition that a name may have.
type function struct {
	bodies []*body
	// uncertain marks a name that may also be no function at all when it is called.
	uncertain bool
}

type body struct {
	decl     *syntax.FuncDecl
	text     *text
	results  map[string]printed
	followed bool
	active   int
}

// printed is what a call wrote to stdout and stderr.
type printed [2]field

func (a *analysis) define(decl *syntax.FuncDecl) {
	if decl.Name == nil {
		return
	}
	name := decl.Name.Value
	f := a.functions[name]
	if f == nil {
		f = &function{uncertain: true}
		a.functions[name] = f
	}
	if slices.ContainsFunc(f.bodies, func(b *body) bool { return b.decl == decl }) {
		return
	}
	if a.branches == 0 {
		*f = function{}
	}
	b := &body{decl: decl, text: a.text, results: map[string]printed{}}
	f.bodies, a.bodies = append(f.bodies, b), append(a.bodies, b)
	a.digest++
}

// function returns the function of that name, or nil.
func (a *analysis) function(name string) *function {
	if source, ok := a.inherited[name]; ok {
		delete(a.inherited, name)
		if a.functions[name] == nil {
			a.inherit(name, source)
		}
	}
	return a.functions[name]
}

// inherit reads a function that the hook's shell had. One that does not parse is treated as a program.
func (a *analysis) inherit(name, source string) {
	t, err := parse(source, 1)
	if err != nil || len(t.file.Stmts) == 0 {
		return
	}
	decl, ok := t.file.Stmts[0].Cmd.(*syntax.FuncDecl)
	if !ok {
		return
	}
	a.adopt(t)
	b := &body{decl: decl, text: t, results: map[string]printed{}}
	a.functions[name], a.bodies = &function{bodies: []*body{b}}, append(a.bodies, b)
	a.redefined[name] = t
}

func (a *analysis) callFunction(f *function, args value) {
	for _, b := range f.bodies {
		a.invoke(b, args)
	}
}

// invoke follows a body with these arguments, unless it already has while nothing else that matters has changed.
func (a *analysis) invoke(b *body, args value) {
	const exactCalls, exactDepth = 32, 2
	if b.active > exactDepth {
		a.write(args.any().with(a.input()).derived(secret))
		return
	}
	if b.active == exactDepth || (len(b.results) > exactCalls && !args.tainted()) {
		args = args.blurred()
	}
	args = numbered(args.bounded(), 1)
	key := a.situation(args)
	result, ok := b.results[key]
	if !ok {
		before := a.digest
		// A call that leaves a taint behind must be followed each time.
		if result, b.followed = a.follow(b, args), true; a.digest == before {
			b.results[key] = result
		}
	}
	a.write(result[0])
	*a.streams[2] = a.streams[2].with(result[1])
}

func (a *analysis) situation(args value) string {
	var key strings.Builder
	fmt.Fprint(&key, a.digest)
	for _, f := range append(value{a.input()}, args...) {
		fmt.Fprintf(&key, "%q%v%v%v%v", f.text, f.taint, f.altered, f.many, f.refs)
	}
	return key.String()
}

func (a *analysis) follow(b *body, args value) (result printed) {
	text, at, stdout, stderr := a.text, a.at, a.streams[1], a.streams[2]
	a.text, a.streams[1], a.streams[2] = b.text, &result[0], &result[1]
	b.active++
	a.trail.calls++
	a.within(false, func() {
		a.setLocal(positionals, append(value{}, args...))
		a.placed(b.decl.Body, alone)
	})
	a.trail.calls--
	b.active--
	a.text, a.at, a.streams[1], a.streams[2] = text, at, stdout, stderr
	return result
}
