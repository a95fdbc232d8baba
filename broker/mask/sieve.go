package mask

import "math/bits"

// A gram is four or eight bytes in a row, fillers left out, packed into an
// integer with the last byte lowest.
const (
	shortGram = 4
	longGram  = 8
)

// gramOf returns the first gram of text and how many bytes it has, at most limit.
func gramOf(text []byte, limit int) (gram uint64, size int) {
	for _, c := range text {
		if !isFiller(c) {
			if gram, size = gram<<8|uint64(c), size+1; size == limit {
				break
			}
		}
	}
	return gram, size
}

const (
	gramBits      = 22
	shortBits     = 18
	minFoldedBits = 15
	// sparseness is how many bits sieve.folded has for each that is set.
	sparseness = 24
)

// sieve is a pair of bitmaps that rule out nearly every position of ordinary text.
// They are indexed by a multiplicative hash of four bytes as they lie in memory.
type sieve struct {
	classes  *classes
	odd      uint32
	hasShort bool
	grams    [1 << gramBits / 32]uint32 // every short gram within the long grams and windows
	// folded is grams at the least resolution that keeps it sparse, so that it stays in the processor's cache.
	folded            []uint32
	foldedBits, count uint32
	shorts            [1 << shortBits / 32]uint32 // the short grams that start something, and their two trigrams
}

func newSieve(random uint64) *sieve {
	return &sieve{
		classes: byteClasses(), odd: uint32(random>>32) | 1,
		folded: make([]uint32, 1<<minFoldedBits/32), foldedBits: minFoldedBits,
	}
}

func loadOrder(gram uint64) uint32 { return bits.ReverseBytes32(uint32(gram)) }

func (s *sieve) add(gram uint64) {
	bit := loadOrder(gram) * s.odd >> (32 - gramBits)
	if s.grams[bit/32]&(1<<(bit%32)) != 0 {
		return
	}
	s.grams[bit/32] |= 1 << (bit % 32)
	s.fold(bit)
	if s.count++; s.count*sparseness > 1<<s.foldedBits && s.foldedBits < gramBits {
		s.unfold()
	}
}

func (s *sieve) fold(bit uint32) {
	bit >>= gramBits - s.foldedBits
	s.folded[bit/32] |= 1 << (bit % 32)
}

// unfold doubles the resolution of s.folded.
func (s *sieve) unfold() {
	if s.foldedBits++; s.foldedBits == gramBits {
		s.folded = s.grams[:]
		return
	}
	s.folded = make([]uint32, 1<<s.foldedBits/32)
	for i, word := range &s.grams {
		for ; word != 0; word &= word - 1 {
			s.fold(uint32(32*i + bits.TrailingZeros32(word)))
		}
	}
}

func (s *sieve) has(gram uint64) bool {
	bit := loadOrder(gram) * s.odd >> (32 - gramBits)
	return s.grams[bit/32]&(1<<(bit%32)) != 0
}

// mayHave is a rougher and faster has.
func (s *sieve) mayHave(gram uint64) bool {
	bit := loadOrder(gram) * s.odd >> ((32 - s.foldedBits) % 32)
	return s.folded[bit/32]&(1<<(bit%32)) != 0
}

func (s *sieve) addLong(gram uint64) {
	for i := range longGram - shortGram + 1 {
		s.add(gram >> (8 * i))
	}
}

func (s *sieve) addShort(gram uint64) {
	loaded := loadOrder(gram)
	for _, part := range [...]uint32{loaded, loaded << 8, loaded &^ 0xff} {
		bit := part * s.odd >> (32 - shortBits)
		s.shorts[bit/32] |= 1 << (bit % 32)
	}
	s.hasShort = true
}

func (s *sieve) startsShort(gram uint64) bool {
	bit := loadOrder(gram) * s.odd >> (32 - shortBits)
	return s.shorts[bit/32]&(1<<(bit%32)) != 0
}

// sampleGrams tests the short grams at from, from+4 and so on. Bit i of the result is for the ith.
func (s *sieve) sampleGrams(b *block, from int) uint64 {
	return sample(b.kept[from:], (b.size-from)/4, s.odd, 32-s.foldedBits, s.folded)
}

// sampleTrigrams does the same for the trigrams of short starts. The shift leaves the fourth byte out of the hash.
func (s *sieve) sampleTrigrams(b *block, from int) uint64 {
	return sample(b.kept[from:], (b.size-from+1)/4, s.odd<<8, 32-shortBits, s.shorts[:])
}
