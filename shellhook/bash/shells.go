package bash

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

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
