package rewrite

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
	"pentect/shellhook"
)

// A SimpleCommand is a text in which a shell has nothing to do but set variables and start a program:
//
//	PGPASSWORD=$PENTECT_DB_PASSWORD PGSSLMODE=require psql -c 'select 1'
type SimpleCommand struct {
	Words []string
	// Values are the variables that get a whole value, and Texts those that get literal text.
	Values map[string]bindings.Ref
	Texts  map[string]string
	// Host is the first that the words name, for the activity log.
	Host string
}

// Simple returns the text as a SimpleCommand, if it is one.
func (s *Script) Simple() (simple SimpleCommand, ok bool) {
	node, ok := s.onlyCall()
	if !ok {
		return simple, false
	}
	simple = SimpleCommand{Values: map[string]bindings.Ref{}, Texts: map[string]string{}, Host: s.sites[0].host}
	for _, word := range node.Args {
		text, ok := s.asWritten(word)
		if !ok {
			return simple, false
		}
		simple.Words = append(simple.Words, text)
	}
	assigned := map[string]bool{}
	for _, assign := range node.Assigns {
		name := assign.Name.Value
		if assign.Value == nil || assign.Append || assign.Index != nil || assigned[name] {
			return simple, false
		}
		assigned[name] = true
		if ref, ok := s.onlyReference(assign.Value); ok {
			simple.Values[name] = ref
		} else if simple.Texts[name], ok = s.asWritten(assign.Value); !ok {
			return simple, false
		}
	}
	return simple, true
}

// onlyCall returns the call of a program that is all of the text, and whose site has no work but the gate's check.
func (s *Script) onlyCall() (*syntax.CallExpr, bool) {
	if !s.IsOneList() || len(s.sites) != 1 || len(s.sites[0].calls) != 1 {
		return nil, false
	}
	stmt := s.file.Stmts[0]
	node, isCall := stmt.Cmd.(*syntax.CallExpr)
	if !isCall || len(node.Args) == 0 || stmt.Negated || len(stmt.Redirs) > 0 {
		return nil, false
	}
	c := s.newCall(node)
	isPrefix := c.passesFunctions || slices.Contains([]string{"command", "builtin", "exec"}, c.written[0])
	return node, c.kind == program && !isPrefix && c.final() == c.written[0]
}

// asWritten returns a word without its quotes, if no expansion can change it and it mentions no value.
func (s *Script) asWritten(word *syntax.Word) (string, bool) {
	for _, part := range word.Parts {
		lit, isBare := part.(*syntax.Lit)
		isPattern := isBare && strings.ContainsAny(lit.Value, "*?[{~")
		dependsOnLocale := strings.HasPrefix(s.source(part), "$") // $'…' and $"…"
		if isPattern || dependsOnLocale {
			return "", false
		}
	}
	text, isStatic := s.static(word)
	return text, isStatic && !shellhook.Mentions(text)
}

// onlyReference returns the value that is all of a word: $PENTECT_X, "${PENTECT_X}" or a handle.
func (s *Script) onlyReference(word *syntax.Word) (bindings.Ref, bool) {
	written := s.source(word)
	if inner, isQuoted := strings.CutPrefix(written, `"`); isQuoted {
		written = strings.TrimSuffix(inner, `"`)
	}
	mentions := shellhook.ReferencesIn(written)
	if len(mentions) != 1 || mentions[0].Start > 0 || mentions[0].End < len(written) {
		return bindings.Ref{}, false
	}
	return mentions[0].Ref, true
}
