package mask

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// finish records the pattern that t has read, if what is around it allows.
func (w *walker) finish(t *thread) {
	pattern := w.index.patterns[t.sum]
	altered := pattern.verbatim && t.end-w.start != t.size
	byChance := w.depth > 0 && t.size < minSignificant || t.broken && t.size < minWrapped // "471" in base64, or "47\n11"
	if altered || byChance {
		return
	}
	verdict := yes
	switch w.kind {
	case kindShort:
		if !w.skipsBounds(t.size) {
			verdict = w.isWholeToken(w.start, t.end)
		}
	case kindWord:
		verdict = w.standsAsSecret(w.start, t.end)
	}
	m := match{start: w.start, end: t.end, significant: t.significant, entry: pattern.entry}
	if pattern.part || t.margin > 0 {
		m.form = formPart
	}
	if m.significant == notSignificant {
		m.significant = m.start
	}
	switch verdict {
	case yes:
		if exact := m.end-m.start == t.size; !exact && w.depth == 0 && t.margin == 0 && w.splitsEscape(extent{m.start, m.end}) {
			m.end--
			m.significant = min(m.significant, m.end)
		}
		w.recordLines(t, m)
	case notYet:
		w.partials = append(w.partials, partial{m.start, m.start, holdAlwaysIf(t.size >= minSignificant)})
	}
}

// skipsBounds reports whether a short value counts even inside a token. In base64 or hex, the bytes around it
// may be no more than the letters of a neighbouring secret, decoded, and a second masking would not see those.
func (w *walker) skipsBounds(size int) bool { return w.depth > 0 && size > minSignificant }

// finishTruncated records the start of a token that a table or log has cut short with an ellipsis.
func (w *walker) finishTruncated(t *thread) {
	head, rest := w.text[w.start:t.at], w.text[t.at:]
	isHead := w.kind == kindToken && minToken <= t.size && t.size < windowSize
	if !isHead || t.size != len(head) || !identifies(head) {
		return
	}
	first := w.index.patterns[w.index.of(domainHead, binary.BigEndian.Uint64(head))]
	if w.index.isRetired(first.entry) {
		return
	}
	for _, ellipsis := range [...]string{"...", "…"} {
		if size := min(len(rest), len(ellipsis)); string(rest[:size]) != ellipsis[:size] {
			continue
		} else if size == len(ellipsis) {
			w.matches = append(w.matches, match{start: w.start, end: t.at, significant: w.start, entry: first.entry, piece: true})
		} else if w.more {
			w.partials = append(w.partials, partial{start: w.start, significant: w.start, holding: holdAlways})
		}
	}
}

// endChain records the windows that a walk went through, as one match.
func (w *walker) endChain() {
	t := &w.best
	if t.size < windowSize {
		return
	}
	e := w.withoutSyntax(extent{w.start, t.end})
	w.matches = append(w.matches, match{
		start: e.start, end: e.end, significant: min(e.end, max(e.start, t.significant)), lag: e.start - w.start,
		entry: t.entry, piece: true,
	})
	w.skipWindows()
}

// withoutSyntax takes off a piece's ends what may have matched by chance and
// belongs to the JSON around it: half of an escape, or a string's quote.
func (w *walker) withoutSyntax(e extent) extent {
	if escape, ok := w.escapeOver(e.start); ok && escape.end > e.start && w.text[e.start] != '\\' {
		e.start = escape.end
	}
	if w.depth > 0 || e.start >= e.end {
		return e
	}
	if quote := e.start + span(w.text[e.start:e.end-1], isBackslash); w.text[quote] == '"' {
		e.start = quote + 1
	}
	switch piece := w.text[e.start:e.end]; {
	case bytes.HasSuffix(piece, []byte(`"`)):
		e.end -= 1 + spanBack(piece[:len(piece)-1], isBackslash)
	case w.splitsEscape(e):
		e.end--
	}
	return e
}

// splitsEscape reports whether e ends in the backslash of a JSON escape.
func (src source) splitsEscape(e extent) bool {
	return spanBack(src.text[e.start:e.end], isBackslash)%2 == 1 &&
		e.end < len(src.text) && strings.IndexByte(`"\/bfnrtu`, src.text[e.end]) >= 0
}

// skipWindows passes over the windows that end within the best match.
func (w *walker) skipWindows() {
	t, r := &w.best, &w.repeats[domainWindow]
	bytesEach := (t.end - w.start + t.size - 1) / t.size
	r.skipTo = max(r.skipTo, t.end-(windowSize-1)*bytesEach)
}

// countRepeat hides text that keeps matching the start of a value, and moves past it.
func (w *walker) countRepeat() {
	r := &w.repeats[w.kind]
	r.count++
	if w.start >= r.end {
		r.count = 0
	}
	r.end = max(r.end, w.best.end)
	if r.count > maxRepeats {
		w.matches = append(w.matches, match{start: w.start, end: w.best.end, significant: w.start, entry: noEntry, piece: true})
		r.skipTo = w.best.end - 1
	}
}

// giveUp ends a walk that has too many readings, and hides all that any of them has matched.
func (w *walker) giveUp(reached int) {
	clear(w.stack)
	w.stack = w.stack[:0]
	w.matches = append(w.matches, match{start: w.start, end: reached, significant: w.start, entry: noEntry, piece: true})
	w.repeats[w.kind].skipTo = reached
	if w.more && reached == len(w.text) {
		w.partials = append(w.partials, partial{w.start, w.start, holdAlways})
	}
}

// open records that the text ends before t is decided. inEscape says that it ends inside one.
func (w *walker) open(t *thread, inEscape bool) {
	if t.complete && !w.canGoOn(t) {
		return
	}
	insideToken := w.kind == kindShort && w.depth == 0 && t.size > 0 && w.followsToken(w.start) // 4711 in 147110
	if insideToken || w.kind == kindWord && w.siteOf(w.start) == 0 {
		return
	}
	w.partials = append(w.partials, partial{w.start, t.significant, w.holdingOf(t, inEscape)})
}

func (w *walker) canGoOn(t *thread) bool {
	if w.kind == domainWindow && t.size == maxChain {
		return false
	}
	for c := range 256 {
		if next := *t; w.advance(&next, byte(c)) {
			return true
		}
	}
	return false
}
