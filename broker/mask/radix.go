package mask

import (
	"bytes"
	"slices"
)

// radix is base64 or hex, as the bits that one digit carries.
type radix int

const (
	base64Radix radix = 6
	hexRadix    radix = 4
)

// group is how many digits make a whole number of bytes, and so how many ways there are to align a run.
func (r radix) group() int {
	if r == hexRadix {
		return 2
	}
	return 4
}

// run is a stretch of base64 or hex, without what wraps, separates or escapes its digits.
type run struct {
	radix   radix
	digits  view
	end     int   // where reading stopped
	open    bool  // the end of the text stopped it
	midByte bool  // its last digit may share a byte with the next
	unsure  bool  // its last digits may turn out to be the offset of a row
	unread  int   // digits at the end of the text that are not in digits yet
	rows    []row // of a hex dump
	decoded []byte
}

// scanRuns looks inside the runs that stretches overlap, and inside the one that ends the text.
func (s *scanner) scanRuns(r radix, stretches []stretch, from int) {
	slices.SortFunc(stretches, func(a, b stretch) int { return a.start - b.start })
	done, anchor := max(0, from-lookbehind), 0
	for _, st := range stretches {
		for lead := max(done, st.start); lead < st.end; lead = done {
			s.readRunAt(r, lead, done)
			done = max(s.run.end, lead+1)
			anchored := false
			for ; anchor < len(stretches) && stretches[anchor].start < done; anchor++ {
				anchored = anchored || stretches[anchor].anchored
			}
			s.scanRun(from, anchored)
			if s.run.open {
				return
			}
		}
	}
	if !s.more || done >= len(s.text) {
		return
	}
	s.readRunAt(r, len(s.text)-1, done)
	if s.run.open {
		// Whether a run counts is not known before it ends, so its matches wait.
		matched := len(s.matches)
		s.scanRun(from, true)
		for _, m := range s.matches[matched:] {
			s.partials = append(s.partials, m.pending(holdAlways))
		}
		s.matches = s.matches[:matched]
	}
}

// readRunAt sets s.run to the first run that goes past lead. It starts at floor or later.
func (s *scanner) readRunAt(r radix, lead, floor int) {
	at := s.runStart(r, lead, max(floor, lead-lookbehind))
	for run := &s.run; ; at = run.end {
		run.radix, run.rows = r, run.rows[:0]
		run.open, run.midByte, run.unsure, run.unread = false, true, false, 0
		run.digits.reset()
		if r == hexRadix {
			run.readHex(s.source, at)
		} else {
			run.readBase64(s.source, at)
		}
		if run.end > lead || run.open {
			return
		}
	}
}

// runStart goes back from lead to a place that no run crosses.
func (s *scanner) runStart(r radix, lead, floor int) int {
	at := lead
	for ; at > floor; at-- {
		c := s.text[at-1]
		switch {
		case r == hexRadix && inHexRun(c), r == base64Radix && isBase64(c), isBreak(c), c == 0:
		case isBlank(c):
			at -= spanBack(s.text[floor:at-1], isBlank)
			if before := s.text[floor : at-1]; spanBack(before, isBase64) < wideLine && !s.endsInvisibly(at-1) {
				return at
			}
		default:
			escape, ok := s.escapeAround(at-1, floor)
			if !ok {
				return at
			}
			at = escape + 1
		}
	}
	return at
}

// endsInvisibly reports whether text[:end] ends in a line break or an escape.
func (src source) endsInvisibly(end int) bool {
	if end == 0 || isBreak(src.text[end-1]) {
		return end > 0
	}
	_, ok := src.escapeAround(end-1, 0)
	return ok
}

// escapeAround returns the start of an escape that text[at] is part of.
func (src source) escapeAround(at, floor int) (start int, ok bool) {
	for start = at; start >= max(floor, at-maxControl); start-- {
		if c := src.text[start]; startsEscape(c) {
			return start, src.read(start).end > max(at, start+1)
		} else if start < at && (isBlank(c) || isQuote(c)) {
			break
		}
	}
	return 0, false
}

// readInRun is read, except that a % that ends a line does not take the next line's first digits.
func (src source) readInRun(at int) reading {
	r := src.read(at)
	if r.end > at+1 && !r.cut && r.symbol > ' ' && !r.symbol.is(isBase64) && bytes.IndexByte(src.text[at:r.end], '\n') >= 0 {
		return reading{symbol: symbol(src.text[at]), end: at + 1}
	}
	return r
}

// scanRun decodes s.run at each alignment and scans the result.
// Unless thorough is set, it passes over what decodes to noise, as long identifiers and hashes do.
func (s *scanner) scanRun(from int, thorough bool) {
	r := &s.run
	if start := len(s.text) - r.unread; r.unread > 0 && start >= from {
		s.partials = append(s.partials, partial{start: start, significant: notSignificant})
	}
	size, settled := len(r.digits.text), r.digits.before(from)
	if settled == size {
		return
	}
	r.toValues(s.index.prefilter.classes)
	for skip := range min(r.radix.group(), size) {
		if thorough || s.index.hasBinary {
			s.scanSegment(segment{r, skip, size}, settled)
			continue
		}
		for next := r.nextSegment(skip); next.first < next.last; next = r.nextSegment(next.last) {
			s.scanSegment(next, settled)
		}
	}
}

// scanSegment finds what starts at or after the digit settled.
func (s *scanner) scanSegment(a segment, settled int) {
	if s.inner == nil {
		s.inner = &scanner{index: s.index, depth: s.depth + 1}
	}
	decoded, first, open := a.decode(), a.firstByteAt(settled), a.open && a.last == len(a.digits.text)
	s.inner.scan(source{decoded, open}, min(first, len(decoded)))
	for _, m := range s.inner.matches {
		s.liftMatch(a, m)
	}
	for _, p := range s.inner.partials {
		s.partials = append(s.partials, partial{a.start(p.start), a.significant(p.start, p.significant), p.holding})
	}
	if next := len(decoded); open && a.midByte && next >= first && a.firstDigit(next) < a.last {
		s.partials = append(s.partials, partial{start: a.start(next), significant: notSignificant})
	}
}

// liftMatch records a match in decoded bytes as one in the text.
func (s *scanner) liftMatch(a segment, m match) {
	origin, last := a.start(m.origin()), a.lastDigit(m.end-1)
	m.start, m.significant, m.end = a.start(m.start), a.significant(m.start, m.significant), a.digits.end(last)
	m.lag, m.form = m.start-origin, a.radix.form()
	var open bool
	if a.radix == hexRadix {
		m.end, open = a.rowEnd(last, m.end)
	} else {
		m.end, open = s.base64End(m.end, (last+1-a.first)%4)
	}
	s.matches = append(s.matches, m)
	if open || a.unsure {
		s.partials = append(s.partials, m.pending(holdAlwaysIf(open && a.radix == hexRadix)))
	}
}
