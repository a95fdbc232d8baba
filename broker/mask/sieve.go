package mask

import (
	"encoding/binary"
	"math/bits"
)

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
	gramBits  = 22
	shortBits = 18
)

// sieve is a pair of bitmaps that rule out nearly every position of ordinary text.
type sieve struct {
	tallies  [256]tally
	odd      uint32
	hasShort bool
	grams    [1 << gramBits / 64]uint64  // every short gram within the long grams and windows
	shorts   [1 << shortBits / 64]uint64 // the short grams that start something, and their two trigrams
}

// tally counts four kinds of byte, one in each of its own bytes.
type tally uint32

const (
	tallyKept      tally = 1       // not a filler
	tallyNotBase64 tally = 1 << 8  // ends a stretch of base64
	tallyNotHex    tally = 1 << 16 // ends a stretch of hex
	tallyHexDigit  tally = 1 << 24
)

func (t tally) count(kind tally) int { return int(uint8(t / kind)) }

func newSieve(random uint64) *sieve {
	s := &sieve{odd: uint32(random>>32) | 1}
	for i := range s.tallies {
		c, t := byte(i), &s.tallies[i]
		if !isFiller(c) {
			*t |= tallyKept
		}
		if !inBase64Run(c) {
			*t |= tallyNotBase64
		}
		if !inHexRun(c) {
			*t |= tallyNotHex
		}
		if isHex(c) {
			*t |= tallyHexDigit
		}
	}
	return s
}

// gramBit takes a gram in memory order, which is what the inner loops have.
func gramBit(loaded, odd uint32) uint32 { return loaded * odd >> (32 - gramBits) }

func shortBit(loaded, odd uint32) uint32 { return loaded * odd >> (32 - shortBits) }

func loadOrder(gram uint64) uint32 { return bits.ReverseBytes32(uint32(gram)) }

func (s *sieve) add(gram uint64) {
	bit := gramBit(loadOrder(gram), s.odd)
	s.grams[bit/64] |= 1 << (bit % 64)
}

func (s *sieve) has(gram uint64) bool {
	bit := gramBit(loadOrder(gram), s.odd)
	return s.grams[bit/64]&(1<<(bit%64)) != 0
}

func (s *sieve) addLong(gram uint64) {
	for i := range longGram - shortGram + 1 {
		s.add(gram >> (8 * i))
	}
}

func (s *sieve) addShort(gram uint64) {
	loaded := loadOrder(gram)
	for _, part := range [...]uint32{loaded, loaded << 8, loaded &^ 0xff} {
		bit := shortBit(part, s.odd)
		s.shorts[bit/64] |= 1 << (bit % 64)
	}
	s.hasShort = true
}

func (s *sieve) hasShortPart(loaded uint32) bool {
	bit := shortBit(loaded, s.odd)
	return s.shorts[bit/64]&(1<<(bit%64)) != 0
}

const (
	wordSize  = 8
	blockSize = 30 * wordSize // with what is carried over, an offset fits in a byte
	carried   = longGram - 1
)

// block is a piece of text without its fillers, after the last bytes of the piece before.
type block struct {
	kept    [256 + longGram]byte
	size    int
	tallies [32]tally // up to the start of each word; the kept count is an offset in kept
}

// squeeze fills b from at most blockSize bytes of text. With the two loops below, it is where the time goes.
func (s *sieve) squeeze(b *block, text []byte) {
	kept, tallies := (*[256]byte)(b.kept[:]), &s.tallies
	t, word := carried*tallyKept, 0
	for ; len(text) >= wordSize; text, word = text[wordSize:], word+1 {
		b.tallies[word%32] = t
		c := text[0]
		kept[uint8(t)], t = c, t+tallies[c]
		c = text[1]
		kept[uint8(t)], t = c, t+tallies[c]
		c = text[2]
		kept[uint8(t)], t = c, t+tallies[c]
		c = text[3]
		kept[uint8(t)], t = c, t+tallies[c]
		c = text[4]
		kept[uint8(t)], t = c, t+tallies[c]
		c = text[5]
		kept[uint8(t)], t = c, t+tallies[c]
		c = text[6]
		kept[uint8(t)], t = c, t+tallies[c]
		c = text[7]
		kept[uint8(t)], t = c, t+tallies[c]
	}
	b.tallies[word%32] = t
	for _, c := range text {
		kept[uint8(t)], t = c, t+tallies[c]
	}
	b.size = t.count(tallyKept)
}

// sampleLong tests every fourth short gram of b, so one in each long gram. Bit i is set if that at 4i+3 is known.
func (s *sieve) sampleLong(b *block) (hits uint64) {
	odd := s.odd
	for at := (b.size-shortGram-3)&^3 + 3; at >= 3; at -= 4 {
		bit := gramBit(binary.LittleEndian.Uint32(b.kept[uint8(at):]), odd)
		hits = hits<<1 | s.grams[bit/64]>>(bit%64)&1
	}
	return hits
}

// nextShort tests every second trigram of b from at on, and returns the first that is known.
func (s *sieve) nextShort(b *block, at int) int {
	for end := b.size - 3; at <= end; at += 2 {
		if s.hasShortPart(binary.LittleEndian.Uint32(b.kept[uint8(at):]) << 8) {
			return at
		}
	}
	return b.size
}
