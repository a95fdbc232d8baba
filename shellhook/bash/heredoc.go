package bash

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/internal/fault"
)

// A heredoc is a here-document or a here-string. Bash writes a long one to a temporary file, and old
// versions every one, so one that may hold a value becomes a process substitution.
type heredoc struct {
	redirect *syntax.Redirect
	// The body is [start, end), and its delimiter ends at closed.
	start, end, closed int
	quoting            quoting
	piped              bool
	// script is set when a shell reads the document as its script.
	script *code
}

func (a *analysis) heredoc(s *syntax.Stmt, r *syntax.Redirect) field {
	t := a.text
	doc := t.heredocs[r]
	if doc == nil {
		if doc = t.newHeredoc(r); doc == nil {
			a.refuse(fault.WithHint(fmt.Errorf("%w: a here-document has no closing line", errIncomplete), "end it with its delimiter on a line of its own"))
			return field{}
		}
		if doc.isMisread(t) {
			a.refuse(fault.New("it is not clear where a here-document ends", "choose a plain word as its delimiter, that ends no other line of it"))
			return field{}
		}
		t.heredocs[r] = doc
	}
	if shell, ok := a.shellOnStdin(s, r); ok {
		doc.script = a.scriptOnStdin(s, shell, doc)
		return field{}
	}
	var content value
	if r.Op == syntax.WordHdoc {
		content = value{a.word(r.Word, context{})}
	} else {
		doc.each(func(start, end int) {
			content = append(content, a.literal(start, end, context{quoting: doc.quoting}))
		}, func(part syntax.WordPart) {
			content = append(content, a.word(&syntax.Word{Parts: []syntax.WordPart{part}}, context{quoting: document}))
		})
	}
	if content.tainted() {
		doc.piped, a.losesJob = true, true
	}
	return content.joined("")
}

// isMisread reports whether bash would close the document elsewhere than the parser has: that takes ${x}END
// for a closing line, and misses one that is continued, stands inside an expansion, or was written with escapes.
func (d *heredoc) isMisread(t *text) bool {
	if d.redirect.Op == syntax.WordHdoc {
		return false
	}
	indent := ""
	if d.redirect.Op == syntax.DashHdoc {
		indent = "\t"
	}
	delimiter, _ := t.static(d.redirect.Word)
	if strings.TrimLeft(t.src[d.end:d.closed], indent) != delimiter {
		return true
	}
	var joined strings.Builder
	for line := range strings.Lines(t.src[d.start:d.end]) {
		if line = strings.TrimSuffix(line, "\n"); d.quoting == document && escaped(line) {
			joined.WriteString(line[:len(line)-1])
			continue
		}
		if joined.WriteString(line); strings.TrimLeft(joined.String(), indent) == delimiter {
			return true
		}
		joined.Reset()
	}
	return false
}

func (t *text) newHeredoc(r *syntax.Redirect) *heredoc {
	doc := &heredoc{redirect: r, quoting: document}
	if r.Op == syntax.WordHdoc {
		return doc
	}
	if !r.ClosePos.IsValid() {
		return nil
	}
	delimiter, _ := t.static(r.Word)
	doc.end, doc.closed = t.lineStart(offset(r.ClosePos)), min(offset(r.ClosePos)+len(delimiter), len(t.src))
	if doc.start = doc.end; r.Hdoc != nil {
		doc.start = min(t.lineStart(offset(r.Hdoc.Pos())), doc.end)
	}
	if strings.ContainsAny(t.source(r.Word), `'"\`) {
		doc.quoting = quotedDocument
	}
	return doc
}

// hasOpenHeredoc reports a here-document without a closing line, which the parser lets end with the text.
func (t *text) hasOpenHeredoc() bool {
	for node := range syntax.Preorder(t.file) {
		if r, ok := node.(*syntax.Redirect); ok && (r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc) && !r.ClosePos.IsValid() {
			return true
		}
	}
	return false
}

// each goes through a body's stretches of literal source and its expansions.
func (d *heredoc) each(literal func(start, end int), expansion func(syntax.WordPart)) {
	at := d.start
	if body := d.redirect.Hdoc; body != nil {
		for _, part := range body.Parts {
			if _, isLiteral := part.(*syntax.Lit); !isLiteral {
				literal(at, offset(part.Pos()))
				expansion(part)
				at = offset(part.End())
			}
		}
	}
	literal(at, d.end)
}

// bytes returns what a stretch of the body stands for.
func (d *heredoc) bytes(t *text, start, end int) string {
	if d.redirect.Op != syntax.DashHdoc {
		return unescape(t.src[start:end], d.quoting)
	}
	var out strings.Builder
	startsLine := start == t.lineStart(start)
	for line := range strings.Lines(t.src[start:end]) {
		if startsLine {
			line = strings.TrimLeft(line, "\t")
		}
		startsLine = d.quoting == quotedDocument || !escaped(strings.TrimSuffix(line, "\n"))
		out.WriteString(line)
	}
	return unescape(out.String(), d.quoting)
}

// word returns the document as one word.
func (d *heredoc) word(t *text) string {
	if d.script != nil {
		return d.script.word(quoteLine)
	}
	if d.redirect.Op == syntax.WordHdoc {
		return t.renderNode(d.redirect.Word) + `$'\n'`
	}
	var word strings.Builder
	d.each(func(start, end int) {
		for _, h := range t.handlesIn(start, end) {
			word.WriteString(quoteLine(d.bytes(t, start, h.Start)) + `"${` + loaded(h.Handle.Ref()) + `?}"`)
			start = h.End
		}
		word.WriteString(quoteLine(d.bytes(t, start, end)))
	}, func(part syntax.WordPart) {
		word.WriteString(`"` + t.renderNode(part) + `"`)
	})
	return word.String()
}

// finishHeredocs rewrites the documents that must be piped. Those whose bodies follow each other go
// together, since the blank lines that replace one body would else become the start of the next.
func (a *analysis) finishHeredocs() {
	t := a.text
	var docs []*heredoc
	for _, doc := range t.heredocs {
		doc.piped = doc.piped || (doc.script != nil && doc.script.text.edited())
		docs = append(docs, doc)
	}
	slices.SortFunc(docs, func(x, y *heredoc) int { return x.start - y.start })
	for len(docs) > 0 {
		run := 1
		for run < len(docs) && docs[run-1].closed > 0 && docs[run].start == docs[run-1].closed+1 {
			run++
		}
		if slices.ContainsFunc(docs[:run], func(d *heredoc) bool { return d.piped }) {
			for _, doc := range docs[:run] {
				doc.pipe(t)
			}
		}
		docs = docs[run:]
	}
}

func (d *heredoc) pipe(t *text) {
	var rendered string
	word := func() string {
		if rendered == "" {
			rendered = d.word(t)
		}
		return rendered
	}
	t.edit(offset(d.redirect.OpPos), offset(d.redirect.Word.End()), replacement, func() string {
		return "< <({ __pentect_document && :; } >/dev/null 2>&1; __pentect_text[0]=" + word() + " || :; __pentect_write)"
	})
	if d.redirect.Op != syntax.WordHdoc {
		// It sorts before an edit of the body's first word, and so hides it.
		t.edit(d.start, d.closed, beforeWord, func() string {
			return strings.Repeat("\n", max(0, strings.Count(t.src[d.start:d.closed], "\n")-strings.Count(word(), "\n")))
		})
	}
}
