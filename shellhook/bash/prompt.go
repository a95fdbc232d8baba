package bash

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/internal/fault"
	"pentect/shellhook"
)

// The first letter of the answer to a line.
const (
	lineNative     = "n"
	lineIncomplete = "i"
	lineReplaced   = "r"
)

// Line answers the prompt hook: whether a line runs as it is, needs more lines, or is replaced by the
// text behind the first letter. For a refused line, that text prints the refusal.
func Line(s *State, store shellhook.Store) (answer string, refusal error) {
	text, err := rewriteLine(s, store)
	switch {
	case errors.Is(err, errIncomplete):
		return lineIncomplete, nil
	case err != nil:
		message := strings.TrimSuffix(fault.Message(err), "\n")
		return lineReplaced + "__pentect_refuse " + quoteLine(message), err
	case text == "":
		return lineNative, nil
	case strings.Contains(text, "\n"):
		return lineReplaced + "eval " + quoteLine(text), nil
	}
	return lineReplaced + text, nil
}

// Unfinished returns the lines at the end of pasted text that bash cannot have run yet.
func Unfinished(s *State) string {
	pasted := s.text()
	if _, err := parse(pasted, 1); err != nil && !errors.Is(err, errIncomplete) {
		return ""
	}
	for end := len(pasted); end > 0; end = strings.LastIndexByte(pasted[:end-1], '\n') + 1 {
		if t, err := parse(pasted[:end], 1); err == nil && !t.hasOpenHeredoc() && !escaped(pasted[:end-1]) {
			return pasted[end:]
		}
	}
	return pasted
}

func rewriteLine(s *State, store shellhook.Store) (string, error) {
	if !mentions(s.text()) {
		return "", nil
	}
	if escaped(s.text()) {
		return "", errIncomplete
	}
	t, err := parse(s.text(), 1)
	if err == nil && t.expandAliases(s.aliases) {
		t, err = parse(t.render(), 1)
	}
	if err != nil {
		return "", err
	}
	rt, err := newRuntime(store)
	if err != nil {
		return "", err
	}
	sp := splitter{newAnalysis(store, rt), &text{src: t.src, edits: map[editKey]edit{}}}
	s.inform(sp.analysis)
	if err := sp.run(t); err != nil {
		return "", err
	}
	if err := sp.split(t.file.Stmts); err != nil {
		return "", err
	}
	for key, e := range t.edits {
		// What is left outside the temporary shells are pentect's own arguments.
		if key.rank == replacement && e.end > e.start && !strings.Contains(e.text(), "__pentect") && !strings.Contains(e.text(), "__PENTECT") && t.src[e.start] != '`' {
			sp.out.edits[key] = e
		}
	}
	if len(sp.out.edits) == 0 {
		return "", nil
	}
	return sp.out.render(), nil
}

// expandAliases writes out the aliases of a line, so that the analysis sees which programs run.
func (t *text) expandAliases(aliases map[string]string) bool {
	for node := range syntax.Preorder(t.file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		var seen []string
		name, rest := call.Args[0].Lit(), ""
		for aliases[name] != "" && !slices.Contains(seen, name) {
			seen = append(seen, name)
			first, more, _ := strings.Cut(strings.TrimSpace(aliases[name]), " ")
			name, rest = first, strings.TrimRight(" "+more, " ")+rest
		}
		if slices.Contains(seen, name) {
			name = `\` + name
		}
		if start, end := span(call.Args[0]); len(seen) > 0 {
			t.replace(start, end, name+rest)
		}
	}
	return len(t.edits) > 0
}
