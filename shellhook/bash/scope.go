package bash

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
)

// Names of the analysis' own variables, which no shell variable can have.
const (
	positionals = "@"
	// anyVariable holds what was assigned under a name that only the running script knows.
	anyVariable = "*"
	// environment holds what has been exported.
	environment = "="
	// pointsTo, before a name, holds the target of a name reference.
	pointsTo = "&"
)

// A scope holds a function's local variables, or all that a shell or subshell has assigned.
type scope struct {
	vars map[string]value
	// digests holds what each variable adds to the analysis' digest.
	digests map[string]uint64
	parent  *scope
	shell   bool
	// temporary marks the variables that stand before a command's name.
	temporary bool
	// branches is the analysis' count when the scope began. While it is the same, an assignment surely runs.
	branches int
}

// within runs body in a new scope.
func (a *analysis) within(shell bool, body func()) {
	a.branches++
	a.push(&scope{shell: shell}, body)
	a.leaveBranch()
}

func (a *analysis) push(inner *scope, body func()) {
	inner.parent, inner.branches = a.scope, a.branches
	a.scope = inner
	body()
	a.scope = inner.parent
	for _, digest := range inner.digests {
		a.digest -= digest
	}
}

func (a *analysis) subshell(body func()) {
	streams := a.streams
	a.within(true, body)
	a.streams = streams
}

// maybe runs body as code that may not run.
func (a *analysis) maybe(body func()) {
	a.branches++
	body()
	a.leaveBranch()
}

func (a *analysis) lookup(name string) value {
	for s := a.scope; s != nil; s = s.parent {
		if v, ok := s.vars[name]; ok {
			return v
		}
	}
	return nil
}

// target follows a name reference. It returns anyVariable if the target is not known.
func (a *analysis) target(name string) string {
	for hops := 0; a.nameRefs && hops < 8; hops++ {
		next := a.lookup(pointsTo + name)
		if len(next) == 0 {
			break
		}
		name, _ = variableNamed(next.any())
	}
	return name
}

// variableNamed splits name[subscript].
func variableNamed(f field) (name string, element bool) {
	name, _, element = strings.Cut(f.text, "[")
	if name == "" || strings.ContainsAny(name, unknown+"{") {
		return anyVariable, true
	}
	return name, element
}

// anyValue is a string that only the running script knows, and that may have come from any variable.
func (a *analysis) anyValue() field { return a.everything.derived(suspect) }

// get returns what a variable may hold.
func (a *analysis) get(name string) value {
	if name = a.target(name); name == anyVariable || name == "BASH_ARGV" {
		return value{a.anyValue()}.unkeyed()
	}
	v := a.current(name)
	if name == "_" {
		v = scalar(a.lastArgument)
	} else if v == nil {
		v = value{anything()}.unkeyed()
	}
	if stray := a.lookup(anyVariable).any(); stray.taint != clean && name != positionals {
		v = append(value(nil), v...)
		for i := range v {
			v[i] = v[i].with(stray.derived(suspect))
		}
	}
	if v.any().taint == secret {
		a.trail.read()
	}
	return v
}

// set assigns a variable. What it held before is forgotten only if the assignment surely runs.
func (a *analysis) set(name string, v value) {
	name = a.target(name)
	s := a.owner(name)
	if s.branches == a.branches && name != anyVariable {
		a.store(s, name, v)
		return
	}
	either := a.lookup(name).or(v)
	a.store(s, name, either)
	if either.tainted() && !v.tainted() && name != anyVariable && name != positionals {
		a.override(s, name, v)
	}
}

// add assigns elements, and keeps the others.
func (a *analysis) add(name string, v value) {
	name = a.target(name)
	a.store(a.owner(name), name, a.lookup(name).or(v))
}

// extend appends words to an array.
func (a *analysis) extend(name string, words value) {
	name = a.target(name)
	old := a.lookup(name)
	certain := old != nil && a.owner(name).branches == a.branches
	for i, f := range old {
		certain = certain && f.key == strconv.Itoa(i)
	}
	if certain {
		a.add(name, numbered(words, len(old)))
	} else {
		a.add(name, words.unkeyed())
	}
}

func (a *analysis) setLocal(name string, v value) { a.store(a.scope, name, v) }

func (a *analysis) owner(name string) *scope {
	s := a.scope
	for ; !s.shell; s = s.parent {
		if _, ok := s.vars[name]; ok {
			break
		}
	}
	return s
}

func (a *analysis) store(s *scope, name string, v value) {
	a.dropOverrides(func(o override) bool { return o.scope == s && o.name == name })
	old, existed := s.vars[name]
	if a.unsettled && (existed || name != positionals) {
		v = slices.Concat(old, v).blurred()
	}
	if s.vars == nil {
		s.vars, s.digests = map[string]value{}, map[string]uint64{}
	}
	s.vars[name] = v
	a.noteTaint(s, name, v)
	if s.parent == nil {
		a.trail.leave(name, v.any())
	}
	if !old.tainted() && !v.tainted() {
		return
	}
	if existed && old.same(v) {
		return
	}
	a.changed(s)
	a.everything = a.everything.with(v.any())
	if s.parent == nil && name != positionals {
		a.ever[name] = value{slices.Concat(a.ever[name], v).any()}.unkeyed()
	}
	if name != environment && name != positionals && (a.exportsAll || a.exported[name]) {
		a.export(v.any())
	}
}

// changed notes, for the loops around it, that a tainted variable of s has changed.
func (a *analysis) changed(s *scope) {
	for l := a.loop; l != nil && s.branches < l.branches; l = l.outer {
		l.changed = true
	}
}

// noteTaint keeps the digest up to date. A clean variable counts too if it may hide a tainted one.
func (a *analysis) noteTaint(s *scope, name string, v value) {
	if name == positionals || (!v.tainted() && !a.everTainted[name]) {
		return
	}
	a.everTainted[name] = true
	digest := fnv.New64a()
	if fmt.Fprint(digest, name, s.branches); v.tainted() {
		fmt.Fprint(digest, v)
	}
	a.digest += digest.Sum64() - s.digests[name]
	s.digests[name] = digest.Sum64()
}

func (a *analysis) export(f field) {
	if f.taint != clean {
		a.add(environment, scalar(f.derived(secret)))
	}
}

type loop struct {
	outer    *loop
	branches int
	changed  bool
}

// repeat runs a loop's body until no taint spreads any further.
func (a *analysis) repeat(body func()) {
	const exactRounds = 8
	unsettled := a.unsettled
	a.maybe(func() {
		l := &loop{outer: a.loop, branches: a.branches, changed: true}
		a.loop = l
		for round := 0; l.changed && a.err == nil; round++ {
			l.changed, a.unsettled = false, unsettled || round >= exactRounds
			files := a.taintedFiles()
			a.maybe(body)
			l.changed = l.changed || a.taintedFiles() > files
		}
		a.loop = l.outer
	})
	a.unsettled = unsettled
}
