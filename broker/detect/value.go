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
	if ok {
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
		switch line[k] {
		case '\\':
			k++
		case '"':
			open = !open
		}
	}
	return open
}

// bare judges the value without quotes at i.
func (s *Scanner) bare(f field, i int) {
	s.consider(i)
	if s.has(i, pemBegin) {
		s.privateKey(i, s.label(f))
		return
	}
	if f.strength == faint && s.skipsKnownWord(i) {
		return
	}
	if word := s.run(i, isURLSafe, 17); s.at(word) == ' ' && schemes.has(s.slice(i, word)) {
		if i, f.guarded = word+1, true; s.assignsAt(i) {
			return
		}
	}
	stop := s.bareEnd(f, i)
	end := s.trimmed(f, i, stop)
	if end == i || s.maskAt(stop) > 0 {
		return
	}
	if value := s.plain(i, end); !LooksRandom(value) && all(value, isDotted) {
		listed := end < stop && s.at(end) != ';' && s.at(end) != '.' || end < stop && !f.tight
		if listed && (!f.tight || isWordy(value)) && !(f.strength == password && looksChosen(value)) {
			return // a variable in a list of arguments or fields
		}
	}
	if s.at(stop) == ' ' && !(f.tight && !f.raw) && s.phrase(f, i, stop) {
		return
	}
	s.judge(f, i, end, false)
}

// bareEnd returns where a value without quotes stops.
func (s *Scanner) bareEnd(f field, start int) int {
	limit := start + MaxFinding - maxSlashes
	for i := start; ; i++ {
		if i = s.colouredRun(i, isAlnum, limit-i); i >= limit {
			return i
		}
		switch c := s.at(i); {
		case !isGraphic(c), s.colour(i) > i, s.maskAt(i) > 0:
			return i
		case among(c, "&#") && f.query, s.has(i, ")]") && f.query, among(c, "&;,") && s.startsParameter(i+1):
			return i
		case among(c, "=:") && i-start < longValue && i > start+2 && s.repeatsName(f, i):
			return start
		case f.raw && !f.query:
		case c == '"', s.has(i, "</"), s.has(i, "&quot;"):
			return i
		case c == '\'' || c == '`':
			if next := s.at(i + 1); !isGraphic(next) || among(next, `,;)]}."\`) {
				return i
			}
		case c == '\\':
			run := s.run(i, is('\\'), maxSlashes)
			if next := s.at(run); !isGraphic(next) || among(next, `"'nrt`) || s.has(run, "u0026") {
				return i
			}
			i = run - (run-i+1)%2
		}
	}
}

// longValue is the length from which a value is taken whatever it looks like, so that nothing reads it twice.
const longValue = 300

// repeatsName reports whether the field's name comes again just before i, which makes that the field.
func (s *Scanner) repeatsName(f field, i int) bool {
	return f.end > f.start && bytes.HasSuffix(s.before(i, maxName), s.slice(f.start, f.end))
}

// startsParameter reports whether the next name=value of a query or a connection string is at i.
func (s *Scanner) startsParameter(i int) bool {
	if s.has(i, "amp;") {
		return true
	}
	end := s.run(i, isDotted, 40)
	if s.at(i-1) == ';' && s.at(end) == ' ' && end > i {
		end = s.run(end+1, isLetter, 20)
	}
	return s.at(end) == '=' && isLetter(s.at(i)) && (textureOf(s.slice(i, end)).wordy*2 > end-i ||
		wordList(" id db uid pwd ssl tls vers gid sig se sp sv ").has(s.slice(i, end)))
}

// trimmed returns the end of [start, end) less the punctuation of the text around it.
func (s *Scanner) trimmed(f field, start, end int) int {
	if f.raw && isBreak(s.at(end)) && (f.shouts && f.tight && !all(s.slice(start, end-1), isURLSafe) || isScrambled(s.slice(start, end-1))) {
		return end
	}
	for stop := max(start, end-8); end > stop; end-- {
		value := s.slice(start, end)
		switch last := value[len(value)-1]; last {
		case ',', ';':
		case ':':
			if !bytes.HasSuffix(value, []byte("):")) {
				return end
			}
		case '.':
			if f.opensLine {
				return end
			}
		case ')', ']', '}', '>':
			opener := "([{<"[bytes.IndexByte([]byte(")]}>"), last)]
			if bytes.IndexByte(value, opener) >= 0 || f.raw && !all(value[:len(value)-1], isDotted) {
				return end
			}
		default:
			return end
		}
	}
	return end
}

// spacedValue handles PASSWORD=with some spaces, as env prints it, unless the rest of the line is a command.
func (s *Scanner) spacedValue(f field, start, i int) bool {
	const programs wordList = ` psql mysql mysqldump mongo mongosh sqlcmd node npm npx yarn pnpm python pytest java mvn gradle go cargo make docker
 kubectl helm terraform ansible bash sh ssh sudo exec env php ruby rails rake bundle dotnet curl git restic borg `
	end := s.run(i, not(isBreak), maxName*2)
	rest := bytes.TrimRight(s.slice(i, end), " ")
	words := 0
	for word := range bytes.FieldsSeq(rest) {
		name, _, assigns := bytes.Cut(word, []byte("="))
		if words++; !isAlnum(word[0]) || assigns && all(name, isDotted) || words == 1 && (programs.has(word) || stopWords.has(word) || all(word, isDotted) && !all(word, isAlnum)) {
			return false
		}
	}
	if !isBreak(s.at(end)) || words < 2 && isWordy(rest) && !isWordy(s.slice(start, i)) || LooksRandom(s.slice(start, i)) && isWordy(rest) || isInert(s.slice(start, i)) {
		return false
	}
	found := len(s.outcome.found)
	s.judge(f, start, i+len(rest), true)
	return len(s.outcome.found) > found
}

// phrase handles a value that goes on after the blank at i: a passphrase, or
// else a sentence or an expression. It reports whether that settles the field.
func (s *Scanner) phrase(f field, start, i int) bool {
	first := s.slice(start, i)
	next := s.at(i + 1)
	if !isGraphic(next) || next == '#' || next == '\\' || s.has(i+1, "//") {
		return false
	}
	if f.raw && f.tight && f.shouts && f.strength == password {
		return s.spacedValue(f, start, i)
	}
	if !isWordy(first) {
		return !f.tight && !LooksRandom(first) && among(next, "+*/%&|?<>=!{") && !isAlnum(s.at(i+2)) && !looksChosen(first)
	}
	if f.tight {
		return false
	}
	seed := wordList(" phrase mnemonic ").any(s.slice(f.start, f.end), endsFold)
	if !f.opensLine && !seed || f.strength < password || !all(first, isLetter) || stopWords.has(first) {
		s.sentence(f, start, true)
		return true
	}
	end, words := i, 1
	for ; s.at(end) == ' ' && isAlnum(s.at(end+1)) && words < 32; words++ {
		word := end + 1
		if end = s.run(word, isURLSafe, 32); stopWords.has(s.slice(word, end)) && !seed {
			return true
		}
	}
	if words >= 3 && isBreak(s.at(end)) {
		s.judge(f, start, end, true)
	}
	return true
}
