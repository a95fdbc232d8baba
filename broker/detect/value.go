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

// judge reports the value at [start, end) if the field admits it.
func (s *Scanner) judge(f field, start, end int, quoted bool) {
	s.consider(start)
	if start = s.afterScheme(start, end); start >= end {
		return
	}
	if endsFold(s.slice(f.start, f.end), "pin") && !all(s.slice(start, end), isDigit) && !LooksRandom(s.slice(start, end)) {
		return // a chip's
	}
	if s.has(start, pemBegin) {
		s.privateKey(start, s.label(f))
	} else if f.admits(s.plain(start, end), quoted) {
		s.report(start, end, s.label(f))
	}
}

// afterScheme returns the start of the credentials in a value such as Bearer ….
func (s *Scanner) afterScheme(start, end int) int {
	value := s.slice(start, end)
	if n := span(value, isURLSafe); n < len(value) && value[n] == ' ' && schemes.has(value[:n]) {
		return start + n + 1
	}
	return start
}

// wrappers are the calls that turn a literal into a secret of some type.
const wrappers wordList = ` []byte string secret secretstr secretstring securestring some sensitive from of bytes str
 b64decode atob decodestring base64encode b64encode nsstring `

// literal judges the string literal at i, looking inside conversions. It reports whether there is one.
func (s *Scanner) literal(f field, i int) bool {
	s.consider(i)
	if s.at(i) == '[' && isQuote(s.at(i+1)) || s.at(i) == '(' && isQuote(s.at(i+1)) {
		i, f.guarded = i+1, true
	} else if s.has(i, "new ") {
		i += len("new ")
	}
	end := s.run(i, func(c byte) bool { return isWordByte(c) || among(c, "[].:@") }, 40)
	word := s.slice(i, end)
	if name := word[bytes.LastIndexAny(word, ".:")+1:]; s.at(end) == '(' && wrappers.has(name) {
		i = end + 1
	} else if wordList(" b r u f n e rb br l u8 @ ").has(word) {
		i = end
	}
	q, ok := s.quotedAt(f, i)
	if ok && (s.at(i) != '`' || !f.tight || !some(s.slice(q.start, q.end), isBlank)) { // else a shell's command
		s.judge(f, q.start, q.end, true)
	}
	return ok || s.closingQuote(i) > i
}

// quotedAt reads the string literal at i. Its quotes may be escaped, as they are inside another string.
func (s *Scanner) quotedAt(f field, i int) (q quotation, ok bool) {
	s.consider(nowhere)
	if q.start = s.closingQuote(i); q.start == i {
		return q, false
	}
	quote, slashes := s.at(q.start-1), q.start-1-i
	s.consider(q.start)
	if quote == ';' {
		q.end = s.run(q.start, func(c byte) bool { return isGraphic(c) && !among(c, `&"\`) }, maxValue)
		q.after = s.closingQuote(q.end)
		return q, q.after > q.end
	}
	if slashes == 0 && s.at(q.start) == quote && s.at(q.start+1) == quote {
		q.start = s.run(q.start+2, oneOf("\r\n"), 2)
	} else if slashes == 0 && s.closesString(f, i) {
		return q, false
	}
	if f.strength <= likely && s.at(s.run(q.start, func(c byte) bool { return isGraphic(c) && c != quote }, 8)) == ' ' && !isUpper(s.at(q.start)) {
		return q, false
	}
	q.end, q.after = s.stringEnd(q.start, quote, slashes, quote != '"' && s.insideString(i))
	if q.after == q.end {
		// A line that was cut short.
		return q, isBreak(s.at(q.end)) && q.end-q.start >= 12 && all(s.slice(q.start, q.end), isTokenByte) || q.end-q.start >= MaxFinding-maxSlashes
	}
	return q, true
}

// stringEnd returns where a string's content and its closing quote end. They are equal if it is not closed.
func (s *Scanner) stringEnd(i int, quote byte, slashes int, enclosed bool) (end, after int) {
	for limit := i + MaxFinding - maxSlashes; i < limit; i++ {
		run := s.run(i, is('\\'), limit-i) - i
		c := s.at(i + run)
		switch {
		case isBreak(c), enclosed && c == '"' && run%2 == 0:
			return i, i
		case c != quote:
		case quote == '\'' && run == 0 && s.at(i+1) == '\'' && isGraphic(s.at(i+2)) && (s.at(i+2) != '\'' || s.at(i+3) == '\''):
			i++
		case run%(2*slashes+2) == slashes:
			return i + run - slashes, i + run + 1
		case quote == '\'' && slashes == 0 && isBreak(s.at(i+run+1)):
			return i + run, i + run + 1
		case run < slashes || slashes > 0 && run%2 == 0:
			return i, i
		}
		i += run
	}
	return i, i
}

// closesString reports whether the quote at i ends a string that the name is in, as in input("Password: ").
func (s *Scanner) closesString(f field, i int) bool {
	if f.quoted || f.raw {
		return false
	}
	if s.at(i) == '"' && s.insideString(i) {
		return true
	}
	next := s.at(i + 1)
	return !isGraphic(next) || among(next, ",)]};+.:") && (s.at(i) == '"' && len(s.lineBefore(i, maxContext/2)) == maxContext/2 ||
		!isGraphic(s.at(i+2)) || among(s.at(i+2), "\"'$)") || bytes.Count(s.lineBefore(i, maxContext/2), s.slice(i, i+1))%2 == 1)
}

// insideString reports whether a double quote is open at i, as far as its line shows.
func (s *Scanner) insideString(i int) bool {
	line := s.lineBefore(i, maxContext/2)
	if len(line) == maxContext/2 {
		return false
	}
	open := false
	for k := 0; k < len(line); k++ {
		if c := line[k]; c == '\\' && !s.inSecret(i-len(line)+k) {
			k++
		} else if c == '"' && !s.inSecret(i-len(line)+k) {
			open = !open
		}
	}
	return open
}

// hasQuote reports whether [start, end) has a quote that is no part of a secret.
func (s *Scanner) hasQuote(start, end int) bool {
	for k, c := range s.slice(start, end) {
		if isQuote(c) && !s.inSecret(start+k) {
			return true
		}
	}
	return false
}
