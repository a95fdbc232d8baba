package mask

import "bytes"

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

// A run of base64 or hex is decoded when it is this long. Patterns whose
// encoding may be shorter have its first gram in the index.
const (
	base64Run = 20
	hexRun    = 24

	// The two lengths are counted in one word, in steps that set bit 8 of a half when it is reached.
	base64Step = 256/base64Run + 1
	hexStep    = (256/hexRun + 1) << 16
	base64Full = 1 << 8
	hexFull    = 1 << 24
	base64Half = 0xffff
	hexHalf    = 0xffff << 16
)

const (
	gramBits  = 22
	shortBits = 18
)

// sieve rules out nearly every position of ordinary text in one pass.
type sieve struct {
	steps  [256]step
	odd    uint32
	grams  [1 << gramBits / 64]uint64  // the short grams within all that is looked for
	shorts [1 << shortBits / 64]uint64 // those that are of interest without a long gram
}

// step is the effect of one byte on the sieve's state.
type step struct {
	add, keep   uint32 // for the run counters
	shift, code uint8
	live        uint8 // 0 for a filler
	_           [5]byte
}

func newSieve(random uint64) *sieve {
	s := &sieve{odd: uint32(random>>32) | 1}
	for i := range s.steps {
		c, st := byte(i), &s.steps[i]
		if !isFiller(c) {
			st.shift, st.code, st.live = 8, c, 1
		}
		if isBase64(c) {
			st.add |= base64Step
		}
		if isBase64(c) || isBreak(c) || c == 0 {
			st.keep |= base64Half
		}
		if isHex(c) {
			st.add |= hexStep
		}
		if inHexRun(c) {
			st.keep |= hexHalf
		}
	}
	return s
}

func (s *sieve) bit(gram uint64) uint32 { return uint32(gram) * s.odd >> (32 - gramBits) }

func (s *sieve) add(gram uint64) {
	bit := s.bit(gram)
	s.grams[bit/64] |= 1 << (bit % 64)
}

func (s *sieve) has(gram uint64) bool {
	bit := s.bit(gram)
	return s.grams[bit/64]>>(bit%64)&1 != 0
}

func (s *sieve) addLong(gram uint64) {
	for i := range longGram - shortGram + 1 {
		s.add(gram >> (8 * i))
	}
}

// hasLong leaves out the last short gram, which made the sieve stop.
func (s *sieve) hasLong(gram uint64) bool {
	return s.has(gram>>32) && s.has(gram>>24) && s.has(gram>>16) && s.has(gram>>8)
}

func (s *sieve) addShort(gram uint64) {
	s.add(gram)
	bit := s.bit(gram) >> (gramBits - shortBits)
	s.shorts[bit/64] |= 1 << (bit % 64)
}

func (s *sieve) hasShort(gram uint64) bool {
	bit := s.bit(gram) >> (gramBits - shortBits)
	return s.shorts[bit/64]>>(bit%64)&1 != 0
}

// skip reads up to a byte that ends a known short gram or fills a run counter,
// and returns its offset, or len(text). Nearly all of the masker's time goes here.
func (s *sieve) skip(text []byte, gram uint64, runs uint32) (int, uint64, uint32) {
	odd := s.odd
	for i, c := range text {
		st := &s.steps[c]
		gram = gram<<(st.shift&63) | uint64(st.code)
		runs = (runs + st.add) & st.keep
		bit := uint32(gram) * odd >> (32 - gramBits)
		if uint32(s.grams[bit/64]>>(bit%64))&uint32(st.live)|runs&(base64Full|hexFull) != 0 {
			return i, gram, runs
		}
	}
	return len(text), gram, runs
}

// leads are the offsets that deserve a closer look.
type leads struct {
	starts []int // a pattern or window may start here
	tail   []int // too near the end to tell
	base64 []int // within a run to decode
	hex    []int
}

func (l *leads) lists() [4]*[]int { return [...]*[]int{&l.starts, &l.tail, &l.base64, &l.hex} }

func (l *leads) reset() {
	for _, list := range l.lists() {
		*list = (*list)[:0]
	}
}

// sift adds the leads of text[from:].
func (x *Index) sift(l *leads, text []byte, from int) {
	var gram uint64
	var runs uint32
	for at := from; ; at++ {
		var skipped int
		skipped, gram, runs = x.sieve.skip(text[at:], gram, runs)
		if at += skipped; at == len(text) {
			break
		}
		if runs&base64Full != 0 {
			l.base64, runs = append(l.base64, at), runs&^base64Half
		}
		if runs&hexFull != 0 {
			l.hex, runs = append(l.hex, at), runs&^hexHalf
		}
		if short := uint64(uint32(gram)); x.sieve.hasShort(gram) {
			if x.nodes.has(x.of(domainStart, short)) {
				l.starts = appendStarts(l.starts, text, at+1, shortGram, false)
			}
			if x.nodes.has(x.of(domainBase64, short)) {
				l.base64 = append(l.base64, at)
			}
		}
		if x.sieve.hasLong(gram) {
			if x.nodes.has(x.of(domainWindowStart, gram)) || x.nodes.has(x.of(domainStart, gram)) {
				l.starts = appendStarts(l.starts, text, at+1, longGram, false)
			}
			if x.hasShortHex && x.nodes.has(x.of(domainHex, gram)) {
				l.hex = append(l.hex, at)
			}
		}
	}
	if x.hasTiny {
		for at := from; at < len(text); at++ {
			if c := text[at]; x.tiny[c] && (at == 0 || !isWord(c) || !isWord(text[at-1])) {
				l.starts = append(l.starts, at)
			}
		}
	}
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

// escapeMargin is how much text on each side of an escape is sifted again with it.
const escapeMargin = 32

// siftEscaped adds the leads that show once the escapes in text[from:] are decoded.
func (s *scanner) siftEscaped(from int) {
	escapes := escapeFinder{source: s.source}
	at, r := escapes.next(from)
	for at < len(s.text) {
		s.view.reset()
		copied := max(from, at-escapeMargin)
		for at < len(s.text) && !r.cut && at-copied <= 2*escapeMargin {
			s.view.copy(s.text, copied, at)
			s.view.put(r.symbol, at, r.end)
			copied = r.end
			at, r = escapes.next(copied)
		}
		end := min(copied+2*escapeMargin, at)
		s.view.copy(s.text, copied, end)

		s.viewLeads.reset()
		s.index.sift(&s.viewLeads, s.view.text, 0)
		atTail := end == len(s.text) || r.cut && end == at
		if atTail && s.more {
			s.viewLeads.tail = appendStarts(s.viewLeads.tail, s.view.text, len(s.view.text), longGram, true)
		}
		for i, list := range s.leads.lists() {
			for _, lead := range *s.viewLeads.lists()[i] {
				*list = append(*list, s.view.start(lead))
			}
		}
		if r.cut && atTail {
			s.leads.tail = append(s.leads.tail, at)
			return
		}
	}
}

// escapeFinder finds escapes with one fast search for each byte that can start one.
type escapeFinder struct {
	source
	ahead [4]int // one more than the offset of the next such byte
}

// next returns the first escape at or after from, or len(text).
func (f *escapeFinder) next(from int) (int, reading) {
	for ; from < len(f.text); from++ {
		if !startsEscape(f.text[from]) {
			if from = f.nextLead(from); from == len(f.text) {
				break
			}
		}
		if r := f.read(from); r.cut || r.end > from+1 {
			return from, r
		}
	}
	return len(f.text), reading{}
}

func (f *escapeFinder) nextLead(from int) int {
	first := len(f.text)
	for i, lead := range [...]byte{'\\', '%', '&', esc} {
		if f.ahead[i] <= from {
			f.ahead[i] = len(f.text) + 1
			if skip := bytes.IndexByte(f.text[from:], lead); skip >= 0 {
				f.ahead[i] = from + skip + 1
			}
		}
		first = min(first, f.ahead[i]-1)
	}
	return first
}
