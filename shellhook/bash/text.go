package bash

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
	"pentect/internal/fault"
)

// A text is one parsed piece of shell source, and the edits to it. It is never printed from its
// syntax tree: whatever no edit covers stays byte for byte, and so do the line numbers.
type text struct {
	src       string
	file      *syntax.File
	firstLine int
	// depth counts the texts that this one is nested in.
	depth    int
	newlines []int
	// last is the command that bash would exec, if the text is given to it with -c.
	last *syntax.Stmt

	handles   []bindings.Match
	accounted map[int]bool // by a handle's offset
	// afterDollar are the handles that stand where a parameter's name belongs.
	afterDollar []bindings.Match

	edits    map[editKey]edit
	sorted   []edit
	sites    map[*syntax.Stmt]*site
	guards   map[*syntax.CallExpr]*guard
	heredocs map[*syntax.Redirect]*heredoc
	nested   map[int]*code
}

// A rank orders the edits at one offset.
type rank uint8

const (
	shellName rank = iota
	afterWord
	closeSite
	afterJob
	openSite
	beforeCommand
	beforeWord
	beforeTrap
	wholeCode
	replacement
	cosmetic
)

// essential reports whether such an edit by itself makes a text worth rewriting.
func (r rank) essential() bool {
	return r != cosmetic && r != wholeCode && r != shellName && r != beforeTrap
}

type editKey struct {
	start int
	rank  rank
}

// An edit's text is computed when the analysis is over.
type edit struct {
	editKey
	end  int
	text func() string
}

func parse(src string, firstLine int) (*text, error) {
	t := &text{
		src: src, firstLine: firstLine,
		accounted: map[int]bool{}, edits: map[editKey]edit{}, sites: map[*syntax.Stmt]*site{},
		guards: map[*syntax.CallExpr]*guard{}, heredocs: map[*syntax.Redirect]*heredoc{}, nested: map[int]*code{},
	}
	for at := range len(src) {
		if src[at] == '\n' {
			t.newlines = append(t.newlines, at)
		}
	}
	if at := strings.IndexByte(src, 0); at >= 0 {
		return nil, fault.New(fmt.Sprintf("line %d: the script has a NUL byte", t.line(at)), "save it as UTF-8 text")
	}
	source := []byte(src)
	t.handles = slices.Collect(bindings.FindHandles(source))
	parser := syntax.NewParser(syntax.KeepComments(true))
	disguise(source, t.handles, "@@")
	file, err := parser.Parse(bytes.NewReader(source), "")
	if err != nil {
		// Arithmetic takes only a name, which elsewhere could run into one that stands before it.
		disguise(source, t.handles, "__")
		var again error
		if file, again = parser.Parse(bytes.NewReader(source), ""); again != nil {
			return nil, t.syntaxError(err)
		}
	}
	regroup(file)
	t.file = file
	return t, nil
}

// disguise overwrites what the parser would misread with ordinary bytes: a handle's brackets, which
// look like a here-document, and the carriage returns and invalid UTF-8 that bash takes as they are.
func disguise(source []byte, handles []bindings.Match, filler string) {
	for _, h := range handles {
		copy(source[h.Start:], filler)
		copy(source[h.End-2:], filler)
	}
	for at := 0; at < len(source); {
		r, size := utf8.DecodeRune(source[at:])
		if r == '\r' || (r == utf8.RuneError && size == 1) {
			source[at] = ','
		}
		at += size
	}
}

// errIncomplete marks a syntax error that more lines could mend.
var errIncomplete = errors.New("the script ends too early")

func (t *text) syntaxError(err error) error {
	cause, at := errors.New("the script does not parse"), 0
	if parseErr, ok := errors.AsType[syntax.ParseError](err); ok {
		at = offset(parseErr.Pos)
		if syntax.IsIncomplete(err) {
			cause = errIncomplete
		}
		cause = fmt.Errorf("%w: %s", cause, parseErr.Text)
	} else if langErr, ok := errors.AsType[syntax.LangError](err); ok {
		at, cause = offset(langErr.Pos), fmt.Errorf("%w: bash has no %s", cause, langErr.Feature)
	}
	return fault.WithHint(fmt.Errorf("line %d: %w", t.line(at), cause), "text with a reference must be valid bash; check it with bash -n")
}

func offset(pos syntax.Pos) int { return int(pos.Offset()) }

func span(node syntax.Node) (start, end int) { return offset(node.Pos()), offset(node.End()) }

func (t *text) source(node syntax.Node) string {
	start, end := span(node)
	return t.src[start:end]
}

func (t *text) line(at int) int {
	before, _ := slices.BinarySearch(t.newlines, at)
	return t.firstLine + before
}

func (t *text) lineStart(at int) int { return strings.LastIndexByte(t.src[:at], '\n') + 1 }

func (t *text) handlesIn(start, end int) []bindings.Match {
	byStart := func(h bindings.Match, at int) int { return cmp.Compare(h.Start, at) }
	first, _ := slices.BinarySearchFunc(t.handles, start, byStart)
	last, _ := slices.BinarySearchFunc(t.handles, end, byStart)
	return t.handles[first:last]
}

func (t *text) edit(start, end int, rank rank, text func() string) {
	key := editKey{start, rank}
	t.edits[key] = edit{key, end, text}
}

func (t *text) replace(start, end int, with string) {
	t.edit(start, end, replacement, func() string { return with })
}

func (t *text) insert(at int, rank rank, what string) {
	t.edit(at, at, rank, func() string { return what })
}

// edited reports whether the text cannot run as it was written.
func (t *text) edited() bool {
	for key := range t.edits {
		if key.rank.essential() {
			return true
		}
	}
	for _, c := range t.nested {
		if c.text.edited() {
			return true
		}
	}
	return false
}

func (t *text) render() string { return t.renderRange(0, len(t.src), true) }

// renderInside renders words or a part of one, without the edits that surround or replace them as a whole.
func (t *text) renderInside(start, end int) string { return t.renderRange(start, end, false) }

func (t *text) renderNode(node syntax.Node) string { return t.renderInside(span(node)) }

// renderRange applies the edits within [start, end). One edit hides those inside the range that it replaces.
func (t *text) renderRange(start, end int, withEdges bool) string {
	if len(t.sorted) != len(t.edits) {
		t.sorted = t.sorted[:0]
		for _, e := range t.edits {
			t.sorted = append(t.sorted, e)
		}
		slices.SortFunc(t.sorted, func(a, b edit) int { return cmp.Or(a.start-b.start, int(a.rank)-int(b.rank)) })
	}
	first, _ := slices.BinarySearchFunc(t.sorted, start, func(e edit, at int) int { return e.start - at })
	var out strings.Builder
	at := start
	for _, e := range t.sorted[first:] {
		if e.start > end {
			break
		}
		onEdge := (e.start == start && e.rank < replacement) || e.start == end
		if e.start < at || e.end > end || (onEdge && !withEdges) {
			continue
		}
		out.WriteString(t.src[at:e.start])
		if (e.rank == openSite || e.rank == wholeCode) && e.start > start && touchesKeyword(t.src, e.start) {
			out.WriteByte(' ')
		}
		out.WriteString(e.text())
		at = e.end
	}
	out.WriteString(t.src[at:end])
	return out.String()
}

// touchesKeyword reports whether a statement that starts with an operator stands right after
// a reserved word, as in `{<file cat; }` or `do(cat)`. What goes before it needs a space.
func touchesKeyword(src string, at int) bool {
	if at == len(src) || !strings.ContainsRune("(<>&", rune(src[at])) {
		return false
	}
	word := src[max(0, at-len(" while")):at]
	word = word[strings.LastIndexAny(word, " \t\n;&|()`")+1:]
	return slices.Contains([]string{"{", "!", "if", "then", "elif", "else", "while", "until", "do", "time"}, word)
}

// commandEnd is the end of a statement's own line of words: before any ; or &, and any here-document's body.
func commandEnd(s *syntax.Stmt) int {
	end := offset(s.Position)
	switch cmd := s.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		end = commandEnd(cmd.Y)
	case *syntax.FuncDecl:
		end = commandEnd(cmd.Body)
	case *syntax.CoprocClause:
		end = commandEnd(cmd.Stmt)
	case *syntax.TimeClause:
		if end = offset(cmd.End()); cmd.Stmt != nil {
			end = commandEnd(cmd.Stmt)
		}
	default:
		end = offset(cmd.End())
	}
	for _, r := range s.Redirs {
		end = max(end, offset(r.Word.End()))
	}
	return end
}
