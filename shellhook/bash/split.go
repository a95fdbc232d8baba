package bash

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
	"pentect/internal/fault"
)

// A splitter moves the commands of a line that need a value into temporary shells, and leaves the rest to the user's own.
type splitter struct {
	*analysis
	// out takes the edits. The analysis' own are made again in each temporary shell.
	out *text
}

// loadsIn counts the loads within a node.
func (sp splitter) loadsIn(node syntax.Node) (count int) {
	start, end := span(node)
	if s, ok := node.(*syntax.Stmt); ok {
		start, end = offset(s.Position), commandEnd(s)
	}
	ranges := [][2]int{{start, end}}
	for _, doc := range sp.bodiesBehind(start, end) {
		ranges = append(ranges, [2]int{doc.start, doc.end})
	}
	for _, at := range sp.trail.loads {
		if slices.ContainsFunc(ranges, func(r [2]int) bool { return r[0] <= at && at <= r[1] }) {
			count++
		}
	}
	return count
}

// bodiesBehind returns the here-documents that start within [start, end) and have their bodies after it.
func (sp splitter) bodiesBehind(start, end int) (docs []*heredoc) {
	for _, doc := range sp.trail.text.heredocs {
		if at := offset(doc.redirect.OpPos); start <= at && at < end && doc.start >= end {
			docs = append(docs, doc)
		}
	}
	slices.SortFunc(docs, func(x, y *heredoc) int { return x.start - y.start })
	return docs
}

// split handles a whole line. Statements from one that leaves a value in a variable to the last that uses it share a shell.
func (sp splitter) split(stmts []*syntax.Stmt) error {
	if err := sp.checkLasting(stmts); err != nil {
		return err
	}
	at := slices.IndexFunc(sp.trail.leaves, func(l left) bool { return l.what.taint == secret })
	if at < 0 {
		sp.statements(stmts)
		return nil
	}
	kept := sp.trail.leaves[at]
	used := slices.Max(append(sp.trail.reads, -1))
	for _, l := range sp.trail.leaves {
		if used < kept.at && sp.unmasked(l) && l.name != "BASH_REMATCH" {
			return fault.New("this line would only leave "+named(l.what)+" in the shell, where it would stay unmasked",
				"give it to the command that needs it: NAME=\"$"+bindingOf(l.what)+"\" PROGRAM\nor run that command on the same line")
		}
	}
	holding := func(at int) int {
		return max(0, len(stmts)-1-slices.IndexFunc(reversed(stmts), func(s *syntax.Stmt) bool { return offset(s.Position) <= at }))
	}
	first, last := holding(kept.at), holding(max(used, kept.at))
	for _, l := range sp.trail.leaves {
		if l.what.taint == secret {
			last = max(last, holding(l.at))
		}
	}
	sp.statements(stmts[:first])
	sp.move(stmts[first:last+1], true)
	sp.statements(stmts[last+1:])
	return nil
}

// checkLasting refuses a trap or a redirect of the shell itself with a reference, which would end with its temporary shell.
func (sp splitter) checkLasting(stmts []*syntax.Stmt) error {
	for _, s := range stmts {
		call, ok := s.Cmd.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || sp.loadsIn(s) == 0 {
			continue
		}
		if name := call.Args[0].Lit(); name == "trap" || (name == "exec" && len(call.Args) == 1) {
			return fault.New(name+" with a reference would not outlast its temporary shell", "put it in ( … ) with the commands that need it")
		}
	}
	return nil
}

// unmasked reports whether an assignment is of a value itself. One of a command's output is not: that is masked, as on the screen.
func (sp splitter) unmasked(l left) bool {
	if l.what.taint != secret {
		return false
	}
	printed := 0
	for _, list := range substitutionsIn(l.stmt) {
		for _, s := range list {
			printed += sp.loadsIn(s)
		}
	}
	return printed == 0 || printed < sp.loadsIn(l.stmt)
}

func reversed(stmts []*syntax.Stmt) []*syntax.Stmt {
	stmts = slices.Clone(stmts)
	slices.Reverse(stmts)
	return stmts
}

func (sp splitter) statements(stmts []*syntax.Stmt) {
	for i := 0; i < len(stmts); i++ {
		if i+1 < len(stmts) && sp.loadsIn(stmts[i]) > 0 && strings.Contains(sp.out.source(stmts[i+1]), "PIPESTATUS") {
			sp.move(stmts[i:i+2], true)
			i++
		} else {
			sp.statement(stmts[i])
		}
	}
}

// statement moves as little of s as it can. Commands that share a pipe or a redirect stay together, since the value must pass between them.
func (sp splitter) statement(s *syntax.Stmt) {
	loads := sp.loadsIn(s)
	if loads == 0 {
		return
	}
	if decl, ok := s.Cmd.(*syntax.FuncDecl); ok {
		sp.out.insert(offset(decl.Body.Position), openSite, "{ ")
		sp.move([]*syntax.Stmt{decl.Body}, false)
		sp.out.insert(commandEnd(decl.Body), closeSite, "; }")
		return
	}
	inner, substitutions := innerLists(s)
	for _, list := range slices.Concat(inner, substitutions) {
		for _, child := range list {
			loads -= sp.loadsIn(child)
		}
	}
	if loads > 0 {
		sp.move([]*syntax.Stmt{s}, true)
		return
	}
	for _, list := range inner {
		sp.statements(list)
	}
	for _, list := range substitutions {
		if slices.ContainsFunc(list, func(s *syntax.Stmt) bool { return sp.loadsIn(s) > 0 }) {
			sp.move(list, false)
		}
	}
}

// innerLists returns the lists in s that can be moved by themselves: those of a compound command,
// and the substitutions in a command whose purpose is to change the shell.
func innerLists(s *syntax.Stmt) (inner, substitutions [][]*syntax.Stmt) {
	if len(s.Redirs) > 0 {
		return nil, nil
	}
	switch cmd := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.AndStmt || cmd.Op == syntax.OrStmt {
			inner = append(inner, []*syntax.Stmt{cmd.X, cmd.Y})
		}
	case *syntax.Block:
		inner = append(inner, cmd.Stmts)
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			inner = append(inner, cmd.Cond, cmd.Then)
		}
	case *syntax.WhileClause:
		inner = append(inner, cmd.Cond, cmd.Do)
	case *syntax.ForClause:
		inner = append(inner, cmd.Do)
	case *syntax.CaseClause:
		for _, item := range cmd.Items {
			inner = append(inner, item.Stmts)
		}
	case *syntax.CallExpr:
		if len(cmd.Args) > 0 && slices.Contains([]string{"eval", "source", "."}, cmd.Args[0].Lit()) {
			substitutions = substitutionsIn(cmd)
		}
	}
	return inner, substitutions
}

func substitutionsIn(node syntax.Node) (lists [][]*syntax.Stmt) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			lists = append(lists, node.Stmts)
		case *syntax.ProcSubst:
			lists = append(lists, node.Stmts)
		default:
			return true
		}
		return false
	})
	return lists
}

// move replaces statements by a call that runs them in a temporary shell. With returns, the user's
// shell afterwards takes over its folder and the variables that hold no value.
func (sp splitter) move(stmts []*syntax.Stmt, returns bool) {
	first, last := stmts[0], stmts[len(stmts)-1]
	start, end, after := offset(first.Position), commandEnd(last), ""
	if last.Background && len(stmts) > 1 {
		end, after = offset(last.Semicolon)+len("&"), ";"
	}
	source := sp.out.src[start:end]
	for _, doc := range sp.bodiesBehind(start, end) {
		source += "\n" + sp.out.src[doc.start:doc.closed]
		sp.out.edit(doc.start, min(doc.closed+1, len(sp.out.src)), beforeWord, func() string { return "" })
	}
	adopt := ""
	if report := sp.report(start, end); returns && report != "" && sp.runtime.Dirs.Run != "" {
		file := quote(filepath.ToSlash(filepath.Join(sp.runtime.Dirs.Run, notePrefix))) + "$$"
		source += "\n{ " + reportFunction + " " + file + report + " && :; } 9>&2 2>/dev/null"
		adopt = `{ __pentect_adopt ` + file + ` "$_" && : "$_"; } 2>/dev/null`
	}
	call := `"$__pentect_self" ` + HookCommand + " run " + sp.lastWord(last) +
		` 87< <({ __pentect_state prompt ` + quoteLine(source) + ` "$?" "$_" "$@"; } 2>/dev/null)`
	if adopt != "" {
		call = "{ " + call + "; " + adopt + "; }"
	}
	sp.out.edit(start, end, wholeCode, func() string { return call + after })
}

// report returns the arguments of __pentect_report for the statements in [start, end), or "" if they change nothing.
func (sp splitter) report(start, end int) (words string) {
	withheld := map[string]bool{}
	for _, l := range sp.trail.leaves {
		if start <= l.at && l.at < end && bindings.IsVariableName(l.name) && (l.name == "PWD" || travels(l.name, "")) {
			withheld[l.name] = withheld[l.name] || sp.unmasked(l)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(withheld)) {
		if !withheld[name] {
			words += reported(name, onlyIf(sp.keyed[name], "A")+onlyIf(sp.exported[name], "x"))
		}
	}
	return words
}

// lastWord returns a word that gives $_ what the moved command would have, if that is safe to repeat.
func (sp splitter) lastWord(s *syntax.Stmt) string {
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return "''"
	}
	word := call.Args[len(call.Args)-1]
	if text, ok := sp.trail.text.static(word); ok && (word.Lit() == "" || mentions(text)) {
		return quoteLine(text)
	}
	source := sp.trail.text.source(word)
	if len(sp.trail.leaves) > 0 || mentions(source) || strings.ContainsAny(source, "(`=?[") {
		return quoteLine(source)
	}
	return source
}
