package mask

import (
	"maps"
	"slices"

	"pentect/broker/detect"
)

const (
	// chunkSize is the most new input that one scan takes, which bounds its scratch space.
	chunkSize = 256 << 10
	// Held text is scanned again with each write. So that a long secret in small writes does not take
	// quadratic time, a write pays for rescanBase bytes of that and each of its bytes for rescanRatio more.
	rescanBase   = 512
	rescanRatio  = 3
	rescanCredit = 64 << 10
)

// Stream masks one stream of bytes. It is not safe for concurrent use.
// The output that a method returns is valid until the next call.
type Stream struct {
	engine
	finder  Finder
	preview bool

	// buf is recent input, and the offsets are in it.
	buf     buffer
	shown   int // before it, all has been output
	resume  int // before it, every match is known
	settled int // before it, every finding is known
	hold    int // what is undecided starts here
	public  int // what a pause can release only if it is being typed, here
	firm    int // and what no pause can release, here

	targets []target // sorted, and not yet output
	// A value that this stream's detector found counts from there on, however the input was cut.
	learned []learnedValue
	credit  int
	stale   bool // buf has grown since the last scan
	out     []byte
}

type learnedValue struct {
	entry entryID
	// found is where the detector found the value.
	found extent
}

// NewStream starts a stream. It takes the same short time whatever the index holds.
func (m Masker) NewStream(hint detect.Hint) *Stream {
	s := &Stream{engine: newEngine(m), buf: buffer{hasher: &m.Index.hasher}, credit: rescanCredit}
	if m.NewFinder != nil {
		s.finder = m.NewFinder(hint)
	}
	return s
}

// NewPreview starts a stream that has no output. What the detectors find in it is hidden from then on.
func (m Masker) NewPreview(hint detect.Hint) *Stream {
	s := m.NewStream(hint)
	s.preview = true
	return s
}

// Write takes more input and returns the output that is ready.
func (s *Stream) Write(p []byte) []byte {
	s.wake()
	for chunk := range slices.Chunk(p, chunkSize) {
		again := len(s.buf.text) - s.resume
		s.buf.append(chunk)
		s.credit = min(s.credit+rescanBase+rescanRatio*len(chunk), max(rescanCredit, again))
		s.stale = again > s.credit
		if !s.stale {
			s.credit -= again
			s.analyse(true)
			s.release(s.hold)
		}
	}
	return s.out
}

// Holding reports whether input is being held back.
func (s *Stream) Holding() bool { return s.shown < len(s.buf.text) }

// Pause tells the stream that the writer has gone quiet. It returns the held
// bytes that say too little to give a secret away, so that a prompt appears.
func (s *Stream) Pause() []byte {
	s.wake()
	if s.stale {
		s.analyse(true)
	}
	limit := s.public
	if len(s.buf.text)-s.shown == 1 {
		limit = s.firm // the echo of a key
	}
	s.release(limit)
	if s.report.Masked > 0 || s.Holding() {
		s.rest()
	}
	return s.out
}

// Close ends the input and returns the rest of the output.
func (s *Stream) Close() []byte {
	s.wake()
	s.analyse(false)
	s.release(len(s.buf.text))
	s.wipeInput()
	return s.out
}

// Wipe zeroes every buffer, the last output too. What was held back is lost.
func (s *Stream) Wipe() {
	s.wipeInput()
	wipe(s.out)
	wipe(s.earlier)
}

func (s *Stream) wipeInput() {
	s.buf.wipe()
	s.scanner.wipe()
	s.targets, s.learned = nil, nil
	s.shown, s.resume, s.settled, s.hold, s.public, s.firm, s.stale = 0, 0, 0, 0, 0, 0, false
}

func (s *Stream) rest() {
	s.keepFrom(s.needed())
	s.scanner.wipe()
	s.buf.rest()
}

// wake starts each call.
func (s *Stream) wake() {
	s.buf.wake()
	if len(s.out) > 0 {
		s.earlier = append(s.earlier[:0], s.lastOutput(s.out)...)
	}
	s.out = s.out[:0]
}

// Report counts what the stream has hidden and found so far.
func (s *Stream) Report() Report {
	report := s.report
	report.Findings = maps.Clone(report.Findings)
	return report
}

// analyse brings the targets and offsets up to date with buf.
func (s *Stream) analyse(more bool) {
	s.stale = false
	s.detect(more) // first, since the scanner must know the values that it finds
	if s.preview {
		s.shown, s.resume = len(s.buf.text), s.settled
		return
	}
	s.targets = slices.DeleteFunc(s.targets, func(t target) bool { return t.label == "" && t.origin >= s.resume })
	s.scan(source{s.buf.text, more}, s.resume)
	for _, m := range s.scanner.matches {
		if t := targetOf(s.buf.text, m); t.end > s.shown && s.counts(m) {
			s.targets = append(s.targets, t)
		}
	}
	sortTargets(s.targets)
	s.targets = spareMargins(s.buf.text, s.targets)

	s.resume, s.hold, s.firm = s.settled, s.settled, s.settled
	if f, ok := s.finder.(HarmlessFinder); ok {
		s.firm = min(len(s.buf.text), s.firm+f.Harmless())
	}
	if len(s.buf.text)-s.firm < minSignificant {
		s.firm = len(s.buf.text)
	}
	s.public = s.firm
	for _, o := range s.scanner.partials {
		start := hiddenFrom(s.buf.text, o.start, o.significant)
		s.resume, s.hold = min(s.resume, o.start), min(s.hold, start)
		if o.holding >= holdUnlessTyped {
			s.public = min(s.public, start)
		}
		if o.holding == holdAlways {
			s.firm = min(s.firm, start)
		}
	}
	s.learned = slices.DeleteFunc(s.learned, func(l learnedValue) bool { return l.found.end <= s.resume })
}

// detect runs the detector on the new input, and learns what it finds.
func (s *Stream) detect(more bool) {
	if s.finder == nil {
		s.settled = len(s.buf.text)
		return
	}
	var found []detect.Finding
	found, s.settled = s.finder.Scan(s.buf.text, s.settled, !more)
	for _, f := range found {
		t, fresh, ok := s.learn(s.buf.text, f)
		if ok && !s.preview {
			s.targets = append(s.targets, t)
		}
		if fresh && !s.preview {
			s.learned = append(s.learned, learnedValue{t.entry, t.extent})
		}
	}
}

// counts reports whether m's value was known by the time the stream reached it.
func (s *Stream) counts(m match) bool {
	i, ok := slices.BinarySearchFunc(s.learned, m.entry, func(l learnedValue, id entryID) int { return int(l.entry - id) })
	return !ok || m.origin() >= s.learned[i].found.start && m.end > s.learned[i].found.end
}

// release outputs buf up to limit, or up to the start of a secret that goes past it.
func (s *Stream) release(limit int) {
	targets := s.targets
	for len(targets) > 0 && targets[0].start < limit {
		count, union := cluster(targets)
		s.show(union.start)
		for s.shown < union.end {
			end := min(union.end, s.shown+MaxSpan)
			if end > limit {
				limit = s.shown
				break
			}
			s.out = s.replace(s.out, s.buf.text, extent{s.shown, end}, targets[:count])
			s.shown = end
		}
		if s.shown < union.end {
			break
		}
		targets = targets[count:]
	}
	s.show(limit)
	s.targets = slices.DeleteFunc(s.targets, func(t target) bool { return t.end <= s.shown })
	if s.needed() >= len(s.buf.text)/2 {
		s.keepFrom(s.needed())
	}
}

func (s *Stream) show(end int) {
	if end > s.shown {
		s.out = append(reserve(s.out, end-s.shown), s.buf.text[s.shown:end]...)
		s.shown = end
	}
}

// needed returns the offset of the first input that may be needed again.
func (s *Stream) needed() int {
	return max(0, min(s.shown, s.resume)-max(2*lookbehind, detect.Lookbehind))
}

// keepFrom drops the input before an offset.
func (s *Stream) keepFrom(drop int) {
	s.buf.dropFront(drop)
	for _, offset := range [...]*int{&s.shown, &s.resume, &s.settled, &s.hold, &s.public, &s.firm} {
		*offset -= drop
	}
	for i := range s.targets {
		t := &s.targets[i]
		t.start, t.end, t.origin = t.start-drop, t.end-drop, t.origin-drop
	}
	for i := range s.learned {
		found := &s.learned[i].found
		found.start, found.end = found.start-drop, found.end-drop
	}
}
