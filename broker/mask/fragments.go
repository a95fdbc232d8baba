package mask

import (
	"bytes"
	"iter"
	"math/bits"
	"slices"

	"pentect/broker/detect"
)

// A fragment is fragmentSize bytes in a row of a secret, in lower case. Search looks for fragments, and masking does not:
// output is too long for so short a match to be rare. One fingerprint stands for a fragment and for its reverse.
const fragmentSize = 8

// A fragment's need is how many fragments must match in a row before it counts. In production-Xk29dk, "n-xk29dk"
// counts by itself, while "producti" turns up in ordinary commands, and needs the rest of the value around it.
const (
	needNone = 0
	maxNeed  = 24
	// needUse is for a fragment that counts only in a command that has expanded its value.
	needUse  = 1<<needBits - 1
	needBits = 5
)

// fragmentEntry is the data of a row in Index.fragments.
type fragmentEntry uint64

func (s fragmentEntry) entry() entryID { return entryID(s >> needBits) }
func (s fragmentEntry) need() int      { return int(s & needUse) }

// fragment is the bytes of text[start:end] that were kept, packed with the last lowest.
type fragment struct {
	extent
	bytes uint64
}

func foldByte(c byte) byte {
	switch {
	case isUpper(c):
		return c | 0x20
	case isSpace(c):
		return ' '
	}
	return c
}

// fragmentsOf yields every fragment of text. With alnumOnly it skips what is no letter or digit,
// since that is where a shell splits a value and what `tr -d` takes out.
func fragmentsOf(text []byte, alnumOnly bool) iter.Seq[fragment] {
	return func(yield func(fragment) bool) {
		var starts [fragmentSize]int
		var packed uint64
		kept := 0
		for at, c := range text {
			if alnumOnly && !isAlnum(c) {
				continue
			}
			packed = packed<<8 | uint64(foldByte(c))
			starts[kept%fragmentSize] = at
			kept++
			if kept >= fragmentSize && !yield(fragment{extent{starts[kept%fragmentSize], at + 1}, packed}) {
				return
			}
		}
	}
}

func (h *hasher) ofFragment(s fragment) uint64 {
	return h.of(domainFragment, min(s.bytes, bits.ReverseBytes64(s.bytes)))
}

// countFragments estimates how many fragments addFragments adds for text.
func countFragments(text []byte) int {
	plain, skipping := max(0, len(text)-fragmentSize+1), 0
	for _, c := range text {
		if !isAlnum(c) {
			skipping += fragmentSize - 1
		}
	}
	return plain + min(plain, skipping)
}

// addFragments adds the fragments of a secret that has no harmless parts.
func (a adder) addFragments(text []byte) {
	if len(text) < fragmentSize {
		return
	}
	prefix, public := vendorPrefix(text), publicStart(text)
	classes := classify(text, prefix)
	// In Server=db.example.com;Password=…, the words are settings, even to a command that expands the value.
	hasFields := bytes.Contains(bytes.TrimRight(text, "="), []byte("=")) && bytes.ContainsAny(text, "; \n")
	var sums, rows [prefetchSize]uint64
	count := 0
	flush := func() {
		a.fragments.prefetch(sums[:count])
		for i := range count {
			a.fragments.put(sums[i], rows[i], a.stored)
		}
		count = 0
	}
	for _, alnumOnly := range [...]bool{false, true} {
		for s := range fragmentsOf(text, alnumOnly) {
			need := needNone
			switch {
			case s.end <= prefix, alnumOnly && s.end-s.start == fragmentSize:
				continue
			case s.start < public:
				need = needUse
			case isOrdinary(text[s.start:s.end], classes[s.start:s.end]):
				need = max(1, min(len(text)-prefix-fragmentSize+1, maxNeed))
			}
			if need != needNone && (alnumOnly || hasFields) {
				continue
			}
			sums[count], rows[count] = a.ofFragment(s), uint64(a.id)<<needBits|uint64(need)
			count++
			if count == prefetchSize {
				flush()
			}
		}
	}
	flush()
}

// notePublicFragments keeps what a secret shares with a plain setting from counting: a Stripe account's publishable
// key starts with the same 17 characters as its secret key. That ends if the setting is stored again as a secret.
func (x *Index) notePublicFragments(value []byte, secrecy detect.Secrecy) {
	wasPlain, public := x.of(domainPlain, x.ofBytes(value)), uint32(0)
	if secrecy == detect.Plain {
		x.nodes.add(wasPlain)
		public = 1
	} else if !x.nodes.has(wasPlain) {
		return
	}
	for _, alnumOnly := range [...]bool{false, true} {
		for s := range fragmentsOf(value, alnumOnly) {
			x.public.put(x.ofFragment(s), public, true)
		}
	}
}

// byteClass says how a byte of a secret reads.
type byteClass uint8

const (
	classRandom byteClass = iota
	classJoiner           // a separator, a year or a short word: the "-2024-db" of shop-2024-db
	classWord
)

// classify returns the class of each byte of text. Its first prefix bytes count as a word.
func classify(text []byte, prefix int) []byteClass {
	classes := make([]byteClass, len(text))
	for at := 0; at < len(text); {
		size, class := prefix, classWord
		if at >= prefix {
			size, class = classifyAt(text, at)
		}
		for end := at + size; at < end; at++ {
			classes[at] = class
		}
	}
	return classes
}

// classifyAt judges the word, number or other byte that starts at text[at].
func classifyAt(text []byte, at int) (size int, class byteClass) {
	const minWord, maxNumber = 4, 4
	rest := text[at:]
	switch {
	case isDigit(rest[0]):
		size = span(rest, isDigit)
	case isLetter(rest[0]):
		size = 1 + span(rest[1:], isLower)
		if size == 1 {
			size = span(rest, isUpper)
		}
	case isSpace(rest[0]), bytes.IndexByte([]byte("-_./:=,;"), rest[0]) >= 0:
		return 1, classJoiner
	}
	size = max(size, 1)
	piece := rest[:size]
	endsToken := size == len(rest) || !isAlnum(rest[size])
	startsToken := at == 0 || !isAlnum(text[at-1])
	switch {
	case isDigit(piece[0]) && size <= maxNumber && endsToken:
		return size, classJoiner
	case !isLetter(piece[0]):
		return size, classRandom
	case size >= minWord && detect.IsWord(piece), size >= fragmentSize && !detect.LooksRandom(piece):
		return size, classWord
	case size < minWord && startsToken && endsToken:
		return size, classJoiner
	}
	return size, classRandom
}

// isOrdinary reports whether a command could have piece by chance: "duction-", "tion2024", "00000000" or "12345678".
func isOrdinary(piece []byte, classes []byteClass) bool {
	const minRandom = 3
	random, counting := 0, true
	for i, class := range classes {
		if class == classRandom {
			random++
		}
		counting = counting && int(piece[i]) == int(piece[0])+i
	}
	return random < minRandom && slices.Contains(classes, classWord) || counting || isMonotonous(piece)
}
