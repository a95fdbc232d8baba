package detect

import "bytes"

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
		if listed && (!f.tight || isWordy(value)) && (f.strength < password || !looksChosen(value)) {
			return // a variable in a list of arguments or fields
		}
	}
	if s.at(stop) == ' ' && (!f.tight || f.raw) && s.phrase(f, i, stop) {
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

// spacedScalar handles a password with blanks in it that fills the rest of a line in YAML or INI, and does not read as words.
func (s *Scanner) spacedScalar(f field, start, i int) bool {
	end := s.run(i, func(c byte) bool { return c >= ' ' && !isQuote(c) && !among(c, `#=:(){}<\`) }, maxName)
	first, rest := s.slice(start, i), bytes.TrimRight(s.slice(i, end), " ")
	if !isBreak(s.at(end)) || isWordy(first) || len(rest) < 2 || !isAlnum(rest[1]) || isWordy(rest) || isSentence(rest[1:]) || !f.admits(first, false) {
		return false
	}
	s.report(start, i+len(rest), s.label(f))
	return true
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
	if f.raw && !f.tight && f.strength == password && s.spacedScalar(f, start, i) {
		return true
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
