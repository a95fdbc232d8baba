package mask

import (
	"encoding/binary"
	"math/bits"
)

// A stretch of base64 or hex is decoded when it is this long. A pattern whose
// encoding can be shorter has that encoding's first n-gram in the index.
const (
	base64Stretch = 3*wordSize - 1 // bytes, so that it covers two whole words
	hexStretch    = 24             // digits
)

// candidates are the places that deserve a closer look.
type candidates struct {
	starts []candidate
	tail   []candidate // too near the end to tell
	copies []match     // exact ones, which need no closer look
	base64 []stretch
	hex    []stretch
}

// candidate is an offset at which something may start.
type candidate struct {
	at    int
	roles role
}

// stretch overlaps runs to decode.
type stretch struct {
	extent
	anchored bool // by the n-gram of a short pattern
}

func (l *candidates) reset() {
	*l = candidates{l.starts[:0], l.tail[:0], l.copies[:0], l.base64[:0], l.hex[:0]}
}

// candidateFinder finds the candidates in a text.
type candidateFinder struct {
	*Index
	*candidates
	block
	cache *copyCache // or nil
	text  []byte
	base  int // where the block starts in text

	due                 []entryID // the deferred values that have been met
	takesDeferredCopies bool      // a copy is one in the input itself, not in something decoded

	base64End, hexEnd int // of the last stretches measured
	word              int // a cursor for mapping offsets in the block to the text
	nextNgram         int // in the block; those before it are inside an exact copy
}

// find adds the candidates of text[from:] to l.
func (f *candidateFinder) find(l *candidates, text []byte, from int) {
	f.candidates, f.text, f.base64End, f.hexEnd, f.nextNgram = l, text, 0, 0, 0
	clear(f.kept[:carried])
	var lastBase64, lastHex uint32
	for f.base = from; f.base < len(text); f.base += blockSize {
		f.compact(f.prefilter.classes, text[f.base:min(len(text), f.base+blockSize)])
		f.word = 0
		// Two words in a row of base64 or hex may be part of a stretch.
		for pairs := f.base64Words & (f.base64Words<<1 | lastBase64); pairs != 0; pairs &= pairs - 1 {
			f.measureBase64(f.base + wordSize*bits.TrailingZeros32(pairs))
		}
		for pairs := f.hexWords & (f.hexWords<<1 | lastHex); pairs != 0; pairs &= pairs - 1 {
			f.measureHex(f.base + wordSize*bits.TrailingZeros32(pairs))
		}
		lastBase64, lastHex = f.base64Words>>(blockWords-1), f.hexWords>>(blockWords-1)

		// Each long n-gram has one of these samples in it, and each short one a trigram at an odd offset.
		for hits := f.prefilter.sampleNgrams(&f.block, 3); hits != 0; hits &= hits - 1 {
			f.tryLong(3 + 4*bits.TrailingZeros64(hits))
		}
		for from := carried - 2; from <= carried && f.prefilter.hasShort; from += 2 {
			for hits := f.prefilter.sampleTrigrams(&f.block, from); hits != 0; hits &= hits - 1 {
				f.tryShort(from + 4*bits.TrailingZeros64(hits))
			}
		}
		*(*[longNgram]byte)(f.kept[:]) = [longNgram]byte(f.kept[f.size-carried:])
		f.nextNgram -= f.size - carried
	}
	if f.hasTiny {
		for at := from; at < len(text); at++ {
			if c := text[at]; f.tiny[c] && (at == 0 || !isWord(c) || !isWord(text[at-1])) {
				l.starts = append(l.starts, candidate{at, startsPattern})
			}
		}
	}
	f.text = nil
}

// tryLong checks the four long n-grams that the short n-gram at sample stands for.
func (f *candidateFinder) tryLong(sample int) {
	// All four have the next short n-gram in them too.
	if sample < f.nextNgram || !f.prefilter.has(uint64(binary.BigEndian.Uint32(f.kept[sample+1:]))) {
		return
	}
	for at := max(sample-3, f.nextNgram); at <= min(sample, f.size-longNgram); at = max(at+1, f.nextNgram) {
		ngram := binary.BigEndian.Uint64(f.kept[at:])
		if f.prefilter.has(ngram) && f.prefilter.has(ngram>>32) && f.prefilter.has(ngram>>16) {
			f.tryNgram(ngram, at+longNgram-1, longNgram)
		}
	}
}

// tryShort checks the two short n-grams that the trigram at sample is in.
func (f *candidateFinder) tryShort(sample int) {
	for at := sample - 1; at <= min(sample, f.size-shortNgram); at++ {
		if ngram := uint64(binary.BigEndian.Uint32(f.kept[at:])); f.prefilter.startsShort(ngram) {
			f.tryNgram(ngram, at+shortNgram-1, shortNgram)
		}
	}
}

// tryNgram adds the candidates of an n-gram of size bytes whose last is kept[last].
func (f *candidateFinder) tryNgram(ngram uint64, last, size int) {
	if size == longNgram && f.hasDeferred() {
		f.noteSample(ngram, last+1-size)
	}
	roles := f.rolesOf(ngram)
	if roles == 0 {
		return
	}
	at := f.offsetOf(last)
	if roles&(startsPattern|startsWindow|startsTail) != 0 {
		starts := startsBefore(f.text, at+1, size)
		if size == longNgram && f.takeCopy(starts.end-1, last+1-size, roles) {
			starts.end--
		}
		f.starts = appendCandidates(f.starts, starts, roles)
	}
	if roles&startsBase64 != 0 {
		f.base64 = append(f.base64, stretch{extent{at, at + 1}, true})
	}
	if roles&startsHex != 0 {
		f.hex = append(f.hex, stretch{extent{at, at + 1}, true})
	}
}

// takeCopy reports whether an exact copy that needs no scan starts at text[start], whose n-gram is at kept[ngram].
func (f *candidateFinder) takeCopy(start, ngram int, roles role) bool {
	if f.cache == nil || roles&(startsPattern|startsTail) != startsPattern {
		return false
	}
	known, ok := f.cache.at(f.Index, f.text[start:])
	if ok {
		m := known.match
		m.start, m.end, m.significant = start, start+m.end, start+m.significant
		f.copies, f.nextNgram = append(f.copies, m), ngram+known.ngrams
	}
	return ok
}

// offsetOf returns where kept[i] is in the text.
func (f *candidateFinder) offsetOf(i int) int {
	if int(f.offsets[f.word]) > i {
		f.word = 0
	}
	for words := min(blockSize, len(f.text)-f.base) / wordSize; f.word < words && int(f.offsets[f.word+1]) <= i; {
		f.word++
	}
	at := f.base + f.word*wordSize
	for kept := int(f.offsets[f.word]); ; at++ {
		kept += f.prefilter.classes.tallies[f.text[at]].count(tallyKept)
		if kept > i {
			return at
		}
	}
}

func (f *candidateFinder) measureBase64(at int) {
	if at < f.base64End {
		return
	}
	e, _ := f.around(at, f.base64End, tallyNotBase64)
	f.base64End = e.end
	if e.end-e.start >= base64Stretch && !all(f.text[e.start:e.end], isFiller) {
		f.base64 = append(f.base64, stretch{extent: e})
	}
}

func (f *candidateFinder) measureHex(at int) {
	if at < f.hexEnd {
		return
	}
	e, digits := f.around(at, f.hexEnd, tallyNotHex)
	f.hexEnd = e.end
	if digits >= hexStretch {
		f.hex = append(f.hex, stretch{extent: e})
	}
}

// around returns the text around at, from floor on, without a byte of the stop kind, and counts its hex digits.
func (f *candidateFinder) around(at, floor int, stop tally) (e extent, digits int) {
	tallies, text := &f.prefilter.classes.tallies, f.text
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

// maxLeadingFillers is how many fillers a pattern can have before its first n-gram.
const maxLeadingFillers = 24

// startsBefore returns where something can start whose first n-gram has size bytes and ends at end:
// at the first of those bytes, or at a filler before it.
func startsBefore(text []byte, end, size int) extent {
	at := end
	for limit := max(0, end-lookbehind); size > 0 && at > limit; {
		at--
		if !isFiller(text[at]) {
			size--
		}
	}
	return extent{at - spanBack(text[max(0, at-maxLeadingFillers):at], isFiller), at + 1}
}

// appendTail adds where something can start that has no whole n-gram yet.
func appendTail(tail []candidate, text []byte) []candidate {
	return appendCandidates(tail, extent{startsBefore(text, len(text), longNgram).start, len(text)}, startsPattern|startsTail)
}

func appendCandidates(list []candidate, offsets extent, roles role) []candidate {
	for at := offsets.start; at < offsets.end; at++ {
		list = append(list, candidate{at, roles})
	}
	return list
}
