package mask

import (
	"encoding/binary"
	"strings"
)

// finish records the pattern that t has read, if what is around it allows.
func (w *walker) finish(t *thread) {
	pattern := w.index.patterns[t.sum]
	if pattern.verbatim && t.end-w.start != t.size || w.depth > 0 && t.size < minTelling || t.broken && t.size < minWrapped {
		return
	}
	verdict := yes
	switch w.kind {
	case kindShort:
		verdict = w.isWholeToken(w.start, t.end)
	case kindWord:
		verdict = w.standsAsSecret(w.start, t.end)
	}
	m := match{start: w.start, end: t.end, telling: t.telling, entry: pattern.entry}
	if m.telling == undecided {
		m.telling = m.start
	}
	switch verdict {
	case yes:
		w.recordLines(t, m)
	case notYet:
		w.openings = append(w.openings, opening{start: m.start, telling: m.start, grip: firmIf(t.size >= minTelling)})
	}
}

// finishTruncated records the start of a token that a table or log has cut short with an ellipsis.
func (w *walker) finishTruncated(t *thread) {
	head, rest := w.text[w.start:t.at], w.text[t.at:]
	if w.kind != kindToken || t.size < minToken || t.size >= windowSize || t.size != len(head) || !identifies(head) {
		return
	}
	for _, ellipsis := range [...]string{"...", "…"} {
		if size := min(len(rest), len(ellipsis)); string(rest[:size]) != ellipsis[:size] {
			continue
		} else if size == len(ellipsis) {
			first := w.index.patterns[w.index.of(domainHead, binary.BigEndian.Uint64(head))]
			w.matches = append(w.matches, match{start: w.start, end: t.at, telling: w.start, entry: first.entry, piece: true})
		} else if w.more {
			w.openings = append(w.openings, opening{start: w.start, telling: w.start, grip: gripFirm})
		}
	}
}

// endChain records the windows that a walk went through, as one match.
func (w *walker) endChain() {
	t := &w.best
	if t.size < windowSize {
		return
	}
	start := w.start
	if escape, ok := w.escapeOver(start); ok && escape.end > start && w.text[start] != '\\' {
		// The n of \n matched by chance. Hiding it would leave half an escape.
		start = escape.end
	}
	end := t.end
	if spanBack(w.text[start:end], isBackslash)%2 == 1 && end < len(w.text) && strings.IndexByte(`"\/bfnrtu`, w.text[end]) >= 0 {
		end-- // so did the backslash of \n
	}
	w.matches = append(w.matches, match{start: start, end: end, telling: max(start, t.telling), entry: t.entry, piece: true})
	w.skipWindows()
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
	if r.count++; w.start >= r.end {
		r.count = 0
	}
	if r.end = max(r.end, w.best.end); r.count > maxRepeats {
		w.matches = append(w.matches, match{start: w.start, end: w.best.end, telling: w.start, entry: noEntry, piece: true})
		r.skipTo = w.best.end - 1
	}
}

// open records that the text ends before t is decided. inEscape says that it ends inside one.
func (w *walker) open(t *thread, inEscape bool) {
	if t.complete && !w.canGoOn(t) {
		return
	}
	if w.kind == kindShort && t.size > 0 && w.followsToken(w.start) || w.kind == kindWord && w.siteOf(w.start) == 0 {
		return
	}
	w.openings = append(w.openings, opening{w.start, t.telling, w.gripOn(t, inEscape)})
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
