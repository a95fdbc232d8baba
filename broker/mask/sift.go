package mask

import (
	"encoding/binary"
	"math/bits"
)

// A stretch of base64 or hex is decoded when it is this long. A pattern whose
// encoding can be shorter has that encoding's first gram in the index.
const (
	base64Stretch = 3*wordSize - 1 // bytes, so that it covers two whole words
	hexStretch    = 24             // digits
)

// leads are the places that deserve a closer look.
type leads struct {
	starts []int // a pattern or window may start here
	tail   []int // too near the end to tell
	base64 []stretch
	hex    []stretch
}

// stretch overlaps runs to decode.
type stretch struct {
	extent
	anchored bool // by the gram of a short pattern
}

func (l *leads) reset() { *l = leads{l.starts[:0], l.tail[:0], l.base64[:0], l.hex[:0]} }

// sifter finds the leads in a text.
type sifter struct {
	*Index
	*leads
	block
	text []byte
	base int // where the block starts in text

	lastWord          tally
	base64End, hexEnd int // of the last stretches measured
	word              int // a cursor for mapping offsets in the block to the text
}

// sift adds the leads of text[from:] to l.
func (f *sifter) sift(l *leads, text []byte, from int) {
	f.leads, f.text, f.base64End, f.hexEnd = l, text, 0, 0
	f.lastWord = tallyNotBase64 | tallyNotHex
	clear(f.kept[:longGram])
	for f.base = from; f.base < len(text); f.base += blockSize {
		piece := text[f.base:min(len(text), f.base+blockSize)]
		f.sieve.squeeze(&f.block, piece)
		f.findStretches(len(piece) / wordSize)
		f.word = 0
		for hits := f.sieve.sampleLong(&f.block); hits != 0; hits &= hits - 1 {
			f.tryLong(4*bits.TrailingZeros64(hits) + 3)
		}
		if f.sieve.hasShort {
			f.word = 0
			for at := f.sieve.nextShort(&f.block, carried-2); at < f.size; at = f.sieve.nextShort(&f.block, at+2) {
				f.tryShort(at - 1)
				f.tryShort(at)
			}
		}
		*(*[longGram]byte)(f.kept[:]) = [longGram]byte(f.kept[f.size-carried:])
	}
	if f.hasTiny {
		for at := from; at < len(text); at++ {
			if c := text[at]; f.tiny[c] && (at == 0 || !isWord(c) || !isWord(text[at-1])) {
				l.starts = append(l.starts, at)
			}
		}
	}
	f.text = nil
}

// tryLong checks the four long grams that the short gram at sample stands for.
func (f *sifter) tryLong(sample int) {
	for at := sample - 3; at <= min(sample, f.size-longGram); at++ {
		gram := binary.BigEndian.Uint64(f.kept[at:])
		if !f.sieve.has(gram) || !f.sieve.has(gram>>32) || !f.sieve.has(gram>>16) {
			continue
		}
		f.tryGram(gram, at+longGram-1, longGram)
	}
}

func (f *sifter) tryShort(at int) {
	if loaded := binary.LittleEndian.Uint32(f.kept[at:]); at+shortGram <= f.size && f.sieve.hasShortPart(loaded) {
		f.tryGram(uint64(bits.ReverseBytes32(loaded)), at+shortGram-1, shortGram)
	}
}

// tryGram adds the leads of a gram of size bytes whose last is kept[last].
func (f *sifter) tryGram(gram uint64, last, size int) {
	if f.nodes.has(f.of(domainWindowStart, gram)) || f.nodes.has(f.of(domainStart, gram)) {
		f.starts = appendStarts(f.starts, f.text, f.offsetOf(last)+1, size, false)
	}
	if !f.hasAnchors {
		return
	}
	if f.nodes.has(f.of(domainBase64, gram)) {
		at := f.offsetOf(last)
		f.base64 = append(f.base64, stretch{extent{at, at + 1}, true})
	}
	if size == longGram && f.nodes.has(f.of(domainHex, gram)) {
		at := f.offsetOf(last)
		f.hex = append(f.hex, stretch{extent{at, at + 1}, true})
	}
}

// offsetOf returns where kept[i] is in the text. Calls must not go backwards.
func (f *sifter) offsetOf(i int) int {
	for words := min(blockSize, len(f.text)-f.base) / wordSize; f.word < words && f.tallies[f.word+1].count(tallyKept) <= i; {
		f.word++
	}
	at := f.base + f.word*wordSize
	for kept := f.tallies[f.word].count(tallyKept); ; at++ {
		if kept += f.sieve.tallies[f.text[at]].count(tallyKept); kept > i {
			return at
		}
	}
}

// findStretches looks for two words in a row that could be all base64 or all hex.
func (f *sifter) findStretches(words int) {
	last := f.lastWord
	for i := range words {
		word := f.tallies[(i+1)%32] - f.tallies[i%32]
		pair := word + last
		if pair&(0xff*tallyNotBase64) == 0 || pair&(0xff*tallyNotHex) == 0 {
			f.measure(f.base+i*wordSize, pair)
		}
		last = word
	}
	f.lastWord = last
}

// measure adds the stretches around text[at] that are long enough.
func (f *sifter) measure(at int, pair tally) {
	if at >= f.base64End && pair.count(tallyNotBase64) == 0 && pair.count(tallyKept) > 0 {
		e, _ := f.around(at, f.base64End, tallyNotBase64)
		if f.base64End = e.end; e.end-e.start >= base64Stretch {
			f.base64 = append(f.base64, stretch{extent: e})
		}
	}
	if at >= f.hexEnd && pair.count(tallyNotHex) == 0 && pair.count(tallyHexDigit) >= shortGram {
		e, digits := f.around(at, f.hexEnd, tallyNotHex)
		if f.hexEnd = e.end; digits >= hexStretch {
			f.hex = append(f.hex, stretch{extent: e})
		}
	}
}

// around returns the text around at, from floor on, without a byte of the stop kind, and counts its hex digits.
func (f *sifter) around(at, floor int, stop tally) (e extent, digits int) {
	tallies, text := &f.sieve.tallies, f.text
	start, floor := at, max(floor, at-lookbehind)
	for start > floor && tallies[text[start-1]]&stop == 0 {
		start--
	}
	for i, c := range text[start:] {
		if tallies[c]&stop != 0 {
			return extent{start, start + i}, digits
		}
		digits += int(tallies[c] / tallyHexDigit)
	}
	return extent{start, len(text)}, digits
}

// maxLeadingFillers is how many fillers a pattern can have before its first gram.
const maxLeadingFillers = 24

// appendStarts adds where something can start whose first gram has size bytes
// and ends at end. With shorter, the gram may be incomplete.
func appendStarts(starts []int, text []byte, end, size int, shorter bool) []int {
	at := end
	for limit := max(0, end-lookbehind); size > 0 && at > limit; {
		if at--; !isFiller(text[at]) {
			size--
		}
	}
	if !shorter {
		end = at + 1
	}
	for at -= spanBack(text[max(0, at-maxLeadingFillers):at], isFiller); at < end; at++ {
		starts = append(starts, at)
	}
	return starts
}
