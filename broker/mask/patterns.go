package mask

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"pentect/broker/detect"
)

const (
	// windowSize is the length of the shortest piece of a random value that is hidden.
	windowSize = 16
	// A secret shorter than minToken matches only as a whole token, and so does
	// one of digits or lower-case letters alone that is shorter than minPlainToken.
	minToken      = 8
	minPlainToken = 12
)

// adder puts one entry's patterns in a locked index.
type adder struct {
	*Index
	id entryID
	// A stored value takes over what it shares with older entries, which may have been rotated out. A found one does not.
	stored bool
	inPart bool // the patterns are parts of the value

	withPatterns, withWindows, withFragments bool
}

// takesFrom reports whether a fingerprint that an entry owns passes to a's.
func (a adder) takesFrom(owner entryID) bool { return a.stored || a.isRetired(owner) }

// secret adds a value, or part of one, that has no harmless parts.
func (a adder) secret(text []byte) {
	trimmed := trimSpace(text)
	if len(trimmed) == 0 {
		return
	}
	if len(trimmed) < len(text) {
		a.document(text, span(text, isSpace), true)
		a.inPart = true
	}
	switch {
	case isBareKey(trimmed):
		a.armouredBody(trimmed)
		a.token(trimmed, false)
	case !a.stored && isByteList(trimmed):
		a.byteRuns(trimmed)
		a.token(trimmed, false)
	default:
		a.token(trimmed, true)
	}
	a.addEnds(trimmed)
	if bytes.ContainsAny(trimmed, "\n\r\t") || bytes.Contains(trimmed, []byte("  ")) {
		a.reflowed(trimmed, " ")
		a.reflowed(trimmed, "")
	}
	if !all(trimmed, isASCII) && utf8.Valid(trimmed) {
		a.utf16(trimmed, 0)
		a.utf16(trimmed, 8)
	}
}

// reflowed adds text with each run of white space replaced by separator.
func (a adder) reflowed(text []byte, separator string) {
	out := make([]byte, 0, len(text))
	defer wipe(out)
	for text = trimSpace(text); len(text) > 0; {
		word := span(text, func(c byte) bool { return !isSpace(c) })
		out = append(out, text[:word]...)
		text = text[word+span(text[word:], isSpace):]
		if len(text) > 0 {
			out = append(out, separator...)
		}
	}
	a.token(out, false)
}

// utf16 adds text in the byte order that has firstShift, less the NULs, which
// a walk skips. ASCII needs no such pattern.
func (a adder) utf16(text []byte, firstShift int) {
	out := make([]byte, 0, 2*len(text))
	defer wipe(out)
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		var units [2]uint16
		for _, unit := range utf16.AppendRune(units[:0], r) {
			out = append(out, byte(unit>>firstShift), byte(unit>>(8-firstShift)))
		}
		text = text[size:]
	}
	a.token(slices.DeleteFunc(out, func(c byte) bool { return c == 0 }), false)
}

func (a adder) token(text []byte, pieces bool) {
	if pieces {
		a.addPieces(text)
	}
	switch {
	case len(text) == 0:
	case isShort(text):
		a.pattern(kindShort, text, false)
	default:
		a.pattern(kindToken, text, false)
	}
}

func isShort(text []byte) bool {
	return len(text) < minToken || len(text) < minPlainToken && (all(text, isDigit) || all(text, isLower))
}

// addPieces makes pieces of text count. It comes before the pattern, which needs no node where a window ends.
func (a adder) addPieces(text []byte) {
	if a.withFragments {
		a.addFragments(text)
	}
	if a.withWindows && !isShort(text) {
		public := max(vendorPrefix(text), publicStart(text))
		a.addWindows(text[max(0, public-publicOverlap):])
		a.addTails(text)
	}
}

func (a adder) word(text []byte) { a.pattern(kindWord, text, false) }

// document adds the whole of a value whose first harmless bytes are no secret.
func (a adder) document(text []byte, harmless int, verbatim bool) {
	if !a.withPatterns {
		return
	}
	sum := a.salts[kindDocument]
	for _, c := range text[:harmless] {
		sum = a.extend(sum, uint64(c))
		a.nodes.add(a.of(domainHarmless, sum))
	}
	if len(trimSpace(text)) >= minToken {
		a.pattern(kindDocument, text, verbatim)
	} else {
		a.pattern(kindShort, text, verbatim)
	}
}

// pattern adds a fingerprint for each prefix of text that does not end in a window.
func (a adder) pattern(kind domain, text []byte, verbatim bool) {
	if !a.withPatterns {
		return
	}
	sum := a.salts[kind]
	var w window
	for i, c := range text {
		if i%prefetchSize == 0 {
			a.prefetchNodes(text[i:min(len(text), i+prefetchSize)], sum, i)
		}
		sum, w = a.extend(sum, uint64(c)), w.push(c)
		if kind == kindToken && i+1 == minToken {
			a.end(a.of(domainHead, w.newer), false)
		}
		if a.withWindows && a.windowCovers(i+1, w) {
			continue
		}
		if a.nodes.add(sum) && i+1 == minSignificant {
			a.startCount++
			if all(text[:minSignificant], isHex) {
				a.hexStartCount++
			}
		}
	}
	a.end(sum, verbatim)
	a.endSizes |= 1 << (len(text) % 64)
	a.firsts[text[0]] |= 1 << kind
	a.start(text, text[0])
	a.unescaped(text[:min(len(text), 8*windowSize)], func(plain []byte) { a.start(plain, text[0]) })
	a.hasBinary = a.hasBinary || !all(text, isASCII)
	if 8*len(text)/6 < base64Stretch {
		a.encodedStarts(text)
	}
}

// prefetchNodes prepares the table for the prefixes that end in text, after the one that has this sum and size.
func (a adder) prefetchNodes(text []byte, sum uint64, size int) {
	sums := make([]uint64, 0, prefetchSize)
	for _, c := range text {
		sum, size = a.extend(sum, uint64(c)), size+1
		if !a.withWindows || !mayLackNode(size) {
			sums = append(sums, sum)
		}
	}
	a.nodes.prefetch(sums)
}

func (a adder) end(sum uint64, verbatim bool) {
	if old, taken := a.patterns[sum]; !taken || a.takesFrom(old.entry) {
		a.patterns[sum] = patternEnd{a.id, verbatim, a.inPart}
	}
}

// windowCovers reports whether a prefix of size bytes that ends in w can do without a node.
func (x *Index) windowCovers(size int, w window) bool {
	return mayLackNode(size) && x.windows.has(x.ofWindow(w))
}

// mayLackNode is false for every 16th prefix, whose node ties a walk to its pattern.
func mayLackNode(size int) bool { return size > windowSize && size%windowSize != 0 }

// start makes the prefilter stop where text starts.
func (a adder) start(text []byte, first byte) {
	if span(text, isFiller) <= maxLeadingFillers/2 && a.firstNgram(startsPattern, text) {
		return
	}
	// That slows every scan, which a detector's guess at three bytes is not worth.
	if a.stored || len(trimSpace(text)) >= minSignificant {
		a.tiny[first], a.hasTiny = true, true
	}
}

// ngramReach is how far fillers may spread a first n-gram. A scan looks back from an n-gram's end
// for its start, and the rest of that distance is left for a copy's own fillers.
const ngramReach = lookbehind / 5

// firstNgram adds the longest n-gram that text starts with, if it has one.
func (a adder) firstNgram(r role, text []byte) bool {
	ngram, size := ngramOf(text[:min(len(text), ngramReach)], longNgram)
	switch {
	case size < shortNgram:
		return false
	case size < longNgram:
		ngram >>= 8 * (size - shortNgram)
		a.prefilter.addShort(ngram)
	default:
		a.prefilter.addLong(ngram)
	}
	a.addRole(ngram, r)
	return true
}

// unescaped calls use with text as the prefilter sees an escaped copy of it, if that
// differs: the prefilter also decodes what only looks like an escape in the secret.
func (a adder) unescaped(text []byte, use func([]byte)) {
	if !slices.ContainsFunc(text, startsEscape) {
		return
	}
	plain := make([]byte, 0, len(text)+utf8.UTFMax)
	defer wipe(plain)
	for at := 0; at < len(text); {
		r := source{text: text}.read(at)
		plain, at = r.symbol.appendTo(plain), r.end
	}
	if len(plain) < len(text) {
		use(plain)
	}
}

// encodedStarts makes the prefilter stop at encodings of text that are too short to count as a run.
func (a adder) encodedStarts(text []byte) {
	if len(text) < minSignificant {
		return
	}
	encoded := make([]byte, 0, 2*len(text))
	defer wipe(encoded)
	for skip := range 3 {
		for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			rest := text[skip:]
			a.firstNgram(startsBase64, alphabet.AppendEncode(encoded, rest)[:len(rest)*8/6])
		}
	}
	lower, _ := ngramOf(hex.AppendEncode(encoded, text), longNgram)
	upper := lower &^ (lower & 0x4040404040404040 >> 1)
	for _, ngram := range []uint64{lower, upper} {
		a.prefilter.addLong(ngram)
		a.addRole(ngram, startsHex)
	}
}

// addWindows adds every 16 bytes in a row of text that would not turn up in ordinary output.
func (a adder) addWindows(text []byte) {
	if len(text) <= windowSize {
		return
	}
	prose := proseMarks(text)
	var w window
	var ngram uint64
	for i, c := range text {
		if i%prefetchSize == 0 {
			a.prefetchWindows(text[i:min(len(text), i+prefetchSize)], w, ngram)
		}
		w = w.push(c)
		if !isFiller(c) {
			ngram = ngram<<8 | uint64(c)
		}
		a.prefilter.add(ngram)
		a.prefilter.add(w.newer)
		start := i + 1 - windowSize
		if start < 0 {
			continue
		}
		piece := text[start : i+1]
		if isMonotonous(piece) || prose.covers(start) && !detect.LooksRandom(piece) {
			continue
		}
		if isSpace(piece[0]) {
			// As a window it would hold back the space that ends every prompt.
			a.token(trimSpace(piece), false)
		} else {
			a.window(piece, w)
		}
	}
}

// prefetchWindows prepares the tables for the windows and n-grams that end in text, after those given.
func (a adder) prefetchWindows(text []byte, w window, ngram uint64) {
	var windows, ngrams [prefetchSize]uint64
	for i, c := range text {
		w = w.push(c)
		if !isFiller(c) {
			ngram = ngram<<8 | uint64(c)
		}
		windows[i], ngrams[i] = a.ofWindow(w), a.of(domainNgram, ngram)
	}
	a.windows.prefetch(windows[:len(text)])
	a.ngrams.prefetch(ngrams[:len(text)])
}

func (a adder) window(piece []byte, w window) {
	ngram, size := ngramOf(piece, longNgram)
	if size < longNgram {
		return
	}
	sum, replace := a.ofWindow(w), a.stored
	if a.hasRetired {
		owner, taken := a.windows.get(sum)
		replace = taken && a.takesFrom(entryID(owner))
	}
	if !a.windows.put(sum, uint64(a.id), replace) {
		return
	}
	a.addRole(ngram, startsWindow)
	a.unescaped(piece, func(plain []byte) {
		if ngram, size := ngramOf(plain, longNgram); size == longNgram {
			a.prefilter.addLong(ngram)
			a.addRole(ngram, startsPattern)
		}
	})
	a.firsts[piece[0]] |= 1 << domainWindow
	if all(piece[:minSignificant], isHex) {
		a.hexWindowCount++
	}
	a.windowCount++
	if !a.crowded() {
		a.newWindowStarts = append(reserve(a.newWindowStarts, 1), uint32(w.older>>32))
	}
}

// addWindowStarts ends an addition. A crowded index has no use for the windows' first bytes.
func (x *Index) addWindowStarts() {
	for i := 0; i < len(x.newWindowStarts) && !x.crowded(); i++ {
		for size := 2; size <= minSignificant; size++ {
			x.nodes.add(x.ofWindowPrefix(uint64(x.newWindowStarts[i]>>(32-8*size)), size))
		}
	}
	clear(x.newWindowStarts)
	x.newWindowStarts = x.newWindowStarts[:0]
}

func (x *Index) ofWindowPrefix(prefix uint64, size int) uint64 {
	return x.of(domainWindowPrefix, prefix<<8|uint64(size))
}

// isMonotonous reports whether piece is made of three different bytes or fewer, like padding or a rule.
func isMonotonous(piece []byte) bool {
	var seen [3]byte
	count := 0
	for _, c := range piece {
		if !slices.Contains(seen[:count], c) {
			if count == len(seen) {
				return false
			}
			seen[count] = c
			count++
		}
	}
	return true
}
