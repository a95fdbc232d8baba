package detect

import "bytes"

// assignment handles a name that an operator, a comma or a bracket joins to its value.
func (s *Scanner) assignment(f field, i int) bool {
	if after := s.closingQuote(i); after > i {
		f.quoted, i = true, s.uncoloured(after)
	}
	i = s.run(i, oneOf("]*"), 2)
	if s.at(i) == '[' {
		if size := s.run(i+1, isWordByte, 24); s.at(size) == ']' {
			i = size + 1
		}
	}
	if f.quoted && s.at(i) == ')' {
		i++
	}
	operator := s.pad(i)
	value := s.afterOperator(f, operator)
	switch {
	case value > operator:
		f.tight = operator == i && (s.at(operator) == '=' || s.has(operator, ":-")) && !isBlank(s.at(value))
		s.assigned(f, operator, value)
	case s.at(operator) == ':':
	case s.at(operator) == ',' && f.quoted:
		f.guarded = true
		s.argument(f, s.pad(operator+1))
		return s.at(operator+1) == ' '
	case s.at(i) == '(' && !f.quoted:
		s.setter(f, i+1)
	case s.has(operator, "||"), s.has(operator, "??"), s.has(operator, "or ") && (f.quoted || f.shouts):
		s.literal(f, s.pad(operator+2))
	default:
		return operator > i && !f.quoted && s.typed(f, operator)
	}
	return true
}

// afterOperator returns the end of the operator at i, or else i.
func (s *Scanner) afterOperator(f field, i int) int {
	switch s.at(i) {
	case '=':
		if end := s.run(i, is('='), 3); s.at(end) == ' ' || isQuote(s.at(end)) {
			return end
		}
		if s.at(i+1) == '>' && (f.quoted || isBlank(s.at(i+2))) {
			return i + 2
		}
		return i + 1
	case ':':
		if next := s.at(i + 1); next == '=' || next == '-' && s.at(f.start-1) == '{' {
			return i + 2
		} else if next == ':' {
			return i
		}
		return i + 1
	case '?', '!':
		if s.at(i+1) == '=' {
			return s.run(i+1, is('='), 2)
		}
	case '<', '-':
		if s.has(i, "<- ") || s.has(i, "-> ") && s.at(i-2) != ')' {
			return i + 2
		}
	}
	return i
}

// assigned reads the value that follows the operator at [operator, i).
func (s *Scanner) assigned(f field, operator, i int) {
	colon := s.at(operator) == ':' && i == operator+1
	if colon && s.has(i, "** ") {
		i += 2
	}
	if colon && s.at(f.start-1) == ':' && (!isDigit(s.at(f.start-2)) || contains(s.lineBefore(f.start, maxName), "arn:")) && !f.quoted && isGraphic(s.at(i)) && s.closingQuote(i) == i {
		return // a part of an ARN or the like
	}
	if endsFold(s.slice(f.start, f.end), "cookie") && s.assignsAt(s.closingQuote(s.pad(i))) {
		return // the header, whose pairs have a rule of their own
	}
	if s.consider(nowhere); colon && f.shouts && !f.quoted && equalFold(s.slice(f.start, f.end), "pass") {
		return // a test runner's verdict
	}
	if f.tight {
		i = s.uncoloured(i)
	} else if i = s.pad(i); s.at(operator) == '=' && operator == f.end && i == operator+2 && s.assignsAt(i) {
		return // NAME= OTHER=value
	}
	if colon {
		i = s.afterYAMLProperty(i)
	}
	s.place(&f)
	f.guarded = f.guarded || colon && !f.quoted && i == operator+1 && s.at(f.start-1) != '{'
	s.consider(i)
	switch c := s.at(i); {
	case isBreak(c):
		s.nested(f, i)
		s.nextLineValue(f, i)
		s.list(f, i)
	case c == '{' && isBreak(s.at(i+1)) || s.has(i, `{"`) || s.has(i, `{ `):
		s.nested(f, i+1)
	case colon && (c == '|' || c == '>') && isBreak(s.at(s.run(i+1, oneOf("+-2"), 2))):
		s.beginBlock(block{kind: scalarBlock, column: len(s.lineBefore(f.start, maxIndent)), strength: f.strength, label: s.label(f)})
	case s.has(i, "<<") && isBreak(s.at(s.run(s.run(i+2, oneOf("-~"), 1), isUpper, 16))):
		s.nextLineValue(f, s.run(i, not(isBreak), maxName))
	case c == '(' && isBreak(s.at(i+1)):
		s.nextLineValue(f, i+1)
	case c == '{' && f.tight && s.opener(f.start) == ';' && s.braced(f, i+1):
	case s.literal(f, i), colon && s.typed(f, i), f.quoted && colon && s.jsonNumber(f, i):
	default:
		s.bare(f, i)
	}
}

// afterYAMLProperty skips the !!str or &anchor at i.
func (s *Scanner) afterYAMLProperty(i int) int {
	if s.at(i) != '&' && !s.has(i, "!!") {
		return i
	}
	s.consider(i)
	defer s.consider(nowhere)
	name := s.run(i, oneOf("&!"), 2)
	if end := s.run(name, isURLSafe, maxName); s.at(end) == ' ' && isWordy(s.slice(name, end)) && s.at(end+1) != '#' && s.at(end+1) != '=' {
		return end + 1
	}
	return i
}

// percentEncoded handles a query or a JSON document that is itself a URL's parameter.
func (s *Scanner) percentEncoded(f field, i int) {
	for _, operator := range [...]string{"%3d", "%22%3a%22", "%22%3a%20%22", "%22%3a+%22"} {
		if !s.hasFold(i, operator) {
			continue
		}
		start := i + len(operator)
		s.consider(start)
		end := start
		for end < start+maxValue && isTokenByte(s.at(end)) && !s.has(end, "%22") && !s.has(end, "%26") {
			end++
		}
		f.tight, f.guarded = true, true
		s.judge(f, start, end, true)
	}
}

func (s *Scanner) assignsAt(i int) bool {
	s.consider(i)
	end := s.run(i, isDotted, maxName)
	return end > i && s.at(end) == '=' && isGraphic(s.at(end+1)) && s.at(end+1) != '='
}

// jsonNumber reports whether a number is at i. Its handle breaks the document, so
// it is hidden only under a name that leaves no doubt: "pass" may count tests.
func (s *Scanner) jsonNumber(f field, i int) bool {
	s.consider(i)
	end := s.run(i, oneOf("0123456789+-.eE"), 400)
	if c := s.at(end); end == i || isLetter(s.at(i)) || isGraphic(c) && !among(c, `,}]\`) {
		return false
	}
	if all(s.slice(i, end), isDigit) && !equalFold(s.slice(f.start, f.end), "pass") {
		s.judge(f, i, end, false)
	}
	return true
}

// braced handles ODBC's Pwd={…}, whose value starts at i.
func (s *Scanner) braced(f field, i int) bool {
	s.consider(i - 1)
	end := s.run(i, func(c byte) bool { return !isBreak(c) && !among(c, `}"\`) }, maxSample)
	if s.at(end) != '}' || isGraphic(s.at(end+1)) && !among(s.at(end+1), `;"'\`) {
		return false
	}
	if !isReference(s.slice(i-1, end+1)) {
		s.judge(f, i, end, true)
	}
	return true
}

// place works out whether the field opens its line.
func (s *Scanner) place(f *field) {
	start := s.beforeColours(f.start)
	line := s.lineBefore(start, maxIndent)
	whole := len(line) < maxIndent
	f.raw = whole && !s.hasQuote(start-len(line), start)
	if k := bytes.LastIndex(line, []byte(`\n`)); k >= 0 {
		line, whole, f.raw = line[k+2:], true, false
	}
	end := start - (len(line) - len(bytes.TrimRight(line, " \t")))
	line = line[:max(0, len(line)-(start-s.beforeColours(end)))]
	line = bytes.TrimRight(line, " \t")
	last := line[bytes.LastIndexAny(line, " \t:+")+1:]
	f.opensLine = whole && (f.raw || !some(line, isQuote)) && (len(line) == 0 || among(line[len(line)-1], ":|-+<>#*;/\x92\x82\xbf") && s.at(start-1) != ';' ||
		all(last, isDigit) || wordList(" export set env arg -x local readonly ").has(last))
	f.opensLine = f.opensLine && !s.maskEndsAt(s.beforeColours(end)) // its > is no margin
	f.raw = f.raw && f.opensLine
}

// typed handles a declaration with a type between the name and the value: token: &str = "…".
func (s *Scanner) typed(f field, i int) bool {
	s.consider(nowhere)
	if s.has(i, "&'static ") {
		i += len("&'static ")
	}
	end := s.run(i, func(c byte) bool { return isAlnum(c) || among(c, "&[]<>?.") }, 24)
	if end == i || !s.has(end, " = ") {
		return false
	}
	s.literal(f, end+len(" = "))
	return true
}

// argument handles the string after a quoted name: put("password", "…").
func (s *Scanner) argument(f field, i int) {
	if s.has(i, "default=") {
		i += len("default=")
	}
	opener := s.runBack(f.start-1, oneOf(" \\"), 4) - 1
	if c := s.at(opener); c == '(' && endsFold(s.before(opener, 6), "define") {
		f.guarded = false
	} else if c != '(' && c != '[' && c != '{' && s.at(f.start) != '-' {
		return
	}
	if q, ok := s.quotedAt(f, i); ok && s.at(q.after) != ':' && s.at(q.start) != '-' {
		s.judge(f, q.start, q.end, true)
	}
}

// setter handles a call whose only argument is the value: setPassword("…").
func (s *Scanner) setter(f field, i int) {
	name := s.slice(f.start, f.end)
	name = name[bytes.LastIndexByte(name, '.')+1:]
	if wordList(" get read fetch load find lookup delete remove has create parse ").has(name[:pieceLen(name)]) {
		f.strength = min(f.strength, faint)
	}
	f.guarded = true
	if q, ok := s.quotedAt(f, i); ok && s.at(q.after) == ')' {
		s.judge(f, q.start, q.end, true)
	}
}

// wholeText handles a text that is the value of the field that the hint names.
func (s *Scanner) wholeText(i int) {
	s.consider(i)
	end := s.run(i, not(isBreak), MaxFinding)
	if s.at(s.run(end, oneOf("\r\n"), 2)) != 0 {
		return
	}
	i = s.afterScheme(i, end)
	if s.whole.admits(s.plain(i, end), true) {
		s.report(i, end, s.wholeLabel)
	}
}
