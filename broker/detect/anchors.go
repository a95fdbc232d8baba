package detect

import (
	"strings"
	"sync"
)

// A rule reads the text around the anchor at i and reports what it finds.
type rule func(s *Scanner, i int)

// gramLen is how many bytes of an anchor the filter looks at.
const gramLen = 4

// A shape gives the bytes that each of an anchor's first positions may have. Past its end, any byte will do.
type shape []func(byte) bool

// anchors finds the few places where a rule may apply. Bytes fall into 32
// classes, and one bit for each four classes in a row says whether an anchor
// starts so: the pass over the stream is two loads and a bit test a byte.
type anchors struct {
	class   [256]uint8
	grams   [1 << 15]uint32
	byFirst [256][]*anchor
	vendors *vendorTree
}

type anchor struct {
	bytes [gramLen][256]bool
	size  int // how many of those positions matter
	rule  rule
}

var defaultAnchors = sync.OnceValue(newAnchors)

func newAnchors() *anchors {
	a := &anchors{vendors: vendors()}
	for c := range a.class {
		a.class[c] = classOf(byte(c))
	}
	a.addShape(shape{is('<'), is('<'), isUpper}, (*Scanner).skipMask)
	a.addFields()
	a.addBlocks()
	a.addHeaders()
	a.addCommands()
	a.addURLs()
	a.addPrivateKeys()
	a.addVendors()
	return a
}

func classOf(c byte) uint8 {
	switch {
	case isLetter(c):
		return toLower(c) - 'a'
	case isDigit(c):
		return 26
	case c == '_':
		return 27
	case c == '-' || c == '@':
		return 28
	case c == ':' || c == '=' || c == '<':
		return 29
	case among(c, "./~*+"):
		return 30
	}
	return 31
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

// addShape runs r wherever the text starts like sh, or may do so when more of it comes.
func (a *anchors) addShape(sh shape, r rule) {
	entry := &anchor{rule: r, bytes: a.admit(sh), size: min(len(sh), gramLen)}
	for c, ok := range entry.bytes[0] {
		if ok {
			a.byFirst[c] = append(a.byFirst[c], entry)
		}
	}
}

// admit lets sh through the filter.
func (a *anchors) admit(sh shape) (sets [gramLen][256]bool) {
	var classes [gramLen]uint32
	for k := range gramLen {
		for c := range 256 {
			if k >= len(sh) || sh[k](byte(c)) {
				sets[k][c] = true
				classes[k] |= 1 << a.class[c]
			}
		}
	}
	for first := range 32 {
		for second := 0; second < 32 && classes[0]>>first&1 != 0; second++ {
			for third := 0; third < 32 && classes[1]>>second&1 != 0; third++ {
				if classes[2]>>third&1 != 0 {
					a.grams[first<<10|second<<5|third] |= classes[3]
				}
			}
		}
	}
	return sets
}

// next returns the first position in [i, limit) that passes the filter, or else limit.
// The last positions of b, which are too short to judge, all pass.
func (a *anchors) next(b []byte, i, limit int) int {
	if i+gramLen > len(b) {
		return i
	}
	gram := uint(a.class[b[i]])<<10 | uint(a.class[b[i+1]])<<5 | uint(a.class[b[i+2]])
	rest := b[i+3 : min(limit+3, len(b))]
	for k, c := range rest {
		class := uint(a.class[c])
		if a.grams[gram&(1<<15-1)]&(1<<(class&31)) != 0 {
			return i + k
		}
		gram = gram<<5 | class
	}
	return i + len(rest)
}

// run applies the rules that are anchored at i.
func (a *anchors) run(s *Scanner, i int) {
	gram := s.b[i:min(i+gramLen, len(s.b))]
	for _, entry := range a.byFirst[gram[0]] {
		if !entry.matches(gram) {
			continue
		}
		if s.consider(nowhere); len(gram) < entry.size {
			if s.final {
				continue
			}
			s.starve()
		}
		entry.rule(s, i)
	}
	if a.vendors.first[gram[0]] != nil {
		s.consider(nowhere)
		s.vendorToken(i)
	}
}

func (e *anchor) matches(gram []byte) bool {
	for k := 1; k < len(gram); k++ {
		if !e.bytes[k][gram[k]] {
			return false
		}
	}
	return true
}
