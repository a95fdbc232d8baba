package mask

import (
	"encoding/binary"
	"math/bits"

	"pentect/broker/detect"
)

// isTelling reports whether ordinary text is unlikely to have got as far as t.
func (w *walker) isTelling(t *thread) bool {
	x := w.index
	if w.kind == domainWindow {
		if x.crowded() || w.depth == 0 && !t.notHex {
			return t.kept == longGram
		}
		return t.size >= minTelling || w.depth > 0
	}
	switch {
	case w.depth > 0:
		return t.size >= minTelling || bits.Len(uint(x.startCount))+chanceBits <= 8*t.size
	case t.notHex:
		return t.size >= tellingStart(x.startCount, 6)
	}
	return t.size >= tellingStart(x.hexStartCount, 4)
}

// finish records the pattern that t has read, if what is around it allows.
func (w *walker) finish(t *thread) {
	pattern := w.index.patterns[t.sum]
	if pattern.verbatim && t.end-w.start != t.size || w.depth > 0 && t.size < minTelling {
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
		w.matches = append(w.matches, m)
	case notYet:
		w.openings = append(w.openings, opening{m.start, m.start, t.size >= minTelling})
	}
}

// finishTruncated records the start of a token that a table or log has cut short with an ellipsis.
func (w *walker) finishTruncated(t *thread) {
	head, rest := w.text[w.start:t.at], w.text[t.at:]
	if w.kind != kindToken || t.size < minToken || t.size >= windowSize || t.size != len(head) || !detect.LooksRandom(head) {
		return
	}
	for _, ellipsis := range [...]string{"...", "…"} {
		if size := min(len(rest), len(ellipsis)); string(rest[:size]) != ellipsis[:size] {
			continue
		} else if size == len(ellipsis) {
			first := w.index.patterns[w.index.of(domainHead, binary.BigEndian.Uint64(head))]
			w.matches = append(w.matches, match{w.start, t.at, w.start, first.entry, true})
		} else if w.more {
			w.openings = append(w.openings, opening{w.start, w.start, true})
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
	w.matches = append(w.matches, match{start, t.end, max(start, t.telling), t.entry, true})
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
		w.matches = append(w.matches, match{w.start, w.best.end, w.start, noEntry, true})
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
	w.openings = append(w.openings, opening{w.start, t.telling, w.isFirm(t, inEscape)})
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

// isFirm reports whether what t has read must stay back however long the writer pauses.
func (w *walker) isFirm(t *thread, inEscape bool) bool {
	if w.kind == kindDocument && w.harmless(t) || t.size == 0 {
		return false
	}
	if (t.wrapped || w.kind == domainWindow) && w.depth == 0 && w.isDictionaryText(w.start, t.end) {
		// A line that ends in "password" is complete, though password123 is stored.
		return false
	}
	telling := t.size >= minTelling-1 && w.isTelling(t)
	if w.kind == domainWindow || w.depth > 0 {
		return telling
	}
	if t.size < minTelling {
		encoded := t.escaped && t.size > 1 || inEscape
		return encoded && len(w.text)-w.start >= minTelling && tellingStart(w.index.startCount, 4) < longGram-1
	}
	return telling || !w.followsToken(w.start)
}
