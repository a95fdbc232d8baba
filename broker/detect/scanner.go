package detect

import (
	"bytes"
	"slices"
)

const (
	// maxLag is how far the settled position may run ahead of an undecided anchor.
	maxLag = 1024

	// An undecided anchor is read again by every call. Each new byte earns
	// creditPerByte bytes of that, and a stream that has used up its credit
	// waits for more input, which keeps time linear under one-byte writes.
	creditPerByte = 32
	maxCredit     = 48 << 20
	freeReread    = 256
)

// Scanner finds the secrets of one stream. Between calls it keeps positions, never text.
// They are indexes into the current window.
type Scanner struct {
	probe    probe
	settled  int       // what the last call returned
	size     int       // the length of the last call's window
	next     int       // the first position whose anchors have not run
	lineEnd  int       // no line ends between next and here
	pending  []Finding // found and not yet returned, in order
	passed   int       // the pending findings before this index end before next
	harmless int
	credit   int
	returned []Finding
}

// Scan looks at window[from:]. window[:from] is context that earlier calls
// settled: the caller keeps at least Lookbehind bytes of it, or all there is.
//
// It returns the findings inside [from, settled), in order and not
// overlapping; they are valid until the next call. Whatever bytes follow, no
// other finding starts before settled. The caller calls again with more bytes
// appended, and with from at the stream position of settled. With final,
// settled is len(window). The findings of a stream do not depend on how it is cut.
func (s *Scanner) Scan(window []byte, from int, final bool) (found []Finding, settled int) {
	s.shift(from - s.settled)
	if !s.afford(len(window)) && !final {
		return nil, from
	}
	s.probe.text = text{b: window, final: final}
	defer s.probe.forget()
	isDecided := s.advance()
	hold := boundaryAt(len(window))
	switch {
	case final:
	case isDecided:
		hold = holdFrom(&s.probe, s.size)
	default:
		hold = s.firstUndecided()
	}
	s.settled = max(from, hold.start)
	found = s.release(from)
	if len(s.pending) > 0 {
		hold.sensitive = min(hold.sensitive, s.pending[0].Start)
	}
	s.harmless = max(0, hold.sensitive-s.settled)
	return found, s.settled
}

// Harmless returns how many bytes after the last call's settled may be shown when the writer pauses.
// They could still begin a finding, but nothing so far says that they do.
func (s *Scanner) Harmless() int { return s.harmless }

// shift follows the window, whose indexes have grown by delta.
func (s *Scanner) shift(delta int) {
	s.probe.origin -= delta
	s.settled += delta
	s.size += delta
	s.next += delta
	s.lineEnd += delta
	for i := range s.pending {
		s.pending[i].Start += delta
		s.pending[i].End += delta
	}
}

func (s *Scanner) afford(size int) bool {
	reread := s.size - s.next
	s.credit = min(s.credit+(size-s.size)*creditPerByte, maxCredit)
	s.size = size
	if reread <= freeReread {
		return true
	}
	if reread > s.credit {
		return false
	}
	s.credit -= reread
	return true
}

// advance runs the rules at each anchor up to the first undecided one, and reports whether there was none.
func (s *Scanner) advance() bool {
	p := &s.probe
	s.passed = 0
	for s.next = s.nextAnchor(s.next); s.next < s.size; s.next = s.nextAnchor(max(s.next+1, p.outcome.skipTo)) {
		p.try(s.next)
		if p.incomplete {
			return false
		}
		for _, f := range p.outcome.found {
			s.merge(f)
		}
		p.commit()
	}
	return true
}

// firstUndecided previews the anchors from the undecided one on. An undecided
// field name holds nothing back, but a token that starts inside it may.
func (s *Scanner) firstUndecided() boundary {
	p, hold, lineEnd := &s.probe, boundaryAt(min(s.size, s.next+maxLag)), s.lineEnd
	for i := s.next; ; p.try(i) {
		hold = hold.orEarlier(p.hold)
		for _, f := range p.outcome.found {
			hold = hold.orEarlier(boundaryAt(f.Start))
		}
		if p.outcome.setBlock && p.outcome.block.active() {
			hold = hold.orEarlier(boundaryAt(i + span(p.b[i:], not(is('\n'))) + 1)) // a block starts on the next line
		}
		i = s.nextAnchor(i + 1)
		if i >= hold.sensitive {
			s.lineEnd = lineEnd
			return boundary{holdFrom(p, hold.start).start, holdFrom(p, hold.sensitive).sensitive}
		}
	}
}

// nextAnchor returns the first position from i on where a rule may apply. There is none inside a finding.
func (s *Scanner) nextAnchor(i int) int {
	p := &s.probe
	for i < s.size {
		if p.origin+i > 0 {
			limit := s.nextLine(i)
			if rest := p.overflow.offset - p.origin; rest >= i {
				limit = min(limit, rest)
			}
			i = p.anchors.next(p.b, i, limit)
		}
		for s.passed < len(s.pending) && s.pending[s.passed].End <= i {
			s.passed++
		}
		if s.passed == len(s.pending) || s.pending[s.passed].Start > i {
			break
		}
		i = s.pending[s.passed].End
	}
	return i
}

// nextLine returns the first start of a line from i on, if lines matter here, or else the end of the text.
func (s *Scanner) nextLine(i int) int {
	if !s.probe.readsLines() {
		return s.size
	}
	from := max(i-1, s.lineEnd, 0)
	k := bytes.IndexByte(s.probe.b[from:], '\n')
	if k < 0 {
		s.lineEnd = s.size
		return s.size
	}
	s.lineEnd = from + k
	return s.lineEnd + 1
}

// merge adds f to the pending findings. Those that overlap become one, under the label of the first found.
func (s *Scanner) merge(f Finding) {
	last := len(s.pending)
	for last > 0 && s.pending[last-1].Start >= f.End {
		last--
	}
	first := last
	for first > 0 && s.pending[first-1].End > f.Start {
		first--
	}
	if first < last {
		old := s.pending[first]
		union := Finding{min(f.Start, old.Start), max(f.End, s.pending[last-1].End), old.Label, max(f.Secrecy, old.Secrecy)}
		if union.End-union.Start <= MaxFinding {
			f = union
		} else {
			f.Start, first = s.pending[last-1].End, last
		}
	}
	if f.Start >= f.End {
		return
	}
	s.pending = slices.Replace(s.pending, first, last, f)
	s.passed = min(s.passed, first)
}

// release takes the findings that nothing can change any more, and moves settled back to the first of the others.
func (s *Scanner) release(from int) []Finding {
	s.returned = s.returned[:0]
	taken := 0
	for _, f := range s.pending {
		if f.End > min(s.settled, s.next) {
			s.settled = max(from, min(s.settled, f.Start))
			break
		}
		taken++
		f.Start = max(f.Start, from)
		if f.Start < f.End {
			s.returned = append(s.returned, f)
		}
	}
	s.pending = slices.Delete(s.pending, 0, taken)
	return s.returned
}
