package detect

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// ngramLen is how many bytes of an anchor the prefilter looks at.
const ngramLen = 5

// ngram is the bytes that each of an anchor's first positions may have.
type ngram [ngramLen][]byte

// prefilter finds the few places where an anchor may be, by shift-or over pairs of bytes.
//
// The entry for a pair has a byte for each of the four places that the pair can
// have in an n-gram, the last place lowest. A clear bit says that some anchor in that one
// of eight buckets has the pair there.
type prefilter struct {
	pairs [1 << 16]uint32
	open  uint32 // the bits that are clear for every pair
}

func (f *prefilter) admitNothing() {
	for i := range f.pairs {
		f.pairs[i] = math.MaxUint32
	}
}

// bucket chooses where g goes. The n-grams in one bucket let each other's mixtures through,
// so they are grouped by their first position that allows many bytes.
func (g *ngram) bucket() int {
	const many = 16
	switch {
	case len(g[0]) == 0, len(g[0]) > many, len(g[1]) > many:
		return 0
	case len(g[2]) > many, len(g[3]) > many && !isLetter(g[0][0]):
		return 1
	case len(g[3]) > many:
		return 2
	case len(g[4]) > many:
		return 3 + int(g[0][0]|0x20)%2
	}
	return 5 + int(g[0][0]|0x20)%3
}

// admit lets g through.
func (f *prefilter) admit(g *ngram) {
	for k := range ngramLen - 1 {
		bit := uint32(1) << (8*(ngramLen-2-k) + g.bucket())
		if f.open&bit != 0 {
			continue
		}
		if len(g[k])+len(g[k+1]) == 2*256 {
			f.open |= bit
		}
		for _, second := range g[k+1] {
			for _, first := range g[k] {
				f.pairs[int(second)<<8|int(first)] &^= bit
			}
		}
	}
}

// skip returns the first position in [i, limit) that passes, or else limit.
// The last positions of b, which are too near the end to judge, all pass.
func (f *prefilter) skip(b []byte, i, limit int) int {
	// Byte k of ruledOut has the buckets in which no n-gram ends with the pair at j+k. None starts before i.
	ruledOut, j := uint64(0xffffff), i
	for stop := min(limit+3, len(b)-9); j < stop; j += 8 {
		text := (*[9]byte)(b[j : j+9 : j+9])
		pair := func(k int) uint64 { return uint64(f.pairs[binary.LittleEndian.Uint16(text[k:])]) }
		first := ruledOut | pair(0) | pair(1)<<8 | pair(2)<<16 | pair(3)<<24
		second := first>>32 | pair(4) | pair(5)<<8 | pair(6)<<16 | pair(7)<<24
		if uint32(first)&uint32(second) != math.MaxUint32 {
			return min(j+bits.TrailingZeros64(^(uint64(uint32(first))|second<<32))/8-3, limit)
		}
		ruledOut = second >> 32
	}
	return min(max(i, j-3), limit)
}
