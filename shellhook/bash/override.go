package bash

import (
	"fmt"
	"hash/fnv"
	"slices"
)

// An override is a clean assignment to a tainted variable, in code that may not run. Within
// that branch the variable is clean; behind it, it may be either.
type override struct {
	scope    *scope
	name     string
	value    value
	branches int
	digest   uint64
}

func (a *analysis) override(s *scope, name string, v value) {
	digest := fnv.New64a()
	fmt.Fprint(digest, "override", name, s.branches, v)
	a.overrides = append(a.overrides, override{s, name, v, a.branches, digest.Sum64()})
	a.digest += digest.Sum64()
}

// current is lookup, but for this point of this branch.
func (a *analysis) current(name string) value {
	for s := a.scope; s != nil; s = s.parent {
		v, ok := s.vars[name]
		if !ok {
			continue
		}
		if at := slices.IndexFunc(a.overrides, func(o override) bool { return o.scope == s && o.name == name }); at >= 0 {
			return a.overrides[at].value
		}
		return v
	}
	return nil
}

func (a *analysis) leaveBranch() {
	a.branches--
	a.dropOverrides(func(o override) bool { return o.branches > a.branches })
}

// dropOverrides ends some. A loop that began under one needs another round without it.
func (a *analysis) dropOverrides(ends func(override) bool) {
	a.overrides = slices.DeleteFunc(a.overrides, func(o override) bool {
		if !ends(o) {
			return false
		}
		a.digest -= o.digest
		for l := a.loop; l != nil && o.branches < l.branches; l = l.outer {
			l.changed = true
		}
		return true
	})
}
