package mask

import (
	"bytes"
	"slices"
)

// A table folds a long value inside its cell, and a pretty-printer splits it into strings. Other text then stands between
// its parts, which may each be shorter than a window:
//
//	│ the billing │ tk9Xq2Lm7Vb4N │ rotated every │
//	│ service     │ c8Rz1Wp5Hd3Jf │ ninety days   │
//	│             │ 6Gs0Ya        │               │
//
// So where a value breaks off at a cell's end, the walk goes on at each word of the next line. Only a whole value counts.

// maxRowRest is how far a row may go on after a cell, and how far into the next row the cell may be.
const maxRowRest = 512

// breaksOffInCell reports whether c ends a cell, and is not the value's next byte.
func (w *walker) breaksOffInCell(t *thread, c byte) bool {
	isWrapMark := c == '.' && !bytes.HasPrefix(w.text[t.at:], []byte("..")) // psql's
	endsCell := isSpace(c) || isGutter(c) || isQuote(c) || isWrapMark
	isOneWord := w.kind == kindToken || w.kind == kindDocument && isLetter(w.text[w.start]) // a URL, and not JSON
	if !endsCell || !isOneWord || w.depth > 0 || t.size < longNgram || t.wrapped {
		return false
	}
	// A detector may have taken the first cell's part for a whole token.
	if t.complete && !w.index.entries[w.index.patterns[t.sum].entry].startsAnother {
		return false
	}
	next := *t
	return !w.advance(&next, c)
}

// forkNextRow pushes t at each word of the next line with which its value goes on.
func (w *walker) forkNextRow(t *thread) {
	rowEnd, isKnown := w.lineEnd(t.at)
	nextEnd := rowEnd
	if rowEnd < len(w.text) && w.text[rowEnd] == '\n' {
		nextEnd, isKnown = w.lineEnd(rowEnd + 1)
	}
	if !isKnown {
		w.partials = append(w.partials, partial{w.start, t.significant, holdAlwaysIf(w.awaitsRow(t, rowEnd))})
	}
	spaced := *t // the value's own space may have gone into the cell's padding
	hasSpace := w.advance(&spaced, ' ')
	wrap := w.gapAt(t.at, true) // forkSpacing follows a plain wrap
	for at := max(rowEnd+2, wrap.end+1); at < nextEnd; at++ {
		if w.startsCellText(at) {
			w.pushAfterMargin(*t, at)
			if hasSpace {
				w.pushAfterMargin(spaced, at)
			}
		}
	}
}

// awaitsRow reports whether the text ends in a whole row of a table, with a telling part of a value in it.
// Nothing else is held through a pause: a prompt must appear, though a word before it is the start of a secret.
func (w *walker) awaitsRow(t *thread, rowEnd int) bool {
	cell := w.text[t.end-spanBack(w.text[w.start:t.end], func(c byte) bool { return !isSpace(c) }) : t.end]
	return rowEnd+1 == len(w.text) && slices.ContainsFunc(w.text[t.at:rowEnd], isGutter) && (t.margin > 0 || identifies(cell))
}

// lineEnd returns the offset of the next line break, but at most maxRowRest on. More text can change it unless it is known.
func (src source) lineEnd(at int) (end int, isKnown bool) {
	limit := min(len(src.text), at+maxRowRest)
	if size := bytes.IndexByte(src.text[at:limit], '\n'); size >= 0 {
		return at + size, true
	}
	return limit, limit < len(src.text) || !src.more
}

// startsCellText reports whether text[at] follows a cell's padding, its border, a quote or a colour code.
func (src source) startsCellText(at int) bool {
	before := src.text[at-1]
	isAfterColour := before == 'm' && src.endsInvisibly(at)
	return !isSpace(src.text[at]) && (isBlank(before) || isGutter(before) || isQuote(before) || before == '.' || isAfterColour)
}

func (w *walker) pushAfterMargin(t thread, at int) {
	if next := t; !w.advance(&next, w.text[at]) {
		return
	}
	w.margins = append(w.margins, margin{extent{t.end, at}, t.margin})
	t.at, t.margin, t.wrapped, t.broken = at, int32(len(w.margins)), true, true
	w.push(t)
}
