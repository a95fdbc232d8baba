package detect

import (
	"bytes"
	"math"

	"pentect/bindings"
)

const (
	// maxContext is how far a rule can look back from its anchor.
	maxContext = 1024
	// maxEscape is the length of the longest colour code.
	maxEscape = 32
	nowhere   = math.MaxInt
)

// text is a rule's view of the stream. Rules read it only through these
// methods, which makes them independent of how the stream is cut: a rule that
// reads past the end is told that the text ends there, and is run again when
// there is more.
type text struct {
	b     []byte
	final bool
	floor int // the first byte that the rule may read

	starved   bool  // the rule read past the end
	candidate onset // of the secret that the rule is reading
	hold      onset // of the first candidate that was cut short
}

// onset is where a finding may start, and where it starts to be telling. The bytes between are harmless by themselves.
type onset struct{ start, telling int }

func onsetAt(i int) onset { return onset{i, i} }

func (o onset) orEarlier(other onset) onset {
	return onset{min(o.start, other.start), min(o.telling, other.telling)}
}

// at returns the byte at i, or 0 outside the text.
func (t *text) at(i int) byte {
	if i >= len(t.b) {
		t.starve()
		return 0
	}
	if i < t.floor {
		return 0
	}
	return t.b[i]
}

// slice returns what there is of [start, end), which the rule has read already.
func (t *text) slice(start, end int) []byte {
	end = max(0, min(end, len(t.b)))
	return t.b[max(0, min(start, end)):end:end]
}

func (t *text) starve() {
	if !t.final {
		t.starved, t.hold = true, t.hold.orEarlier(t.candidate)
	}
}

// consider says that the rule now reads a possible secret that starts at i.
func (t *text) consider(i int) { t.candidate = onsetAt(i) }

// considerAfter is consider for a secret whose bytes before telling give nothing away.
func (t *text) considerAfter(start, telling int) { t.candidate = onset{start, max(start, telling)} }

// run returns the end of the run of class at i, which is at most limit bytes long.
func (t *text) run(i int, class func(byte) bool, limit int) int {
	if i < t.floor {
		return i
	}
	end := i + limit
	for i < min(end, len(t.b)) && class(t.b[i]) {
		i++
	}
	if i < end && i >= len(t.b) {
		t.starve()
	}
	return i
}

// runBack returns the start of the run of class that ends at i, which is at most limit bytes long.
func (t *text) runBack(i int, class func(byte) bool, limit int) int {
	for start := max(i-limit, t.floor); i > start && i <= len(t.b) && class(t.b[i-1]); {
		i--
	}
	return i
}

// has reports whether literal is at i.
func (t *text) has(i int, literal string) bool {
	for k := range len(literal) {
		if t.at(i+k) != literal[k] {
			return false
		}
	}
	return true
}

// hasFold reports whether word, which is in lower case, is at i in any case.
func (t *text) hasFold(i int, word string) bool {
	for k := range len(word) {
		if toLower(t.at(i+k)) != word[k] {
			return false
		}
	}
	return true
}

// before returns up to limit bytes that end at i.
func (t *text) before(i, limit int) []byte { return t.slice(max(i-limit, t.floor), i) }

// lineBefore returns up to limit bytes of i's line that end at i.
func (t *text) lineBefore(i, limit int) []byte {
	line := t.before(i, limit)
	return line[bytes.LastIndexByte(line, '\n')+1:]
}

// wordBefore returns the word, flag or name that blanks separate from i.
func (t *text) wordBefore(i int) (word []byte, start int) {
	end := t.runBack(i, isBlank, 16)
	if end == i {
		return nil, i
	}
	start = t.wordStart(t.runBack(end, isDotted, 64), end)
	return t.slice(start, end), start
}

// colour returns the end of the colour code at i, raw or as JSON writes it, or else i.
func (t *text) colour(i int) int {
	j := i + 1
	if c := t.at(i); c == '\\' && t.hasFold(j, "u001b") {
		j += len("u001b")
	} else if c != esc {
		return i
	}
	if t.at(j) != '[' {
		return i
	}
	if j = t.run(j+1, isColourParameter, maxEscape); t.at(j) == 'm' || t.at(j) == 'K' {
		return j + 1
	}
	return i
}

func isColourParameter(c byte) bool { return isDigit(c) || c == ';' || c == ':' || c == '?' }

// controlBefore returns the start of the terminal control sequence that ends at i, or else i.
func (t *text) controlBefore(i int) int {
	if !isLetter(t.at(i - 1)) {
		return i
	}
	switch j := t.runBack(i-1, isColourParameter, maxEscape) - 1; {
	case t.at(j) != '[':
		return i
	case t.at(j-1) == esc:
		return j - 1
	case endsFold(t.before(j, 6), `\u001b`):
		return j - 6
	}
	return i
}

// uncoloured returns the first position from i on that is not in a colour code.
func (t *text) uncoloured(i int) int {
	for range 8 {
		next := t.colour(i)
		if next == i {
			break
		}
		i = next
	}
	return i
}

// pad returns the first position from i on that is neither a blank nor in a colour code.
func (t *text) pad(i int) int {
	for range 8 {
		next := t.colour(t.run(i, isBlank, 80))
		if next == i {
			break
		}
		i = next
	}
	return i
}

// colouredRun is run for a token that colour codes may interrupt.
func (t *text) colouredRun(i int, class func(byte) bool, limit int) int {
	end := t.run(i, class, limit)
	for range 8 {
		if end-i >= limit {
			break
		}
		next := t.uncoloured(end)
		if next == end || next-i >= limit || !class(t.at(next)) {
			break
		}
		end = t.run(next, class, limit-(next-i))
	}
	return end
}

// wordStart moves start, where a run of letters and digits begins, past the
// part of the run that belongs to an escape: the n of \n, or the 3D of %3D.
func (t *text) wordStart(start, end int) int {
	if start >= end {
		return start
	}
	switch first := t.at(start); t.at(start - 1) {
	case '\\':
		if among(first, "nrt") {
			return start + 1
		}
		if first == 'u' && end-start >= 5 && all(t.slice(start+1, start+5), isHex) {
			return start + 5
		}
	case '%':
		if end-start >= 2 && among(first, "023") && isHex(t.at(start+1)) {
			return start + 2
		}
	case '[', ';', '?':
		if after := start + span(t.slice(start, end), isDigit) + 1; after <= end && t.controlBefore(after) < after {
			return after
		}
	}
	return start
}

// startsWord reports whether no letter or digit is joined to the front of i.
func (t *text) startsWord(i int) bool {
	start := t.runBack(i, isAlnum, 6)
	return start == i || !isAlnum(t.at(start-1)) && t.wordStart(start, i) == i
}

// maskAt returns the length of the handle or marker at i, or 0.
func (t *text) maskAt(i int) int {
	if !t.has(i, "<<") || !isUpper(t.at(i+2)) {
		return 0
	}
	end := t.run(i+2, isWordByte, bindings.MaxHandleLen)
	if !t.has(end, ">>") {
		return 0
	}
	return maskLen(t.slice(i, end+2))
}

// maskEndsAt reports whether a handle or marker ends at i.
func (t *text) maskEndsAt(i int) bool {
	if t.at(i-1) != '>' || t.at(i-2) != '>' {
		return false
	}
	start := t.runBack(i-2, isWordByte, bindings.MaxHandleLen) - 2
	return start >= t.floor && maskLen(t.slice(start, i)) > 0
}

func maskLen(b []byte) int {
	if starts(b, Marker) {
		return len(Marker)
	}
	_, size := bindings.HandleAt(b)
	return size
}

// hasMask reports whether value holds a handle, the marker or a binding.
func hasMask(value []byte) bool {
	for rest := value; ; rest = rest[1:] {
		i := bytes.Index(rest, []byte("<<"))
		if i < 0 {
			break
		}
		if rest = rest[i:]; maskLen(rest) > 0 {
			return true
		}
	}
	return contains(value, bindings.Prefix)
}
