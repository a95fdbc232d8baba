package detect

import "bytes"

const (
	// maxValue is the length of the longest value in a syntax that has no large ones.
	maxValue = 4096
	// maxSlashes is how many backslashes escape a quote three strings deep.
	maxSlashes = 7
	// maxIndent is how much can come before a field that opens its line.
	maxIndent = 240
)

// quotation is a string literal: its content is [start, end), and the closing quote ends at after.
type quotation struct{ start, end, after int }

// wrappers are the calls that turn a literal into a secret of some type.
const wrappers wordList = ` []byte string secret secretstr secretstring securestring some sensitive from of bytes str
 b64decode atob decodestring base64encode b64encode nsstring ptr usestate `

// findLiteral judges the string literal at i, looking inside conversions and constructors.
// It reports whether there is one.
func findLiteral(p *probe, f field, i int) bool {
	p.consider(i)
	if !isASCII(p.at(i)) {
		return findTypographic(p, f, i)
	}
	for range 3 {
		if p.has(i, "new ") {
			i += len("new ")
		}
		end := p.run(i, func(c byte) bool { return isWordByte(c) || among(c, ".:@") }, 40)
		if p.has(i, "[]") {
			end = p.run(i+len("[]"), isLetter, 16)
		}
		word := p.slice(i, end)
		callee := word[bytes.LastIndexAny(word, ".:")+1:]
		isList := len(word) == 0 && among(p.at(end), "[(") || starts(word, "[]") && p.at(end) == '{'
		isCall := len(callee) > 0 && p.at(end) == '('
		switch {
		case isCall && wrappers.has(callee):
		case isList, isCall && (!isLower(callee[0]) || equalFold(callee, "new")) && !hasPiece(callee, lookUps):
			f.ambiguous = true
		case wordList(" b r u f n e rb br l u8 @ ").has(word):
			return judgeLiteral(p, f, end)
		default:
			return judgeLiteral(p, f, i)
		}
		i = end + 1
	}
	return false
}

// findTypographic handles a word in the quotes of a word processor or a chat, and reports whether one is at i.
func findTypographic(p *probe, f field, i int) bool {
	for _, quotes := range [...][2]string{{"“", "”"}, {"‘", "’"}, {"„", "“"}, {"「", "」"}} {
		if !p.has(i, quotes[0]) {
			continue
		}
		start := i + len(quotes[0])
		if end := p.run(start, isASCIILoginByte, maxValue); p.has(end, quotes[1]) {
			judge(p, f, start, end, true)
			return true
		}
	}
	return false
}

func judgeLiteral(p *probe, f field, i int) bool {
	if p.closingQuote(i) == i {
		return false
	}
	q, ok := quotedAt(p, f, i)
	isCommand := p.at(i) == '`' && f.unspaced && some(p.slice(q.start, q.end), isBlank)
	if ok && !isCommand {
		judge(p, f, q.start, q.end, true)
	}
	return true
}

// quotedAt reads the string literal at i. Its quotes may be escaped, as they are inside another string.
func quotedAt(p *probe, f field, i int) (q quotation, ok bool) {
	p.consider(nowhere)
	if q.start = p.shellQuote(i); q.start > i && p.at(q.start) != '\'' { // as in sh -c '…'
		p.consider(q.start)
		q.end = p.run(q.start, func(c byte) bool { return !isBreak(c) && c != '\'' }, maxValue)
		q.after = p.shellQuote(q.end)
		return q, q.after > q.end
	}
	q.start = p.closingQuote(i)
	if q.start == i {
		return q, false
	}
	quote, slashes := p.at(q.start-1), q.start-1-i
	p.consider(q.start)
	if quote == ';' { // &quot;
		q.end = p.run(q.start, func(c byte) bool { return isGraphic(c) && !among(c, `&"\`) }, maxValue)
		q.after = p.closingQuote(q.end)
		return q, q.after > q.end
	}
	if slashes == 0 && p.at(q.start) == quote && p.at(q.start+1) == quote {
		q.start = p.run(q.start+2, oneOf("\r\n"), 2)
	} else if slashes == 0 && closesString(p, f, i) {
		return q, false
	}
	firstWord := func() int { return p.run(q.start, func(c byte) bool { return isGraphic(c) && c != quote }, 8) }
	if f.strength <= likely && p.at(firstWord()) == ' ' && !isUpper(p.at(q.start)) {
		return q, false
	}
	q.end, q.after = stringEnd(p, q.start, quote, slashes, quote != '"' && insideString(p, i))
	cutShort := isBreak(p.at(q.end)) && q.end-q.start >= 12 && all(p.slice(q.start, q.end), isTokenByte)
	return q, q.after > q.end || cutShort || q.end-q.start >= MaxFinding-maxSlashes
}

// stringEnd returns where a string's content and its closing quote end. They are equal if it is not closed.
func stringEnd(p *probe, i int, quote byte, slashes int, enclosed bool) (end, after int) {
	for limit := i + MaxFinding - maxSlashes; i < limit; i++ {
		run := p.run(i, is('\\'), limit-i) - i
		c := p.at(i + run)
		switch {
		case isBreak(c), enclosed && c == '"' && run%2 == 0:
			return i, i
		case c != quote:
		case p.shellQuote(i) > i && (p.at(p.shellQuote(i)) != '\'' || p.shellQuote(p.shellQuote(i)) > p.shellQuote(i)):
			i = p.shellQuote(i) - 1
		case p.has(i, "''") && isGraphic(p.at(i+2)) && (p.at(i+2) != '\'' || p.at(i+3) == '\''):
			i++ // SQL and YAML double a quote
		case run%(2*slashes+2) == slashes:
			return i + run - slashes, i + run + 1
		case quote == '\'' && slashes == 0 && isBreak(p.at(i+run+1)):
			return i + run, i + run + 1 // a shell's 'C:\'
		case run < slashes || slashes > 0 && run%2 == 0:
			return i, i
		}
		i += run
	}
	return i, i
}

// shellQuote returns the end of a quote as a shell writes it inside a single-quoted string, or else i.
func (p *probe) shellQuote(i int) int {
	for _, spelling := range [...]string{`'\''`, `'"'"'`} {
		if p.has(i, spelling) {
			return i + len(spelling)
		}
	}
	return i
}

// closesString reports whether the quote at i ends a string that the name is in, as in input("Password: ").
func closesString(p *probe, f field, i int) bool {
	if f.quotedName || f.plainLine {
		return false
	}
	if p.at(i) == '"' && insideString(p, i) {
		return true
	}
	if next := p.at(i + 1); !isGraphic(next) || !among(next, ",)]};+.:") {
		return !isGraphic(next)
	}
	// The sign may go on with the code, or start a password.
	line := p.lineBefore(i, maxContext/2)
	tooLongToTell := p.at(i) == '"' && len(line) == maxContext/2
	return tooLongToTell || !isGraphic(p.at(i+2)) || among(p.at(i+2), "\"'$)") || bytes.Count(line, p.slice(i, i+1))%2 == 1
}

// insideString reports whether a double quote is open at i, as far as its line shows.
func insideString(p *probe, i int) bool {
	line := p.lineBefore(i, maxContext/2)
	if len(line) == maxContext/2 {
		return false
	}
	open := false
	for k := 0; k < len(line); k++ {
		if at := i - len(line) + k; line[k] == '\\' && !p.inSecret(at) {
			k++
		} else if line[k] == '"' && !p.inSecret(at) {
			open = !open && !p.inSecret(at-1) && !p.maskEndsAt(at) // a key's opening quote may be lines above
		}
	}
	return open
}

// hasQuote reports whether [start, end) has a quote that is no part of a secret.
func hasQuote(p *probe, start, end int) bool {
	for k, c := range p.slice(start, end) {
		if isQuote(c) && !p.inSecret(start+k) {
			return true
		}
	}
	return false
}
