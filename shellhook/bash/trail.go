package bash

import "mvdan.cc/sh/v3/syntax"

// A trail records where in a line typed at a prompt values are loaded, left in variables and read from them.
// What happens in a function or in nested code is put down to the statement that runs it.
type trail struct {
	text  *text
	at    syntax.Node
	calls int

	loads, reads []int
	leaves       []left
}

// left is an assignment to one of the shell's own variables.
type left struct {
	at   int
	stmt syntax.Node
	name string
	what field
}

func (t *trail) visit(a *analysis) {
	if a.text == t.text && t.calls == 0 {
		t.at = a.at
	}
}

func (t *trail) load(a *analysis, at int) {
	if a.text == t.text {
		t.loads = append(t.loads, at)
	} else if t.at != nil {
		t.loads = append(t.loads, offset(t.at.Pos()))
	}
}

func (t *trail) read() {
	if t.at != nil {
		t.reads = append(t.reads, offset(t.at.Pos()))
	}
}

func (t *trail) leave(name string, what field) {
	if t.at != nil {
		t.leaves = append(t.leaves, left{offset(t.at.Pos()), t.at, name, what})
	}
}
