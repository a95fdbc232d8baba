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
type Scanner struct {
	*Detector
	text

	file       fileKind
	fileName   string
	whole      field // the field that the whole text is the value of
	wholeLabel string
	patient    bool // the text is a document, so nobody waits for its last word

	// Positions are indexes into the current window, except where they say otherwise.
	origin   int       // the stream offset of the window
	settled  int       // what the last call returned
	size     int       // the length of the last call's window
	next     int       // the first position whose anchors have not run
	lineEnd  int       // no line ends between next and here
	pending  []Finding // found and not yet returned, in order
	passed   int       // the pending findings before this index end before next
	recent   [8]extent // the last findings, as stream offsets
	block    block
	spill    spill
	tried    []int // for each user's rule, the stream offset up to which it has run
	harmless int
	credit   int
	outcome  outcome
	returned []Finding
	scratch  []byte
	machine  machine
}

// outcome is what the rules made of one anchor. It counts only if none of them starved.
type outcome struct {
	found    []Finding
	skipTo   int
	block    block
	setBlock bool
	spill    spill
	tried    []progress
}

// spill is the stream offset at which a value goes on that was too long for one finding.
type spill struct {
	offset int
	label  string
}

type progress struct{ rule, offset int }

type extent struct{ start, end int }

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
	s.text = text{b: window, final: final}
	defer s.forget()
	hold := s.advance()
	if final {
		hold = onsetAt(len(window))
	}
	s.settled = max(from, hold.start)
	found = s.release(from)
	if len(s.pending) > 0 {
		hold.telling = min(hold.telling, s.pending[0].Start)
	}
	s.harmless = max(0, hold.telling-s.settled)
	return found, s.settled
}

// Harmless returns how many bytes after the last call's settled may be shown when the
// writer pauses. They could still begin a finding, but are by themselves only a word or a URL's host.
func (s *Scanner) Harmless() int { return s.harmless }

func (s *Scanner) forget() {
	s.b = nil
	clear(s.scratch)
	s.scratch = s.scratch[:0]
}

// shift follows the window, whose indexes have grown by delta.
func (s *Scanner) shift(delta int) {
	s.origin -= delta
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

// advance runs the rules at each anchor up to the first undecided one, and
// returns the first onset that a finding may yet have.
func (s *Scanner) advance() onset {
	s.passed = 0
	for s.next = s.nextAnchor(s.next); s.next < len(s.b); s.next = s.nextAnchor(max(s.next+1, s.outcome.skipTo)) {
		if s.try(s.next); s.starved {
			return s.firstUndecided()
		}
		s.commit()
	}
	return s.holdFrom(len(s.b))
}

// firstUndecided previews the anchors from the undecided one on. An undecided
// field name holds nothing back, but a token that starts inside it may.
func (s *Scanner) firstUndecided() onset {
	hold, lineEnd := onsetAt(min(len(s.b), s.next+maxLag)), s.lineEnd
	for i := s.next; ; s.try(i) {
		hold = hold.orEarlier(s.hold)
		for _, f := range s.outcome.found {
			hold = hold.orEarlier(onsetAt(f.Start))
		}
		if s.outcome.setBlock && !s.starved && s.outcome.block.active() {
			hold = hold.orEarlier(onsetAt(i))
		}
		if i = s.nextAnchor(i + 1); i >= hold.telling {
			s.lineEnd = lineEnd
			return onset{s.holdFrom(hold.start).start, s.holdFrom(hold.telling).telling}
		}
	}
}

// nextAnchor returns the first position from i on where a rule may apply. There is none inside a finding.
func (s *Scanner) nextAnchor(i int) int {
	for i < len(s.b) {
		if s.origin+i > 0 {
			limit := s.nextLine(i)
			if rest := s.spill.offset - s.origin; rest >= i {
				limit = min(limit, rest)
			}
			i = s.anchors.next(s.b, i, limit)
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
	if s.file == ordinaryFile && !s.block.active() {
		return len(s.b)
	}
	from := max(i-1, s.lineEnd, 0)
	k := bytes.IndexByte(s.b[from:], '\n')
	if k < 0 {
		s.lineEnd = len(s.b)
		return len(s.b)
	}
	s.lineEnd = from + k
	return s.lineEnd + 1
}

// try runs every rule that is anchored at i.
func (s *Scanner) try(i int) {
	s.floor, s.starved, s.candidate, s.hold = max(i-maxContext, 0), false, onsetAt(nowhere), onsetAt(nowhere)
	o := &s.outcome
	o.found, o.tried, o.skipTo, o.setBlock, o.spill.offset = o.found[:0], o.tried[:0], 0, false, 0
	if s.spill.offset == s.origin+i && s.spill.offset > 0 {
		s.consider(i)
		s.report(i, s.bareEnd(field{}, i), s.spill.label)
	}
	if s.origin+i == 0 && s.whole.strength > harmless {
		s.wholeText(i)
	}
	if (s.file != ordinaryFile || s.block.active()) && (s.origin+i == 0 || s.at(i-1) == '\n') {
		s.line(i)
	}
	s.anchors.run(s, i)
}

func (s *Scanner) commit() {
	for _, f := range s.outcome.found {
		s.merge(f)
		copy(s.recent[1:], s.recent[:])
		s.recent[0] = extent{s.origin + f.Start, s.origin + f.End}
	}
	if s.outcome.setBlock {
		s.block = s.outcome.block
	}
	if s.outcome.spill.offset > 0 {
		s.spill = s.outcome.spill
	}
	for _, p := range s.outcome.tried {
		s.tried[p.rule] = p.offset
	}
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
		} else if f.Start, first = s.pending[last-1].End, last; f.Start >= f.End {
			return
		}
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
		if f.Start = max(f.Start, from); f.Start < f.End {
			s.returned = append(s.returned, f)
		}
	}
	s.pending = slices.Delete(s.pending, 0, taken)
	return s.returned
}
