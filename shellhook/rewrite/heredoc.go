package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pentect/bindings"
	"pentect/exec/argv"
	"pentect/internal/fault"
	"pentect/shellhook"
)

// A heredoc is a here-document or a here-string. A shell writes a long one to a temporary file, and zsh and old
// versions of bash every one, so one that may hold a value becomes a process substitution.
type heredoc struct {
	redirect *syntax.Redirect
	// The body is [start, end), and its delimiter ends at closed.
	start, end, closed int
	quoting            quoting
	// isCode is set when a shell reads the document as its script.
	isCode bool
	piped  bool
}

// heredoc walks a document. c is the simple command that reads it, if it is one.
func (w walker) heredoc(r *syntax.Redirect, c *call) {
	doc := w.newHeredoc(r)
	at := offset(r.Pos())
	if doc == nil {
		w.refuse(at, fault.WithHint(fmt.Errorf("%w: a here-document has no closing line", ErrIncomplete), "end it with its delimiter on a line of its own"))
		return
	}
	if doc.isMisread(w.text) {
		w.refuse(at, fault.New("it is not clear where a here-document ends", "choose a plain word as its delimiter, that ends no other line of it"))
		return
	}
	w.heredocs = append(w.heredocs, doc)
	w = w.readerOf(doc, c)
	before := len(w.references)
	var expansions []syntax.WordPart
	if r.Op == syntax.WordHdoc {
		w.word(r.Word)
		w.pieces(r.Word.Parts, bare, func(string) {}, func(part syntax.WordPart) { expansions = append(expansions, part) })
	} else {
		w.quoting = doc.quoting
		doc.each(w.literal, func(part syntax.WordPart) { expansions = append(expansions, part) })
		w.parts(expansions)
	}
	loads := slices.ContainsFunc(w.references[before:], func(r reference) bool { return r.ref != bindings.Ref{} })
	// An assignment in the document would be lost in a subshell.
	doc.piped = loads || (slices.ContainsFunc(expansions, mayHoldSecret) && !slices.ContainsFunc(expansions, changesVariable))
	w.needsGate = w.needsGate || doc.piped
	w.addsJobs = w.addsJobs || doc.piped
	if c != nil && !doc.isCode && r.Op != syntax.WordHdoc {
		w.checkRemoteScript(doc, c)
	}
	switch {
	case !doc.isCode:
	case len(expansions) > 0:
		w.refuseExpandedSecret(&syntax.Word{Parts: expansions}, c.program())
	case r.Op == syntax.WordHdoc:
		code, _ := w.static(r.Word)
		w.readAhead(code, at, c)
	default:
		w.readAhead(doc.bytes(w.text, doc.start, doc.end), doc.start, c)
	}
}

// checkRemoteScript refuses a binding that a document would leave for another machine's shell to expand.
func (w walker) checkRemoteScript(doc *heredoc, c *call) {
	var literal strings.Builder
	doc.each(func(start, end int) { literal.WriteString(doc.bytes(w.text, start, end) + " ") }, func(syntax.WordPart) {})
	if !shellhook.Mentions(literal.String()) {
		return
	}
	args := c.written
	if at, elsewhere := argv.ProgramAt(args); !elsewhere && shellhook.ProgramName(args[at]) == "ssh" {
		args = append(slices.Clip(args), "sh") // with no command, ssh starts a shell
	}
	if err := shellhook.CheckScriptReach(args, literal.String(), shellhook.Run{Catalog: w.store}); err != nil {
		w.references = append(w.references, reference{at: doc.start})
		w.refuse(doc.start, err)
	}
}

// readerOf returns the walker for a document's text.
func (w walker) readerOf(doc *heredoc, c *call) walker {
	if descriptor := doc.redirect.N; descriptor != nil && descriptor.Value != "0" {
		return w.sending("descriptor "+descriptor.Value, shellhook.ViaDescriptor)
	}
	if c == nil {
		return w.sending("redirect", shellhook.ViaStdin)
	}
	shell, isShell := shellhook.FindShell(c.written)
	doc.isCode = isShell && c.kind == program && shell.Source == shellhook.FromStdin
	if doc.isCode {
		w.reading = asCode
	} else if !w.passesOutput && c.kind == program && w.isMessage(c) && !shellhook.ReadsCode(c.written) {
		w.reading = asMessage
	}
	return w.sending(c.program(), shellhook.ViaStdin)
}

func mayHoldSecret(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.ArithmExp:
		return false
	case *syntax.ParamExp:
		return part.Param == nil || part.Exp != nil || part.Repl != nil || (!part.Length && !isShellsOwn(part.Param.Value))
	}
	return true
}

func changesVariable(part syntax.WordPart) (changes bool) {
	syntax.Walk(part, func(node syntax.Node) bool {
		_, isSubshell := node.(*syntax.Stmt)
		changes = changes || hasEffect(node)
		return !isSubshell
	})
	return changes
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
		joined.WriteString(line)
		if strings.TrimLeft(joined.String(), indent) == delimiter {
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
	doc.start = doc.end
	if r.Hdoc != nil {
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
	if d.redirect.Op == syntax.WordHdoc {
		return t.renderNode(d.redirect.Word) + `$'\n'`
	}
	var word strings.Builder
	d.each(func(start, end int) {
		for _, h := range t.handlesIn(start, end) {
			if d.isCode {
				break
			}
			word.WriteString(QuoteLine(d.bytes(t, start, h.Start)) + `"${` + loaded(h.Handle.Referent()) + `?}"`)
			start = h.End
		}
		word.WriteString(QuoteLine(d.bytes(t, start, end)))
	}, func(part syntax.WordPart) {
		word.WriteString(`"` + t.renderNode(part) + `"`)
	})
	return word.String()
}

// finishHeredocs rewrites the documents that must be piped. Those whose bodies follow each other go
// together, since the blank lines that replace one body would else become the start of the next.
func (s *Script) finishHeredocs() {
	docs := s.heredocs
	slices.SortFunc(docs, func(x, y *heredoc) int { return x.start - y.start })
	for len(docs) > 0 {
		run := 1
		for run < len(docs) && docs[run-1].closed > 0 && docs[run].start == docs[run-1].closed+1 {
			run++
		}
		if slices.ContainsFunc(docs[:run], func(d *heredoc) bool { return d.piped }) {
			for _, doc := range docs[:run] {
				doc.pipe(s.text)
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
		writer := "{ __pentect_document && :; } >/dev/null 2>&1; __pentect_text[1]=" + word() + " || :; __pentect_write"
		if t.isZsh() {
			writer = " (" + writer + ") || __pentect_unwritten" // ${name?} ends a subshell without its traps
		}
		return "< <(" + writer + ")"
	})
	if d.redirect.Op != syntax.WordHdoc {
		t.edit(d.start, d.closed, enclosing, func() string {
			return strings.Repeat("\n", max(0, strings.Count(t.src[d.start:d.closed], "\n")-strings.Count(word(), "\n")))
		})
	}
}
