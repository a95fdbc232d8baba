package rewrite

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/shellhook"
)

// A walker goes once through a script and edits it. It is passed by value: its fields are what surrounds the current node.
type walker struct {
	*Script
	stmt *syntax.Stmt
	site *site
	// to is where the values of the current words go, and reader the command that reads the current one's stdout.
	to, reader destination

	topLevel, inSubshell, inFunction, inBackground bool
	// passesOutput is set where another command reads what the current one prints.
	passesOutput bool
	// divertsOutput is set where what it prints does not reach the script's own stdout.
	divertsOutput bool
	// feeder is the statement whose stdout the current one reads.
	feeder *syntax.Stmt
	// opens is the first statement of the function or the eval that the walker is in.
	opens *syntax.Stmt

	quoting quoting
	// lazy is set where the shell may never get to a part of a word, as in ${A:-…}.
	lazy    bool
	integer bool
	reading reading
}

// A destination is a program and a channel, as show-bindings and the activity log name them.
type destination struct{ program, channel string }

func (w walker) sending(program, channel string) walker {
	w.to = destination{program, channel}
	return w
}

func (w walker) walk(node syntax.Node) { syntax.Walk(node, w.visit) }

func (w walker) list(stmts []*syntax.Stmt) {
	for _, s := range stmts {
		w.placed(s, inList)
	}
}

// placed walks a statement that gets a site of its own.
func (w walker) placed(s *syntax.Stmt, place place) {
	w.site = &site{stmt: s, place: place}
	w.sites = append(w.sites, w.site)
	w.inBackground = false
	w.statement(s)
}

func (w walker) statement(s *syntax.Stmt) {
	w.stmt, w.to, w.quoting, w.lazy, w.integer, w.reading = s, destination{}, bare, false, false, asData
	if s.Background || s.Disown {
		w.inSubshell, w.inBackground = true, !s.Negated
	}
	w.noteStatement(s)
	w.checkPublishing(s)
	w.divertsOutput = w.divertsOutput || slices.ContainsFunc(s.Redirs, redirectsStdout)
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		w.call(call)
		return
	}
	w.redirects(nil)
	if s.Cmd != nil {
		w.command(s.Cmd)
	}
}

func (w walker) command(cmd syntax.Command) {
	w.noteAssignments(cmd)
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		for _, assign := range cmd.Assigns {
			w.assign(assign)
		}
		return
	case *syntax.DeclClause:
		w.declare(cmd)
		return
	}
	w.topLevel = false
	switch cmd := cmd.(type) {
	case *syntax.BinaryCmd:
		w.binary(cmd)
	case *syntax.TimeClause:
		w.inBackground = false
		if cmd.Stmt != nil {
			w.statement(cmd.Stmt)
		}
	case *syntax.CoprocClause:
		w.inSubshell, w.passesOutput = true, true
		w.statement(cmd.Stmt)
	case *syntax.FuncDecl:
		w.function(cmd)
	case *syntax.Subshell:
		w.inSubshell = true
		w.list(cmd.Stmts)
	case *syntax.ForClause:
		w.sending("for", shellhook.ViaVariable).walk(cmd)
	default:
		keyword, _, _ := strings.Cut(w.src[offset(cmd.Pos()):min(len(w.src), offset(cmd.Pos())+len("case "))], " ")
		w.sending(keyword, shellhook.ViaShell).walk(cmd)
	}
}

// visit is for syntax.Walk, which goes into the nodes that need no care of their own.
func (w walker) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		w.placed(node, w.placeOf(node))
	case *syntax.Word:
		w.word(node)
	case *syntax.ArithmCmd:
		w.sending("((", shellhook.ViaShell).arithmetic(node.X)
	case *syntax.LetClause:
		w.arithmetic(node.Exprs...)
	case *syntax.CStyleLoop:
		w.arithmetic(node.Init, node.Cond, node.Post)
	case *syntax.BinaryTest:
		w.test(node)
	case *syntax.UnaryTest:
		word, isWord := node.X.(*syntax.Word)
		return !isWord || node.Op != syntax.TsVarSet || !w.bareBinding(word)
	case *syntax.CaseItem:
		patterns := w
		patterns.lazy = true
		patterns.words(node.Patterns)
		w.list(node.Stmts)
	case *syntax.WordIter, *syntax.BinaryArithm, *syntax.UnaryArithm:
		w.noteAssignments(node)
		return true
	default:
		return true
	}
	return false
}

func (w walker) binary(cmd *syntax.BinaryCmd) {
	if !isPipe(cmd) {
		w.inBackground = false
		w.statement(cmd.X)
		if cmd.Op == syntax.AndStmt {
			w.placed(cmd.Y, afterAnd)
		} else {
			w.placed(cmd.Y, alone)
		}
		return
	}
	// A pipeline's commands share one site, so that none of them starts if a value is missing.
	writer := w
	writer.inSubshell, writer.passesOutput, writer.reader = true, true, destination{}
	if call, ok := cmd.Y.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		writer.reader = destination{w.newCall(call).program(), shellhook.ViaStdin}
	}
	writer.divertsOutput = w.divertsOutput || !isFilter(writer.reader.program) || slices.ContainsFunc(cmd.Y.Redirs, redirectsStdout)
	writer.statement(cmd.X)
	// zsh runs the last command in the shell itself.
	w.inSubshell = w.inSubshell || w.options.Language != syntax.LangZsh
	w.divertsOutput = w.divertsOutput || isFilter(writer.reader.program) // its writer says what the output is
	w.feeder = cmd.X
	w.statement(cmd.Y)
}

func (w walker) test(expr *syntax.BinaryTest) {
	switch expr.Op {
	case syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr:
		w.integer = true
	}
	w.walk(expr.X)
	w.lazy = w.lazy || expr.Op == syntax.AndTest || expr.Op == syntax.OrTest
	w.walk(expr.Y)
}

// arithmetic walks expressions. The shell evaluates a variable's text as one, so a value in it must be a number.
func (w walker) arithmetic(exprs ...syntax.ArithmExpr) {
	w.integer, w.quoting = true, doubleQuoted
	for _, expr := range exprs {
		if expr != nil {
			w.walk(expr)
		}
	}
}

// function also keeps the definition as it was written, which marks the function as rewritten and serves `declare -f`.
func (w walker) function(decl *syntax.FuncDecl) {
	w.words(decl.Args)
	written := QuoteLine(w.src[offset(decl.Pos()):commandEnd(decl.Body)])
	for _, name := range functionNames(decl) {
		w.site.definitions = append(w.site.definitions, "__pentect_plain_"+name+"() { eval "+written+"; }")
	}
	w.site.calls = append(w.site.calls, always("__pentect_export allexport"))
	w.inFunction, w.passesOutput, w.opens = true, true, decl.Body
	if block, ok := decl.Body.Cmd.(*syntax.Block); ok && len(block.Stmts) > 0 {
		w.opens = block.Stmts[0]
	}
	w.placed(decl.Body, alone)
}

func (w walker) assign(assign *syntax.Assign) {
	if assign.Name == nil {
		w.word(assign.Value)
		return
	}
	name := assign.Name.Value
	if w.to == (destination{}) {
		w = w.sending(name+"=", shellhook.ViaVariable)
	}
	w.subscript(assign.Index)
	w.word(assign.Value)
	if assign.Array != nil {
		for _, element := range assign.Array.Elems {
			w.subscript(element.Index)
			w.word(element.Value)
		}
	}
	if assign.Value == nil {
		return
	}
	if name == "PS4" {
		w.checkHiddenCode(assign.Value, "PS4")
	}
	if w.topLevel && !w.inSubshell && w.to.channel == shellhook.ViaVariable && w.names.assigned[name] == 1 {
		if ref, whole := w.wholeReference(assign.Value); whole {
			w.names.surely[name] = ref
		} else if ref, whole := w.firstWhole(assign.Value, w.store.IsPinned); whole {
			w.names.surely[name] = ref
		}
	}
}

// declare walks declare, export, local and their kin.
func (w walker) declare(clause *syntax.DeclClause) {
	var options string
	operands := 0
	for _, arg := range clause.Args {
		if arg.Name == nil && strings.HasPrefix(arg.Value.Lit(), "-") {
			options += arg.Value.Lit()
		} else {
			operands++
		}
	}
	builtin := clause.Variant.Value
	has := func(letters string) bool { return strings.ContainsAny(options, letters) }
	exports := has("x") || (builtin == "export" && !has("n"))
	switch {
	case has("f") && exports:
		w.site.calls = append(w.site.calls, always("__pentect_export always"))
	case has("f") && !has("FrtU") && (builtin == "declare" || builtin == "typeset"):
		w.insert(offset(clause.Variant.Pos()), beforeCommand, "__pentect_as_written ")
	case operands == 0 && !has("F"):
		w.site.calls = append(w.site.calls, always("__pentect_forget"))
	case has("n") && builtin != "export":
		w.guardBindings()
	}
	w.integer = has("i")
	for _, assign := range slices.Concat(clause.Assigns, clause.Args) {
		if assign.Naked && assign.Name != nil && exports {
			w.exportBinding(assign)
		}
		if has("aA") && assign.Value != nil {
			w.checkHiddenCode(assign.Value, "the text of an array")
		}
		w.assign(assign)
	}
}

// redirects walks those of the current statement. c is its simple command, if it is one.
func (w walker) redirects(c *call) {
	for _, r := range w.stmt.Redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
			w.heredoc(r, c)
		case syntax.DplIn, syntax.DplOut:
			w.keepStderr(r)
			fallthrough
		default:
			w.sending("redirect", shellhook.ViaShell).word(r.Word)
		}
	}
}

// keepStderr keeps a script from closing stderr. A site copies it, and would be skipped without one.
func (w walker) keepStderr(r *syntax.Redirect) {
	start, end := offset(r.OpPos), offset(r.Word.End())
	switch {
	case r.Word.Lit() == "-" && r.N != nil && r.N.Value == "2":
		w.replace(start, end, ">/dev/null")
	case r.Word.Lit() == "2-":
		w.replace(start, end, r.Op.String()+"2 2>/dev/null")
	}
}
