package mask

import (
	"encoding/binary"
	"slices"
)

// maxCachedCopy bounds the text that is hashed to see whether it is an exact copy.
const maxCachedCopy = 1024

// copyCache is a shortcut for a log that repeats stored values.
//
// A value is scanned once by itself, as if more text could follow. If that finds only the value, and nothing else
// could start in it and go on past its end, then an exact copy needs no scan: it is that match. This holds for most
// tokens. It does not for "0123456789abcdef" while "456789abcdefXYZ" is stored too.
type copyCache struct {
	revision uint64 // of the index, when the values were scanned
	values   map[uint64]cachedCopy
	alone    *scanner
}

type cachedCopy struct {
	match     match // in the value alone
	ngrams    int   // how many it has
	scanned   bool
	needsScan bool
}

// at returns the exact copy that text starts with, if that needs no scan.
func (c *copyCache) at(x *Index, text []byte) (known cachedCopy, ok bool) {
	if len(text) < minToken {
		return known, false
	}
	// Tokens that start alike are from one vendor, and so most often of one length.
	head, ok := x.patterns[x.of(domainHead, binary.BigEndian.Uint64(text))]
	if !ok || x.entries[head.entry].size > min(len(text), maxCachedCopy) {
		return known, false
	}
	if c.values == nil || c.revision != x.Revision() {
		c.values, c.revision = map[uint64]cachedCopy{}, x.Revision()
	}
	value := text[:x.entries[head.entry].size]
	sum := x.ofBytes(value)
	known, seen := c.values[sum]
	switch {
	case known.scanned:
	case seen:
		known = c.scanAlone(x, value)
		c.values[sum] = known
	default:
		// The first copy is only noted, since most findings have no second.
		if _, stored := x.exact[sum]; stored {
			c.values[sum] = known
		}
	}
	return known, known.scanned && !known.needsScan
}

func (c *copyCache) scanAlone(x *Index, value []byte) cachedCopy {
	if c.alone == nil {
		c.alone = &scanner{index: x, uncached: true}
	}
	known := cachedCopy{scanned: true, ngrams: countNgrams(value)}
	s := c.alone
	defer s.takeDue()
	s.scan(source{text: value}, 0)
	hasSample := len(s.takeDue()) > 0
	whole := slices.IndexFunc(s.matches, func(m match) bool { return !m.piece && m.end-m.start == len(value) })
	if whole < 0 {
		return cachedCopy{scanned: true, needsScan: true}
	}
	known.match = s.matches[whole]
	hasOther := slices.ContainsFunc(s.matches, func(m match) bool { return m.entry != known.match.entry })

	s.scanText(source{text: value, more: true}, 0)
	// What starts after the last n-gram is found as usual, by an n-gram that goes past the copy.
	mayGoOn := slices.ContainsFunc(s.partials, func(p partial) bool { return countNgrams(value[p.start:]) > 0 })
	stretches := slices.Concat(s.candidates.base64, s.candidates.hex)
	mayEncode := slices.ContainsFunc(stretches, func(st stretch) bool { return st.anchored })
	known.needsScan = hasOther || mayGoOn || mayEncode || hasSample
	return known
}

// outsideCopies drops the stretches that lie in an exact copy. Those that are in order are enough.
func (l *candidates) outsideCopies(stretches []stretch) []stretch {
	copies := l.copies
	return slices.DeleteFunc(stretches, func(st stretch) bool {
		for len(copies) > 0 && copies[0].end < st.end {
			copies = copies[1:]
		}
		return len(copies) > 0 && copies[0].start <= st.start && !st.anchored
	})
}

// countNgrams returns how many long n-grams text has.
func countNgrams(text []byte) int {
	count := 1 - longNgram
	for _, c := range text {
		if !isFiller(c) {
			count++
		}
	}
	return max(0, count)
}
