package bash

import (
	"mvdan.cc/sh/v3/syntax"

	"pentect/internal/fault"
)

func (a *analysis) list(stmts []*syntax.Stmt) {
	for _, s := range stmts {
		a.placed(s, inList)
	}
}

// placed analyses a statement that gets a site of its own.
func (a *analysis) placed(s *syntax.Stmt, place place) {
	outer := a.site
	a.site = a.text.siteOf(s, place)
	a.stmt(s)
	a.site = outer
}

func (a *analysis) stmt(s *syntax.Stmt) {
	if a.steps--; a.steps < 0 {
		a.refuseAt(offset(s.Pos()), fault.New("the script is too intricate to follow its values through", "give the value to the script with --env instead"))
	}
	if a.err != nil {
		return
	}
	outer, background := a.at, a.background
	a.at = s
	a.trail.visit(a)
	if call, ok := s.Cmd.(*syntax.BinaryCmd); !ok || !isPipe(call) {
		_, simple := s.Cmd.(*syntax.CallExpr)
		a.background = simple && background
	}
	if s.Background {
		a.background = !isList(s)
		a.subshell(func() { a.redirected(s) })
	} else {
		a.redirected(s)
	}
	a.at, a.background = outer, background
	a.trail.visit(a)
}

// isList reports whether s may run more than one command in turn.
func isList(s *syntax.Stmt) bool {
	switch cmd := s.Cmd.(type) {
	case *syntax.CallExpr:
		return s.Negated
	case *syntax.BinaryCmd:
		return s.Negated || cmd.Op == syntax.AndStmt || cmd.Op == syntax.OrStmt
	}
	return true
}

func (a *analysis) command(cmd syntax.Command) {
	switch cmd := cmd.(type) {
	case nil:
		a.write(a.input()) // $(<file)
	case *syntax.CallExpr:
		a.call(cmd)
	case *syntax.DeclClause:
		a.withAssignments(cmd.Assigns, func() { a.declare(cmd) })
		a.keepAssignments(cmd.Assigns, cmd.Variant.Value)
	case *syntax.BinaryCmd:
		a.binary(cmd)
	case *syntax.Block:
		a.list(cmd.Stmts)
	case *syntax.Subshell:
		a.subshell(func() { a.list(cmd.Stmts) })
	case *syntax.IfClause:
		a.list(cmd.Cond)
		a.maybe(func() { a.list(cmd.Then) })
		if cmd.Else != nil {
			a.maybe(func() { a.command(cmd.Else) })
		}
	case *syntax.WhileClause:
		a.repeat(func() {
			a.list(cmd.Cond)
			a.list(cmd.Do)
		})
	case *syntax.ForClause:
		a.forLoop(cmd)
	case *syntax.CaseClause:
		a.caseClause(cmd)
	case *syntax.FuncDecl:
		a.define(cmd)
	case *syntax.TestClause:
		a.test(cmd.X, context{})
	case *syntax.ArithmCmd:
		a.use(a.arithmetic(cmd.X, context{}), "((", viaShell)
	case *syntax.LetClause:
		for _, expr := range cmd.Exprs {
			a.use(a.arithmetic(expr, context{}), "let", viaShell)
		}
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			a.stmt(cmd.Stmt)
		}
	case *syntax.CoprocClause:
		a.coprocess(cmd)
	}
}

func (a *analysis) binary(cmd *syntax.BinaryCmd) {
	switch cmd.Op {
	case syntax.AndStmt:
		a.stmt(cmd.X)
		a.maybe(func() { a.placed(cmd.Y, afterAnd) })
	case syntax.OrStmt:
		a.stmt(cmd.X)
		a.maybe(func() { a.placed(cmd.Y, alone) })
	default:
		a.pipeline(cmd)
	}
}

// pipeline's commands share one site, so that none of them starts if a value is missing.
func (a *analysis) pipeline(cmd *syntax.BinaryCmd) {
	pipe := new(field)
	a.subshell(func() {
		if a.streams[1] = pipe; cmd.Op == syntax.PipeAll {
			a.streams[2] = pipe
		}
		a.stmt(cmd.X)
	})
	last := func() {
		input := a.streams[0]
		a.streams[0] = pipe
		a.stmt(cmd.Y)
		a.streams[0] = input
	}
	if a.runtime.lastPipe {
		a.maybe(last)
	} else {
		a.subshell(last)
	}
}

// coprocess lets the coprocess read and write what goes through descriptors of unknown number.
func (a *analysis) coprocess(cmd *syntax.CoprocClause) {
	a.subshell(func() {
		a.streams[0], a.streams[1] = a.streams[otherStream], a.streams[otherStream]
		a.stmt(cmd.Stmt)
	})
}

func (a *analysis) forLoop(cmd *syntax.ForClause) {
	switch header := cmd.Loop.(type) {
	case *syntax.WordIter:
		items := a.get(positionals)
		if header.InPos.IsValid() {
			items = a.words(header.Items)
			a.use(items.any(), "for", viaVariable)
		}
		a.set(header.Name.Value, scalar(items.any()))
		if cmd.Select {
			a.add("REPLY", scalar(a.inputOf("select", nil)))
		}
	case *syntax.CStyleLoop:
		for _, expr := range []syntax.ArithmExpr{header.Init, header.Cond, header.Post} {
			a.arithmetic(expr, context{})
		}
	}
	a.repeat(func() { a.list(cmd.Do) })
}

func (a *analysis) caseClause(cmd *syntax.CaseClause) {
	a.use(a.word(cmd.Word, context{}), "case", viaShell)
	for _, item := range cmd.Items {
		for _, pattern := range item.Patterns {
			a.use(a.word(pattern, context{lazy: true}), "case", viaShell)
		}
		a.maybe(func() { a.list(item.Stmts) })
	}
}

func (a *analysis) test(expr syntax.TestExpr, c context) (tested field) {
	switch expr := expr.(type) {
	case *syntax.Word:
		tested = a.word(expr, c)
		a.use(tested, "[[", viaShell)
	case *syntax.ParenTest:
		a.test(expr.X, c)
	case *syntax.UnaryTest:
		if word, ok := expr.X.(*syntax.Word); !ok || expr.Op != syntax.TsVarSet || !a.testedName(word) {
			a.test(expr.X, c)
		}
	case *syntax.BinaryTest:
		switch expr.Op {
		case syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr:
			c.integer = true
		}
		left := a.test(expr.X, c)
		c.lazy = c.lazy || expr.Op == syntax.AndTest || expr.Op == syntax.OrTest
		a.test(expr.Y, c)
		if expr.Op == syntax.TsReMatch {
			a.set("BASH_REMATCH", value{left}.blurred())
		}
	}
	return tested
}

// arithmetic follows an expression. Bash evaluates a variable's text as one, so a value in it must be a number.
func (a *analysis) arithmetic(expr syntax.ArithmExpr, c context) field {
	switch expr := expr.(type) {
	case *syntax.Word:
		c.integer, c.quoting = true, doubleQuoted
		if name := a.text.source(expr); syntax.ValidName(name) {
			return a.bareVariable(name, expr, c).derived(secret)
		}
		return a.word(expr, c).derived(secret)
	case *syntax.ParenArithm:
		return a.arithmetic(expr.X, c)
	case *syntax.UnaryArithm:
		return a.arithmetic(expr.X, c)
	case *syntax.BinaryArithm:
		result := a.arithmetic(expr.X, c).with(a.arithmetic(expr.Y, c))
		switch expr.Op {
		case syntax.Eql, syntax.Neq, syntax.Leq, syntax.Geq, syntax.Lss, syntax.Gtr:
			return anything()
		}
		if word, ok := expr.X.(*syntax.Word); ok && assigns(expr.Op) && syntax.ValidName(word.Lit()) {
			a.add(word.Lit(), scalar(result))
		}
		return result
	}
	return anything()
}

func assigns(op syntax.BinAritOperator) bool {
	name := op.String()
	return name[len(name)-1] == '='
}
