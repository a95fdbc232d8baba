package detect

import (
	"strings"
	"sync"
)

// A rule reads the text around the anchor at i and reports what it finds.
type rule func(s *Scanner, i int)

// A shape gives the bytes that each of an anchor's first positions may have. Past its end, any byte will do.
type shape []func(byte) bool

// anchors is the rules, by how their anchors start.
type anchors struct {
	filter
	byFirst [256][]*anchor
	byPair  [1 << 10][]*anchor
	vendors *vendorTree
}

type anchor struct {
	gram gram
	size int // how many of the gram's positions matter
	rule rule
}

var builtIn struct {
	once    sync.Once
	anchors *anchors
}

func defaultAnchors() *anchors {
	builtIn.once.Do(func() { builtIn.anchors = newAnchors() })
	return builtIn.anchors
}

func newAnchors() *anchors {
	a := &anchors{vendors: vendors()}
	a.admitNothing()
	a.addShape(shape{is('<'), is('<'), isUpper}, (*Scanner).skipMask)
	a.addFields()
	a.addBlocks()
	a.addNearby()
	a.addHeaders()
	a.addCommands()
	a.addURLs()
	a.addPrivateKeys()
	a.addVendors()
	return a
}

func is(want byte) func(byte) bool          { return func(c byte) bool { return c == want } }
func oneOf(set string) func(byte) bool      { return func(c byte) bool { return among(c, set) } }
func not(f func(byte) bool) func(byte) bool { return func(c byte) bool { return !f(c) } }

// exactly is the shape of a literal, and then more.
func exactly(literal string, more ...func(byte) bool) (sh shape) {
	for i := range len(literal) {
		sh = append(sh, is(literal[i]))
	}
	return append(sh, more...)
}

// anyCase is the shape of a lower-case word in any case, and then more.
func anyCase(word string, more ...func(byte) bool) (sh shape) {
	for i := range len(word) {
		sh = append(sh, func(c byte) bool { return toLower(c) == word[i] })
	}
	return append(sh, more...)
}

// addWords runs r at the end of each of the words, in any case.
func (a *anchors) addWords(words string, r func(s *Scanner, start, end int)) {
	for word := range strings.FieldsSeq(words) {
		a.addShape(anyCase(word), func(s *Scanner, i int) {
			if s.hasFold(i, word) {
				r(s, i, i+len(word))
			}
		})
	}
}

// addText runs r wherever the text has literal.
func (a *anchors) addText(literal string, r func(s *Scanner, start, end int)) {
	a.addShape(exactly(literal), func(s *Scanner, i int) {
		if s.has(i, literal) {
			r(s, i, i+len(literal))
		}
	})
}

// addShape runs r wherever the text starts like sh, or may do so when more of it comes.
func (a *anchors) addShape(sh shape, r rule) {
	entry := &anchor{rule: r, size: min(len(sh), gramLen)}
	a.admitShape(sh, &entry.gram)
	for first, ok := range entry.gram[0] {
		if !ok {
			continue
		}
		a.byFirst[first] = append(a.byFirst[first], entry)
		for second, ok := range entry.gram[1] {
			if list := &a.byPair[pairIndex(byte(first), byte(second))]; ok && (len(*list) == 0 || (*list)[len(*list)-1] != entry) {
				*list = append(*list, entry)
			}
		}
	}
}

func pairIndex(first, second byte) int { return int(first&31)<<5 | int(second&31) }

// admitShape fills in g and lets it through the filter. Anchors in one bucket
// let each other's mixtures through, so those that admit much are kept apart.
func (a *anchors) admitShape(sh shape, g *gram) {
	var widths [gramLen]int
	var first byte
	for k := range g {
		for c := range 256 {
			if g[k][c] = k >= len(sh) || sh[k](byte(c)); g[k][c] {
				if widths[k]++; k == 0 {
					first = byte(c)
				}
			}
		}
	}
	bucket := 3 + int(first)%(buckets-3)
	switch {
	case widths[0] > 8 || widths[1] > 8:
		bucket = 0
	case widths[2] > 8 || widths[3] > 8 && isLower(first) && len(sh) > 3:
		bucket = 1
	case widths[3] > 8:
		bucket = 2
	}
	a.admit(g, bucket)
}

// run applies the rules that are anchored at i.
func (a *anchors) run(s *Scanner, i int) {
	head := s.b[i:min(i+gramLen, len(s.b))]
	candidates := a.byFirst[head[0]]
	if len(head) > 1 {
		candidates = a.byPair[pairIndex(head[0], head[1])]
	}
	for _, entry := range candidates {
		if !entry.matches(head) {
			continue
		}
		if s.consider(nowhere); len(head) < entry.size {
			if s.final {
				continue
			}
			s.starve()
		}
		entry.rule(s, i)
	}
	if a.vendors.first[head[0]] != nil {
		s.consider(nowhere)
		s.vendorToken(i)
	}
}

func (e *anchor) matches(head []byte) bool {
	for k, c := range head {
		if !e.gram[k][c] {
			return false
		}
	}
	return true
}
