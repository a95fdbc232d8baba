package mask

import (
	"math/bits"
	"unicode/utf8"
)

const (
	// maxChain is the most bytes that one walk follows windows for. The next walk takes over.
	maxChain = 4096
	// A walk is long past longWalk bytes. More than maxRepeats long walks over
	// the same text mean a value that repeats itself, which would take quadratic time.
	longWalk   = 64
	maxRepeats = 8
	// A walk may try spareThreads readings, and threadsPerByte more for each byte that it has reached. Only a value
	// with a long run of backslashes or quotes needs more, since every way to pair those up is a reading.
	spareThreads   = 4096
	threadsPerByte = 32
	// maxSkips is how many things that are not part of the secret can come between two of its bytes.
	maxSkips = 12
	// minWrapped is the length of the shortest value that is matched through a line wrap.
	minWrapped = 6
)

// walker follows the text from one start through the index, trying every way to read it.
type walker struct {
	*scanner
	kind  domain // of pattern, or domainWindow
	start int

	stack   []thread
	pushed  int
	visited map[uint64]struct{}
	best    thread // the one that got furthest
	repeats [domainWindow + 1]repeats
	context view
	margins []margin
}

// repeats keeps walks of one kind from going over the same text again and again.
type repeats struct{ skipTo, end, count int }

// thread is one reading of the text from the walk's start.
type thread struct {
	at          int // in the text
	size        int // bytes of the secret read
	end         int // of the last of them
	significant int
	last        window
	sum         uint64 // the prefix's fingerprint; in a walk of windows, the first n-gram
	kept        int    // bytes in that n-gram
	entry       entryID
	margin      int32 // one more than the position in walker.margins of the last that was skipped

	skips    uint8
	wrapped  bool // a line break was skipped since the last byte
	complete bool // a match ends at the last byte
	escaped  bool // some byte was an escape
	inCells  bool // of od -c
	broken   bool // some line break was skipped
}

// isAll reports whether the last bytes that t has read, up to an n-gram of them, all satisfy in.
func (t *thread) isAll(in func(byte) bool) bool {
	for i := range min(t.size, longNgram) {
		if !in(byte(t.last.newer >> (8 * i))) {
			return false
		}
	}
	return true
}

// walkAll walks from start for each kind of pattern, and for the windows, if its roles and its first byte allow.
func (w *walker) walkAll(start int, roles role) {
	c := w.text[start]
	kinds := w.index.firsts[c]
	if startsEscape(c) || c == '+' {
		kinds = 0xff
	}
	switch {
	case roles&startsPattern != 0:
	case roles&startsWindow != 0:
		kinds &= 1 << domainWindow
	default:
		return
	}
	for kind := kindToken; kind <= domainWindow; kind++ {
		if kinds>>kind&1 != 0 && start >= w.repeats[kind].skipTo {
			w.walk(kind, start)
		}
	}
}

func (w *walker) walk(kind domain, start int) {
	w.kind, w.start, w.pushed, w.best, w.margins = kind, start, 0, thread{}, w.margins[:0]
	t := thread{at: start, significant: notSignificant, entry: noEntry}
	if kind != domainWindow {
		t.sum = w.index.salts[kind]
	}
	for reached := start; ; {
		w.follow(&t)
		reached = max(reached, t.at)
		if w.pushed > spareThreads+threadsPerByte*(reached-start) {
			w.giveUp(reached)
		}
		if len(w.stack) == 0 {
			break
		}
		t, w.stack = w.stack[len(w.stack)-1], w.stack[:len(w.stack)-1]
	}
	if kind == domainWindow {
		w.endChain()
		failedEarly := shortNgram <= t.size && t.size <= windowSize && t.at < len(w.text)
		if w.pushed == 0 && failedEarly && !w.index.prefilter.has(t.last.newer) {
			// The windows that start in between have the same unknown n-gram in them.
			w.repeats[kind].skipTo = t.at - shortNgram + 2
		}
		return
	}
	if w.best.size > longWalk {
		w.countRepeat()
	}
	// A found value may not count yet at this point of its stream.
	isWholeToken := kind == kindToken && w.best.complete && w.best.margin == 0
	if isWholeToken && !w.index.entries[w.index.patterns[w.best.sum].entry].found {
		w.skipWindows()
	}
}

// follow reads the text as it is written, and leaves the other readings on the stack.
func (w *walker) follow(t *thread) {
	for ; t.at < len(w.text); t.at++ {
		c := w.text[t.at]
		if !isAlnum(c) {
			w.fork(t, c)
		}
		if !w.take(t, c, t.at+1) {
			return
		}
	}
	if w.more {
		w.open(t, false)
	}
}

// fork pushes what the text at t can be, other than the byte c.
func (w *walker) fork(t *thread, c byte) {
	w.forkSpacing(t, reading{symbol: symbol(c), end: t.at + 1})
	if t.size > 0 && isSpace(c) && (t.inCells || t.size == 1 && startsCell(w.text, w.start)) {
		if r, ok := w.cellAt(t.at); ok && r.cut {
			w.open(t, false)
		} else if cells := *t; ok {
			cells.inCells = true
			w.pushSymbol(cells, r.symbol, r.end)
		}
	}
	if w.breaksOffInCell(t, c) {
		w.forkNextRow(t)
	}
	switch {
	case c == '.' || c == "…"[0]:
		w.finishTruncated(t)
	case c == '+':
		w.pushSymbol(*t, ' ', t.at+1)
	case c == '\\' && t.size > 0 && t.at+1 < len(w.text) && isAlnum(w.text[t.at+1]):
		// bash traces a quoted pattern with a backslash before every character.
		w.pushSymbol(*t, symbol(w.text[t.at+1]), t.at+2)
	case c == '\\' && t.at+1 < len(w.text) && isBreak(w.text[t.at+1]):
		// A continued line, even if the next one starts like the rest of an escape.
		continued := *t
		continued.at++
		w.forkSpacing(&continued, reading{symbol: symbol(w.text[t.at+1]), end: t.at + 2})
	}
	if !startsEscape(c) {
		return
	}
	backslashes := uint(1)
	for r := range w.readings(t.at) {
		if r.cut {
			w.open(t, c != esc)
			return
		}
		if r.symbol == '\\' && w.text[r.end-1] == '\\' {
			// Each layer of quoting doubles a backslash. Any other count would end inside the next escape.
			backslashes++
			if bits.OnesCount(backslashes) != 1 {
				continue
			}
		}
		w.forkSpacing(t, r)
		if r.symbol != invisible {
			escaped := *t
			escaped.escaped = true
			w.pushSymbol(escaped, r.symbol, r.end)
			if r.symbol == '+' {
				w.pushSymbol(escaped, ' ', r.end)
			}
		}
	}
}

func (w *walker) pushSymbol(t thread, s symbol, end int) {
	var buf [utf8.UTFMax]byte
	for _, c := range s.appendTo(buf[:0]) {
		if !w.take(&t, c, end) {
			return
		}
	}
	t.at = end
	w.push(t)
}

// push drops a thread that another reading has led to already. Most walks are too short to need that.
func (w *walker) push(t thread) {
	const unchecked = 4
	w.pushed++
	if w.pushed > unchecked {
		if w.visited == nil || w.pushed == unchecked+1 && len(w.visited) > 8 {
			w.visited = map[uint64]struct{}{}
		} else if w.pushed == unchecked+1 {
			clear(w.visited)
		}
		key := w.index.extend(w.index.ofWindow(t.last)^t.sum, uint64(t.at)<<32|uint64(t.size)<<8|uint64(t.skips))
		if t.wrapped {
			key = ^key
		}
		if _, ok := w.visited[key]; ok {
			return
		}
		w.visited[key] = struct{}{}
	}
	w.stack = append(reserve(w.stack, 1), t)
}

// take adds c, which ends at end, to t and reports whether a secret can go on that way.
func (w *walker) take(t *thread, c byte, end int) bool {
	if !w.advance(t, c) {
		return false
	}
	t.end, t.skips, t.wrapped = end, 0, false
	if t.significant == notSignificant {
		if c == '\n' && w.depth == 0 && w.kind != domainWindow {
			t.significant = w.start // the line break is the value's own
		} else if t.size == w.significantSize() {
			t.significant = end
		}
	}
	readsMore := t.size > w.best.size && (t.complete || t.size > longWalk)
	endsLater := t.size == w.best.size && t.complete && end > w.best.end // as \\ does, beside \
	if readsMore || endsLater {
		w.best = *t
	}
	if t.complete && w.kind != domainWindow {
		w.finish(t)
	}
	return true
}

// advance is the part of take that asks the index.
func (w *walker) advance(t *thread, c byte) bool {
	x := w.index
	t.size, t.last, t.complete = t.size+1, t.last.push(c), false
	if w.kind == domainWindow {
		return w.advanceWindow(t, c)
	}
	t.sum = x.extend(t.sum, uint64(c))
	if !x.nodes.has(t.sum) && !x.windowCovers(t.size, t.last) {
		return false
	}
	if x.endSizes>>(t.size%64)&1 != 0 {
		pattern, ends := x.patterns[t.sum]
		t.complete = ends && !x.isRetired(pattern.entry)
	}
	return true
}

func (w *walker) advanceWindow(t *thread, c byte) bool {
	x := w.index
	if t.size >= windowSize {
		id, ok := x.windows.get(x.ofWindow(t.last))
		changesValue := t.size > windowSize && entryID(id) != t.entry
		if !ok || x.isRetired(entryID(id)) || t.size > maxChain || changesValue {
			return false
		}
		t.entry, t.complete = entryID(id), true
		return true
	}
	switch {
	case t.size == 1 && x.firsts[c]>>domainWindow&1 == 0,
		t.size >= shortNgram && !x.prefilter.has(t.last.newer),
		t.size > 1 && t.size <= minSignificant && !x.crowded() && !x.nodes.has(x.ofWindowPrefix(t.last.newer, t.size)):
		return false
	case t.kept == longNgram || isFiller(c):
		return true
	}
	t.sum, t.kept = t.sum<<8|uint64(c), t.kept+1
	return t.kept < longNgram || x.rolesOf(t.sum)&startsWindow != 0
}
