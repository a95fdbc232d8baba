package mask

import (
	"slices"
	"sync"

	"pentect/broker/detect"
)

// Lookahead lets a stream's detector run on a goroutine of its own, ahead of the stream. That goroutine shows it each
// piece of input before the stream gets that piece. To the stream it is then a Finder that has its answers ready.
// Without it, `pentect mask` takes 17% longer on source code. The zero Lookahead does nothing.
type Lookahead struct {
	// These are the first goroutine's. Its window starts at the stream offset origin.
	finder          Finder
	window          buffer
	origin, settled int

	mu      sync.Mutex
	answers []answer

	// last is the stream's: the answer that it has had.
	last answer
}

// answer is the result of one Scan, in stream offsets.
type answer struct {
	found                  []detect.Finding
	end, settled, harmless int
	final                  bool
}

// NewLookahead returns a Lookahead, and the Masker for its one stream.
func (m Masker) NewLookahead(hint detect.Hint) (*Lookahead, Masker) {
	l := &Lookahead{window: buffer{hasher: &m.Index.hasher}}
	if m.NewFinder != nil {
		l.finder = m.NewFinder(hint)
		m.NewFinder = func(detect.Hint) Finder { return l }
	}
	return l, m
}

// Write is Stream.Write's counterpart.
func (l *Lookahead) Write(p []byte) {
	for chunk := range slices.Chunk(p, chunkSize) {
		l.look(chunk, false)
	}
}

// Pause is Stream.Pause's counterpart.
func (l *Lookahead) Pause() { l.window.rest() }

// Close is Stream.Close's counterpart.
func (l *Lookahead) Close() { l.look(nil, true) }

// Wipe zeroes what it has kept of the input.
func (l *Lookahead) Wipe() { l.window.wipe() }

func (l *Lookahead) look(chunk []byte, final bool) {
	if l.finder == nil {
		return
	}
	l.window.wake()
	l.window.append(chunk)
	found, settled := l.finder.Scan(l.window.text, l.settled, final)
	found = detect.Shift(slices.Clone(found), l.origin) // the finder may use its slice again
	a := answer{found: found, end: l.origin + len(l.window.text), settled: l.origin + settled, final: final}
	if f, ok := l.finder.(HarmlessFinder); ok {
		a.harmless = f.Harmless()
	}
	drop := max(0, settled-detect.Lookbehind)
	if drop < len(l.window.text)/2 {
		drop = 0 // moving a long undecided text with each write would take quadratic time
	}
	l.window.dropFront(drop)
	l.origin, l.settled = l.origin+drop, settled-drop

	l.mu.Lock()
	defer l.mu.Unlock()
	l.answers = append(l.answers, a)
}

// Scan implements Finder.
func (l *Lookahead) Scan(window []byte, from int, final bool) (found []detect.Finding, settled int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	origin := l.last.settled - from
	for len(l.answers) > 0 && l.answers[0].end <= origin+len(window) && (final || !l.answers[0].final) {
		l.last, l.answers = l.answers[0], l.answers[1:]
		found = append(found, detect.Shift(l.last.found, -origin)...)
	}
	if l.last.end != origin+len(window) || l.last.final != final {
		panic("a stream has text that its detector has not seen")
	}
	return found, l.last.settled - origin
}

// Harmless implements HarmlessFinder.
func (l *Lookahead) Harmless() int { return l.last.harmless }
