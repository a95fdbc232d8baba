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
	if s.at(i) == '>' {
		s.content(f, i+1)
	}
	return true
}

// content judges the text of an element, which starts at i.
func (s *Scanner) content(f field, i int) {
	i = s.run(i, oneOf(" \t\r\n"), 80)
	if s.has(i, "<![CDATA[") {
		i += len("<![CDATA[")
		s.consider(i)
		if end := s.run(i, not(oneOf("]\"\n")), maxValue); s.has(end, "]]>") {
			s.judge(f, i, end, true)
		}
		return
	}
	s.consider(i)
	end := s.run(i, func(c byte) bool { return isGraphic(c) && c != '<' && c != '"' }, MaxFinding)
	if s.has(s.run(end, oneOf(" \t\r\n"), 80), "</") {
		s.judge(f, i, end, true)
	}
}

// pair handles a name that is itself a value, with its own in a sibling:
// name: DB_PASSWORD and then value: …, or key="password" value="…".
func (s *Scanner) pair(f field, i int) bool {
	operator := s.runBack(s.beforeColours(f.start), oneOf(" \"'\\"), 8) - 1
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
		s.content(f, after+1)
		s.consider(nowhere)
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

// sibling judges the value or default that follows i in the same record.
func (s *Scanner) sibling(f field, i int) {
	f.opensLine, f.raw, f.tight = true, false, false
	for limit, lines := i+maxPairGap, 0; i < limit && lines <= 3; i++ {
		c := s.at(i)
		if c == '\n' {
			lines++
		}
		if c == 0 || c == '}' || s.has(i, "/>") || s.has(i, " - ") && lines > 0 || s.has(i, "\n- ") {
			return
		}
		if !isLetter(c) {
			continue
		}
		end := s.run(i, isAlnum, 32)
		word, opener := s.b[s.wordStart(i, end):end], s.at(i-1)
		after := s.pad(s.closingQuote(end))
		switch operator := s.at(after); {
		case operator == '>' && opener == '<' && (equalFold(word, "value") || equalFold(word, "string")):
			s.content(f, after+1)
			return
		case operator != ':' && operator != '=':
		case endsFold(word, "value") || equalFold(word, "default"):
			s.siblingValue(f, i, end, s.pad(after+1))
			return
		case !wordList(" type description sensitive secret secure required enabled nullable yaml yml json tf ").has(word):
			return
		}
		i = end - 1
	}
}

func (s *Scanner) siblingValue(f field, start, end, i int) {
	place := field{start: start}
	s.place(&place)
	f.raw, f.quoted = place.raw, true
	if !s.literal(f, i) && !(s.closingQuote(end) > end && s.isJSONNumber(i)) {
		s.bare(f, i)
	}
}

// nextLineValue handles a value that stands alone on a line after its name's.
func (s *Scanner) nextLineValue(f field, i int) {
	if f.strength < likely {
		return
	}
	s.consider(nowhere)
	i = s.run(i, oneOf(" \t\r\n"), 80)
	if s.has(i, "```") {
		i = s.run(s.run(i+3, isLetter, 16), oneOf(" \t\r\n"), 80)
	}
	f.guarded, f.quoted = true, true
	if s.at(i) == '"' || s.at(i) == '\'' {
		if q, ok := s.quotedAt(f, i); ok && among(s.at(q.after), ",;\r\n\x00") {
			s.judge(f, q.start, q.end, true)
		}
		return
	}
	s.consider(i)
	if s.at(i) == '[' || s.skipsKnownWord(i) {
		return
	}
	end := s.proseWordEnd(i)
	value := s.b[i:end]
	if isBreak(s.at(end)) && !bytes.ContainsAny(bytes.TrimRight(value, "="), "=:") && standsOut(value, f.strength) {
		s.judge(f, i, end, false)
	}
}
