package detect

import "bytes"

// findAssigned handles a name that an operator, a comma or a bracket joins to its value, and reports whether one does.
func findAssigned(p *probe, f field, i int) bool {
	p.consider(nowhere)
	if after := p.closingQuote(i); after > i {
		f.quotedName, i = true, p.uncoloured(after)
	}
	i = p.run(i, oneOf("]*"), 2)
	if p.at(i) == '[' { // char password[32]
		if size := p.run(i+1, isWordByte, 24); p.at(size) == ']' {
			i = size + 1
		}
	}
	if f.quotedName && p.at(i) == ')' {
		i++
	}
	operator := p.pad(i)
	switch value := afterOperator(p, f, operator); {
	case value > operator:
		isDefault := p.has(operator, ":-") || p.has(f.start-2, "${")
		f.unspaced = operator == i && (p.at(operator) == '=' || isDefault) && !isBlank(p.at(value))
		findAfterOperator(p, f, operator, value)
	case p.at(operator) == ',':
		return f.quotedName && p.at(operator+1) == ' ' // else it may head a column
	case p.has(i, "()") && f.strength >= token:
		findReturned(p, f, i+len("()"))
	case p.at(operator) == ':', among(p.at(i), "({") && !f.quotedName:
	case (p.has(operator, "||") || p.has(operator, "??") || p.has(operator, "or ") && f.upperCase) && !isQuote(p.at(i-1)),
		p.has(operator, "or ") && f.quotedName:
		findLiteral(p, f, p.pad(operator+2))
	default:
		return operator > i && !f.quotedName && findTyped(p, f, operator)
	}
	return true
}

// afterOperator returns the end of the assignment or comparison operator at i, or else i.
func afterOperator(p *probe, f field, i int) int {
	switch p.at(i) {
	case '=':
		if end := p.run(i, is('='), 3); p.at(end) == ' ' || isQuote(p.at(end)) || f.quotedName && end > i+1 {
			return end
		}
		if p.at(i+1) == '>' && (f.quotedName || isBlank(p.at(i+2))) {
			return i + 2
		}
		return i + 1
	case ':':
		if next := p.at(i + 1); next == '=' || next == '-' && p.at(f.start-1) == '{' {
			return i + 2
		} else if next != ':' {
			return i + 1
		}
		fallthrough
	case '?', '!', '|', '<', '-', '+', '.':
		for _, operator := range [...]string{
			"?=", "!==", "!=", "||=", "??=", "::=", ":::=", ":: ", "+=", ".=", "<- ", "-> ", "-eq ", "-ceq ", "-ne ",
		} {
			if p.has(i, operator) && (operator != "-> " || p.at(i-2) != ')') {
				return i + len(operator)
			}
		}
	}
	return i
}

// isNoAssignment rules out what only looks like one, given the operator at [operator, i).
func isNoAssignment(p *probe, f field, operator, i int) bool {
	name, colon := p.slice(f.start, f.end), p.at(operator) == ':' && !f.quotedName
	switch {
	case colon && p.at(f.start-1) == ':' && isGraphic(p.at(i)) && p.closingQuote(i) == i:
		// arn:aws:…:secret:name, but not grep's file:12:secret:value
		return !isDigit(p.at(f.start-2)) || contains(p.lineBefore(f.start, maxName), "arn:")
	case colon && p.has(f.start-2, "${") && among(p.at(i), "?+"): // ${PASSWORD:?must be set}
		return true
	case endsFold(name, "cookie"): // the header, whose pairs have a rule of their own
		return assignsAt(p, p.closingQuote(p.pad(i)))
	case colon: // --- PASS: TestLogin
		return f.upperCase && equalFold(name, "pass") && isBlank(p.at(i))
	}
	return !f.unspaced && operator == f.end && p.has(operator, "= ") && assignsAt(p, operator+2) // NAME= OTHER=value
}

// findAfterOperator reads the value that follows the operator at [operator, i).
func findAfterOperator(p *probe, f field, operator, i int) {
	colon := p.at(operator) == ':' && i == operator+1
	if bold := p.run(i, is('*'), 2); colon && p.at(bold) == ' ' { // **Password:** …
		i = bold
	}
	if isNoAssignment(p, f, operator, i) {
		return
	}
	p.consider(nowhere)
	if f.unspaced {
		i = p.uncoloured(i)
	} else {
		i = p.pad(i)
	}
	if colon {
		i = afterYAMLProperty(p, i)
	}
	f = located(p, f)
	if colon && !f.quotedName && i == operator+1 && p.closingQuote(i) == i {
		// Such a colon may join anything, except in ${password:default} and /pass:value.
		f.unspaced = f.unspaced || p.has(f.start-2, " /")
		f.ambiguous = f.ambiguous || p.at(f.start-1) != '{' && !f.unspaced
	}
	p.consider(i)
	switch c := p.at(i); {
	case isBreak(c):
		findNested(p, f, i)
		findOnNextLine(p, f, i)
		findInList(p, f, i)
	case c == '{' && f.unspaced && isQuote(p.at(i+1)) && findInBraces(p, f, i+1):
	case c == '{' && (isBreak(p.at(i+1)) || among(p.at(i+1), `" `)):
		findNested(p, f, i+1)
	case colon && among(c, "|>") && isBreak(p.at(p.run(i+1, oneOf("+-2"), 2))): // YAML's block scalar
		column := len(p.lineBefore(f.start, maxIndent))
		beginBlock(p, block{kind: scalarBlock, column: column, strength: f.strength, label: p.label(f)})
	case p.has(i, "<<") && isBreak(p.at(p.run(p.run(i+2, oneOf("-~"), 1), isUpper, 16))): // a here-document
		findOnNextLine(p, f, p.run(i, not(isBreak), maxName))
	case among(c, `([\`) && isBreak(p.at(i+1)):
		findOnNextLine(p, f, i+1)
	case p.has(i, "</"): // <b>Password:</b>
		findInElement(p, f, i)
	case c == '{' && f.unspaced && p.at(f.start-1) == ';' && findBraced(p, f, i+1):
	case f.strength >= token && (among(c, "[{") || p.has(i, "new byte")) && findByteArray(p, f, i):
	case findLiteral(p, f, i), colon && findTyped(p, f, i), f.quotedName && colon && findJSONNumber(p, f, i):
	case !f.upperCase && i > operator+1 && (p.has(operator, "==") || p.has(operator, "!=")): // with another variable
	default:
		findUnquoted(p, f, i)
	}
}

// afterYAMLProperty skips the !!str or &anchor at i.
func afterYAMLProperty(p *probe, i int) int {
	if p.at(i) != '&' && !p.has(i, "!!") {
		return i
	}
	p.consider(i)
	defer p.consider(nowhere)
	name := p.run(i, oneOf("&!"), 2)
	if end := p.run(name, isURLSafe, maxName); p.at(end) == ' ' && isWordy(p.slice(name, end)) && !among(p.at(end+1), "#=") {
		return end + 1
	}
	return i
}

// escapedOperators join a name to its value in a text that was escaped as a whole. The value ends at a closer.
var escapedOperators = [...]struct {
	operator  string
	closers   wordList
	ambiguous bool
}{
	{"%3d", " %22 %26 ", true}, // a form or a query in a URL
	{"%5d=", " %22 %26 ", false},
	{"%22%3a%22", " %22 ", false}, // JSON in a URL
	{"%22%3a%20%22", " %22 ", false},
	{"%22%3a+%22", " %22 ", false},
	{`"":""`, ` " `, false}, // JSON in CSV
	{`"": ""`, ` " `, false},
	{`\x22:\x22`, ` \ `, false}, // JSON in nginx's log
	{`\x22: \x22`, ` \ `, false},
	{`\u0022:\u0022`, ` \ `, false},
	{"&#34;:&#34;", " &#34; ", false}, // JSON in HTML
	{`\u003d`, ` \ `, true},           // a query or XML in JSON
	{`\u003e`, ` \ `, true},
	{"&gt;", " &lt; ", true},
}

// findEscaped handles a name that one of the escapedOperators follows, and reports whether one does.
func findEscaped(p *probe, f field, i int) bool {
	for _, row := range escapedOperators {
		if !p.hasFold(i, row.operator) {
			continue
		}
		start := i + len(row.operator)
		p.consider(start)
		inValue := isUnescapedLoginByte
		if p.at(i) == '%' {
			inValue = isTokenByte
		}
		end := start
		closes := func(_ []byte, closer string) bool { return p.has(end, closer) }
		for end < start+maxValue && inValue(p.at(end)) && !row.closers.any(nil, closes) {
			end++
		}
		f.unspaced, f.ambiguous = true, row.ambiguous
		judge(p, f, start, end, true)
		return true
	}
	return p.at(i) == '%'
}

func assignsAt(p *probe, i int) bool {
	p.consider(i)
	end := p.run(i, isDotted, maxName)
	return end > i && p.at(end) == '=' && isGraphic(p.at(end+1)) && p.at(end+1) != '='
}

// findJSONNumber reports whether a number is at i. Its handle breaks the document, so
// it is hidden only under a name that leaves no doubt: "pass" may count tests.
func findJSONNumber(p *probe, f field, i int) bool {
	p.consider(i)
	end := p.run(i, oneOf("0123456789+-.eE"), 400)
	if c := p.at(end); end == i || isLetter(p.at(i)) || isGraphic(c) && !among(c, `,}]\`) {
		return false
	}
	if all(p.slice(i, end), isDigit) && !equalFold(p.slice(f.start, f.end), "pass") {
		judge(p, f, i, end, false)
	}
	return true
}

// findInBraces handles JSX's password={"…"}, and reports whether the string at i is alone in its braces.
func findInBraces(p *probe, f field, i int) bool {
	q, ok := quotedAt(p, f, i)
	return ok && p.at(q.after) == '}' && judgeLiteral(p, f, i)
}

// findBraced handles ODBC's Pwd={…}, whose value starts at i.
func findBraced(p *probe, f field, i int) bool {
	p.consider(i - 1)
	end := p.run(i, func(c byte) bool { return !isBreak(c) && !among(c, `}"\`) }, maxSample)
	if p.at(end) != '}' || isGraphic(p.at(end+1)) && !among(p.at(end+1), `;"'\`) {
		return false
	}
	if !isReference(p.slice(i-1, end+1)) {
		judge(p, f, i, end, true)
	}
	return true
}

// findTyped handles a declaration with a type between the name and the value: token: &str = "…".
func findTyped(p *probe, f field, i int) bool {
	p.consider(nowhere)
	if p.has(i, "&'static ") {
		i += len("&'static ")
	}
	for range 3 {
		end := p.run(i, func(c byte) bool { return isWordByte(c) || among(c, "&[]<>?.|()*;") }, 24)
		if end == i || p.at(end) != ' ' || p.at(end-1) == ';' && !some(p.slice(i, end), is('[')) {
			return false
		}
		i = end + 1
		if p.has(i, "= ") || p.has(i, ":= ") {
			return findLiteral(p, f, p.run(i, oneOf(":= "), 3)) || p.at(f.end) == ':' || !f.upperCase
		}
	}
	return false
}

// findReturned handles a function that only gives a string: apiKey() { return "…" }, fun apiKey(): String = "…".
func findReturned(p *probe, f field, i int) {
	f.ambiguous, f.quotedName = true, true
	inSignature := func(c byte) bool { return isWordByte(c) || among(c, " :->&") }
	i = p.run(i, inSignature, 24)
	if p.at(i) == '{' || p.at(i-1) == ':' {
		if i = p.run(i, oneOf("{ \t\r\n"), 32); p.has(i, "return ") {
			findLiteral(p, f, i+len("return "))
		}
	} else if p.has(i, "= ") || p.has(i, "=> ") {
		findLiteral(p, f, p.run(i, oneOf("=> "), 3))
	}
}

// findByteArray handles a key that is written as 0x8f, 0x02, and so on.
func findByteArray(p *probe, f field, i int) bool {
	p.consider(nowhere)
	open := p.run(i, func(c byte) bool { return isLetter(c) || among(c, "[] ") }, 16)
	if p.at(open) != '{' && p.at(open-1) != '[' {
		return false
	}
	i = p.run(open, oneOf("{ \t\r\n"), 32)
	p.consider(i)
	if !p.has(i, "0x") {
		return false
	}
	list := bytes.TrimRight(p.slice(i, p.run(i, oneOf("0123456789abcdefABCDEFx, \t\r\n"), maxLag)), ", \t\r\n")
	if bytes.Count(list, []byte(",")) >= 7 && bytes.Count(list, []byte("0x0")) < len(list)/12 {
		p.report(i, i+len(list), p.label(f))
	}
	return p.hasFound()
}

// lookUps are in the names of functions whose argument is no secret.
const lookUps wordList = ` get getenv env read fetch load find lookup delete remove has create parse compile regexp `

// findBeforeName handles a string that its name follows: "…" == password, {"value": "…", "name": "API_KEY"}.
// How far it looks back is well within what holdFrom holds.
func findBeforeName(p *probe, f field) {
	p.consider(nowhere)
	line := unmaskedBefore(p, f.start, maxReach)
	lead := bytes.TrimRight(line, " $(\\\"'")
	last := bytes.LastIndexAny(lead, `"'`)
	open := bytes.LastIndexAny(lead[:max(last, 0)], `"'`)
	if member := bytes.TrimRight(lead, "=: \\\"'"); len(member) < len(lead) && namesMember(member) {
		record := line[bytes.LastIndexAny(line, "<>{}")+1:]
		if k := bytes.LastIndex(record, []byte("value")); k >= 0 {
			operator := p.pad(p.closingQuote(f.start - len(record) + k + len("value")))
			if value := p.pad(operator + 1); among(p.at(operator), ":=") && p.closingQuote(value) > value {
				f.quotedName = true
				findLiteral(p, f, value)
			}
		}
	} else if open >= 0 && !some(lead[open:], oneOf("<\\")) {
		value, gap := lead[open+1:last], bytes.TrimSpace(lead[last+1:])
		isCompared := wordList(" == != === !== .equals .equalsignorecase ").has(gap)
		isOperand := !endsFold(bytes.TrimRight(lead[:open], " "), ":") && !endsFold(lead[:open], "=") && len(gap) <= 8
		isChosen := f.strength == password && some(value, isPasswordSymbol) && isUnmistakable(value, password)
		isExpected := equalFold(gap, ",") && wordList(" equal( equals( cmp( ").any(lead[:open], endsFold) && !isWordy(value)
		if isCompared || isExpected || isOperand && isChosen {
			judge(p, f, f.start-len(line)+open+1, f.start-len(line)+last, true)
		}
	}
}
