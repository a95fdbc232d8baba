package detect

import (
	"math/bits"
	"strings"
	"sync"
)

// A rule reads the text around the anchor at i and reports what it finds.
type rule func(p *probe, i int)

// A shape gives the bytes that each of an anchor's first positions may have. Past its end, any byte will do.
type shape []func(byte) bool

// anchors is the rules, by how their anchors start.
type anchors struct {
	prefilter
	list []*anchor
	// groups has one for every 64 anchors of the list.
	groups []*anchorGroup
}

// anchorGroup has, for each byte at each position, a bit for every anchor whose shape allows it.
type anchorGroup [ngramLen][256]uint64

type anchor struct {
	size int // how many bytes it takes to tell that the anchor is there
	rule rule
	// rejects, if set, is a quick test of the text from the anchor on. It is true only where the rule would find nothing.
	rejects func(rest []byte) bool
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
	a := &anchors{}
	a.admitNothing()
	a.add(shape{is('<'), is('<'), isUpper}, skipMask)
	for _, addRules := range [...]func(*anchors){
		addFields, addBlocks, addNearby, addLogins, addHeaders, addCommands,
		addURLs, addPrivateKeys, addEncoded, addVendors, addUnprefixed,
	} {
		addRules(a)
	}
	return a
}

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

// addWords runs r on each of the words, in any case.
func (a *anchors) addWords(words string, r func(p *probe, start, end int)) {
	for word := range strings.FieldsSeq(words) {
		a.addLiteral(word, anyCase(word), startsFold, r)
	}
}

// addText runs r wherever the text has literal.
func (a *anchors) addText(literal string, r func(p *probe, start, end int)) {
	a.addLiteral(literal, exactly(literal), starts, r)
}

func (a *anchors) addLiteral(literal string, sh shape, starts func([]byte, string) bool, r func(p *probe, start, end int)) {
	entry := a.add(sh, func(p *probe, i int) {
		if len(p.b)-i >= len(literal) {
			r(p, i, i+len(literal))
		}
	})
	entry.size = len(literal)
	entry.rejects = func(rest []byte) bool { return !starts(rest, literal[:min(len(literal), len(rest))]) }
}

// add runs r wherever the text starts like sh, or may do so when more of it comes.
func (a *anchors) add(sh shape, r rule) *anchor {
	var g ngram
	n := len(a.list)
	if n%64 == 0 {
		a.groups = append(a.groups, new(anchorGroup))
	}
	for k := range g {
		for c := range 256 {
			if k >= len(sh) || sh[k](byte(c)) {
				a.groups[n/64][k][c] |= 1 << (n % 64)
				g[k] = append(g[k], byte(c))
			}
		}
	}
	a.admit(&g)
	a.list = append(a.list, &anchor{rule: r, size: min(len(sh), ngramLen)})
	return a.list[n]
}

// match returns the index of the first anchor from the nth on that rest starts like, or -1.
func (a *anchors) match(rest []byte, n int) int {
	for w := n / 64; w < len(a.groups); w++ {
		for set := a.groups[w].allowing(rest); set != 0; set &= set - 1 {
			found := w*64 + bits.TrailingZeros64(set)
			if rejects := a.list[found].rejects; found >= n && (rejects == nil || !rejects(rest)) {
				return found
			}
		}
	}
	return -1
}

// allowing returns a bit for each anchor whose shape allows the start of text, as far as there is one.
func (g *anchorGroup) allowing(text []byte) uint64 {
	if len(text) >= ngramLen {
		return g[0][text[0]] & g[1][text[1]] & g[2][text[2]] & g[3][text[3]] & g[4][text[4]]
	}
	set := ^uint64(0)
	for k, c := range text {
		set &= g[k][c]
	}
	return set
}

// next returns the first position in [i, limit) that has an anchor, or else limit.
func (a *anchors) next(b []byte, i, limit int) int {
	for i = a.skip(b, i, limit); i < limit; i = a.skip(b, i+1, limit) {
		// Half of all stops are at an underscore, whose only rule needs a long word after it.
		if (b[i] != '_' || mayOpenBody(b[i+1:])) && a.match(b[i:], 0) >= 0 {
			break
		}
	}
	return i
}

// run applies the rules that are anchored at i.
func (a *anchors) run(p *probe, i int) {
	rest := p.b[i:]
	for n := a.match(rest, 0); n >= 0; n = a.match(rest, n+1) {
		p.consider(nowhere)
		if len(rest) < a.list[n].size {
			p.needMore()
		}
		if len(rest) >= a.list[n].size || !p.final {
			a.list[n].rule(p, i) // Even at a part of its anchor, it may have to hold the text.
		}
	}
}
