package detect

import "bytes"

// maxPairGap is how far a value can be from the name that it is paired with.
const maxPairGap = 400

// element handles XML: <password>…</password>.
func (s *Scanner) element(f field, i int) bool {
	start := f.start
	if s.at(start-1) == ':' {
		start = s.runBack(start-1, isAlnum, 16)
	}
	if s.at(start-1) != '<' {
		return false
	}
	if s.at(i) == ' ' {
		if value := s.pad(i); s.hasFold(value, "value=") {
			s.literal(f, value+len("value="))
			return true
		}
		i = s.run(i, not(oneOf("<>\n")), maxPairGap)
	}
	if s.at(i) == '>' && s.at(i-1) != '/' {
		s.content(f, i+1)
	}
	return true
}

// content judges the text of an element, which starts at i.
func (s *Scanner) content(f field, i int) {
	line := s.run(i, oneOf("\r\n"), 2)
	ownLine := line > i
	if i = s.pad(line); ownLine && i == line {
		return
	}
	if s.has(i, "<![CDATA[") {
		i += len("<![CDATA[")
		s.consider(i)
		end := i
		for end < i+maxValue && !isBreak(s.at(end)) && s.at(end) != '"' && !s.has(end, "]]>") {
			end++
		}
		if s.has(end, "]]>") {
			s.judge(f, i, end, true)
		}
		return
	}
	s.consider(i)
	end := s.run(i, func(c byte) bool { return isGraphic(c) && c != '<' && c != '"' }, MaxFinding)
	closing := end
	if ownLine && end > i {
		closing = s.run(end, oneOf("\r\n"), 2)
	}
	if s.has(s.pad(closing), "</") {
		s.judge(f, i, end, true)
	}
}

// pair handles a name that is itself a value, with its own in a sibling:
// name: DB_PASSWORD and then value: …, or key="password" value="…".
func (s *Scanner) pair(f field, i int) bool {
	start := s.beforeColours(f.start)
	if s.at(start-1) == '/' {
		start = s.runBack(start, func(c byte) bool { return isDotted(c) || c == '/' }, maxName) // a parameter's path
	}
	operator := s.runBack(start, oneOf(" \"'\\"), 8) - 1
	if c := s.at(operator); c != ':' && c != '=' && c != '>' {
		return s.hclBlock(f, i)
	}
	role := s.before(s.runBack(operator, oneOf(" \"'\\"), 24), 4)
	if !endsFold(role, "name") && !endsFold(role, "key") {
		return false
	}
	after := s.closingQuote(i)
	if c := s.at(s.pad(after)); c == '=' || c == ':' {
		return false
	}
	if s.at(after) == '>' && after > i {
		if s.content(f, after+1); len(s.outcome.found) > 0 {
			return true
		}
		s.consider(nowhere)
		after++
	}
	s.sibling(f, after)
	return false
}

// hclBlock handles variable "password" { default = "…" }.
func (s *Scanner) hclBlock(f field, i int) bool {
	if !s.has(i, `" {`) {
		return false
	}
	s.sibling(f, i+len(`" {`))
	return true
}

// nested handles a field whose value is a map with the secret under "value".
func (s *Scanner) nested(f field, i int) {
	if f.strength >= token {
		s.sibling(f, i)
	}
}

// sibling judges the value or default that follows i in the same record. It gives
// up at the first thing that is no member of a record, since later findings wait for it.
func (s *Scanner) sibling(f field, i int) {
	s.consider(nowhere)
	f.opensLine, f.raw, f.tight = true, false, false
	margin := s.lineBefore(f.start, maxIndent)
	margin = margin[:max(0, bytes.IndexAny(margin, " \t"))]
	for range 5 {
		start := s.nextMember(i, margin)
		end := s.run(start, isAlnum, 32)
		if s.at(end) == ':' && isLower(s.at(end+1)) && s.at(start-1) != '"' {
			start, end = end+1, s.run(end+1, isAlnum, 32) // past XML's namespace
		}
		word, after := s.slice(start, end), s.pad(s.closingQuote(end))
		switch operator := s.at(after); {
		case operator == '>' && s.at(start-1) == '/':
			i = after + 1
		case operator == '>' && (equalFold(word, "value") || equalFold(word, "string")):
			s.content(f, after+1)
			return
		case operator != ':' && operator != '=':
			return
		case endsFold(word, "value") || equalFold(word, "default"):
			s.siblingValue(f, start, end, s.pad(after+1))
			return
		case wordList(" type description sensitive secret secure required enabled nullable permissions serializeas ").has(word):
			if i = s.pad(after + 1); s.at(i) == '"' {
				i = s.run(i+1, not(oneOf("\"\n")), maxIndent)
			} else {
				i = s.run(i, not(oneOf(",}\n")), maxIndent)
			}
		default:
			return
		}
	}
}

// nextMember skips the punctuation between the members of a record, and at most one line break.
func (s *Scanner) nextMember(i int, margin []byte) int {
	between := oneOf(" \t\r,\"'<>/+")
	for broken, limit := false, i+maxPairGap; i < limit; {
		switch i = s.run(i, between, limit-i); {
		case s.colour(i) > i:
			i = s.colour(i)
		case !broken && s.at(i) == '\n':
			broken, i = true, s.afterMargin(i+1, margin)
			i = s.run(s.run(s.pad(i), isDigit, 8), oneOf("\t:|-→"), len("→"))
			if s.at(i-1) == '-' && !isDigit(s.at(i-2)) && s.at(i-2) != '\n' {
				return i - 1 // the next item of a list
			}
		case !broken && s.has(i, `\n`):
			broken, i = true, i+len(`\n`)
		case s.has(i, `\"`):
			i++
		default:
			return i
		}
	}
	return i
}

func (s *Scanner) siblingValue(f field, start, end, i int) {
	place := field{start: start}
	s.place(&place)
	f.raw, f.quoted = place.raw, true
	if !s.literal(f, i) && (s.closingQuote(end) == end || !s.jsonNumber(f, i)) {
		s.bare(f, i)
	}
}

// list handles the items of a YAML list or map of secrets, after the line that ends at i.
func (s *Scanner) list(f field, i int) {
	if !endsFold(s.slice(f.start, f.end), "s") {
		return
	}
	for range 32 {
		s.consider(nowhere)
		i = s.run(i, oneOf(" \r\n"), 80)
		if name := s.run(i, isURLSafe, maxName); s.at(i-1) == ' ' && s.has(name, ": ") {
			f.start, f.end, i = i, name, name
		} else if !s.has(i, "- ") {
			return
		}
		q, ok := s.tellingWord(i + len("- "))
		if !ok || roleOf(lastPiece(s.slice(f.start, f.end)))&aspect != 0 {
			return
		}
		if i = q.after; !isBreak(s.at(i)) {
			return
		}
		s.report(q.start, q.end, s.label(f))
	}
}

// nextLineValue handles a value that stands alone on a line after its name's.
func (s *Scanner) nextLineValue(f field, i int) {
	if f.strength < likely {
		return
	}
	s.consider(nowhere)
	if i = s.run(i, oneOf(" \t\r\n"), 80); s.at(f.start) == '-' && s.has(i, "- ") {
		i += len("- ")
	}
	if s.has(i, "```") {
		i = s.run(s.run(i+3, isLetter, 16), oneOf(" \t\r\n"), 80)
	}
	f.guarded, f.quoted = true, true
	if s.at(i) == '"' || s.at(i) == '\'' {
		if q, ok := s.quotedAt(f, i); ok && among(s.at(q.after), ",;)\r\n\x00") {
			s.judge(f, q.start, q.end, true)
		}
		return
	}
	s.consider(i)
	if s.at(i) == '[' || s.skipsKnownWord(i) {
		return
	}
	end := s.proseWordEnd(i)
	value := s.slice(i, end)
	if isBreak(s.at(end)) && !bytes.ContainsAny(bytes.TrimRight(value, "="), "=:") && standsOut(value, f.strength) {
		s.judge(f, i, end, false)
	}
}
