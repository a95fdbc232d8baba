package mask

import "slices"

const (
	// lookbehind is how much text before a position can bear on a match there.
	lookbehind = 320
	// maxLayers is how many layers of base64 and hex are taken off.
	maxLayers = 3
	// notSignificant is the significant offset of a partial match that is still too short to have one.
	notSignificant = -1
)

// match is a copy of a secret, or of a piece of one.
type match struct {
	start, end int
	// significant is where enough has matched to hold a line back: after "s3cr" of "s3cr3t/Xk29". So of
	// "s3c\nr3t/Xk29" at the end of a word, the first line is not hidden.
	significant int
	lag         int // how far before start its walk began
	entry       entryID
	form        form
	piece       bool
	later       bool // a line of a match with margins, but not its first
}

// origin is where a scan must start to find m.
func (m match) origin() int { return m.start - m.lag }

// partial is the start of a match that the end of the text leaves undecided.
type partial struct {
	start, significant int
	holding            holding
}

// pending returns m as a partial, since more text may change it.
func (m match) pending(g holding) partial {
	return partial{m.origin(), m.significant, g}
}

// scanner finds the stored values in a text. It keeps nothing from one scan to
// the next, and a match depends only on the text near it, so scanning again from
// the first partial match gives the same matches as one scan of all the text.
type scanner struct {
	index    *Index
	depth    int      // the layers of base64 and hex around the text
	inner    *scanner // for the next layer
	cache    copyCache
	uncached bool

	source
	matches  []match
	partials []partial

	candidates, viewCandidates candidates
	candidateFinder            candidateFinder
	view                       view
	walker                     walker
	run                        run
}

// scanUnlocked is scan for a caller that does not hold the index's lock. then, if not nil, runs under the same lock.
func (s *scanner) scanUnlocked(src source, from int, then func()) {
	once := func() {
		s.index.mu.RLock()
		defer s.index.mu.RUnlock()
		s.scan(src, from)
		if then != nil {
			then()
		}
	}
	once()
	for s.indexDue() {
		once()
	}
}

// scan finds what starts at or after from. The index must be locked for reading.
func (s *scanner) scan(src source, from int) {
	s.scanText(src, from)
	if s.depth < maxLayers && from < len(src.text) && len(s.index.entries) > 0 {
		s.scanRuns(base64Radix, s.candidates.outsideCopies(s.candidates.base64), from)
		s.scanRuns(hexRadix, s.candidates.outsideCopies(s.candidates.hex), from)
	}
}

// scanText is scan without the decoding of base64 and hex.
func (s *scanner) scanText(src source, from int) {
	s.source, s.matches, s.partials = src, s.matches[:0], s.partials[:0]
	if from == len(src.text) || len(s.index.entries) == 0 {
		return
	}
	context := max(0, from-lookbehind)
	s.candidates.reset()
	s.candidateFinder.Index = s.index
	if s.depth == 0 && !s.uncached {
		s.candidateFinder.cache = &s.cache
	}
	s.candidateFinder.takesDeferredCopies = s.candidateFinder.cache != nil
	s.candidateFinder.find(&s.candidates, s.text, context)
	s.candidateFinder.takesDeferredCopies = false
	s.findEscaped(context)
	if s.more {
		s.candidates.tail = append(appendTail(s.candidates.tail, s.text), candidate{len(s.text), startsTail})
	}
	for _, m := range s.candidates.copies {
		if m.start >= from {
			s.matches = append(s.matches, m)
		}
	}
	s.candidates.starts = s.walkCandidates(s.candidates.starts, from)

	// What matches must not depend on where the text ends, so the tail gives partial matches alone.
	matched := len(s.matches)
	s.candidates.tail = s.walkCandidates(s.candidates.tail, from)
	s.matches = s.matches[:matched]
	s.holdForSamples(from)
}

// walkCandidates tries at each candidate what its roles allow. It returns the list, which it may have grown.
func (s *scanner) walkCandidates(list []candidate, from int) []candidate {
	if len(list) == 0 {
		return list
	}
	for _, c := range list {
		if c.roles&startsTail != 0 && s.depth == 0 {
			list = s.appendHeads(list, c.at)
		}
	}
	slices.SortFunc(list, func(a, b candidate) int { return a.at - b.at })
	s.walker.scanner, s.walker.repeats = s, [domainWindow + 1]repeats{}
	var roles role
	for i, c := range list {
		roles |= c.roles
		if i+1 < len(list) && list[i+1].at == c.at {
			continue
		}
		if from <= c.at && c.at < len(s.text) {
			s.walker.walkAll(c.at, roles)
		}
		roles = 0
	}
	return list
}

func (s *scanner) wipe() {
	if s == nil {
		return
	}
	s.candidateFinder.block = block{}
	wipe(s.view.text)
	wipe(s.walker.stack)
	wipe(s.walker.context.text)
	wipe(s.run.digits.text)
	wipe(s.run.decoded)
	s.source = source{}
	s.inner.wipe()
	s.cache.alone.wipe()
}
