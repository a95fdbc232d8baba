package detect

import "bytes"

// maxPairGap is how far a value can be from the name that it is paired with.
const maxPairGap = 400

// findInElement handles XML, <password>…</password>, and a caption in HTML: <td>Password</td><td>…</td>.
func findInElement(p *probe, f field, i int) bool {
	start := f.start
	if p.at(start-1) == ':' {
		start = p.runBack(start-1, isAlnum, 16) // the namespace
	}
	if p.has(i, "</") && f.strength >= token && wordList(" td th dt b strong label span ").has(tagAt(p, i+2)) {
		p.consider(nowhere)
		for range 3 {
			if next := p.run(i, oneOf(" \t:"), 8); p.at(next) == '<' && p.maskAt(next) == 0 {
				i = p.run(p.run(next+1, not(oneOf("<>\n")), maxName), is('>'), 1)
			}
		}
		f.ambiguous = true
		findContent(p, f, i)
		return p.hasFound()
	}
	if p.at(start-1) != '<' {
		return false
	}
	if p.at(i) == ' ' {
		findSibling(p, f, i)
		p.consider(nowhere)
		i = p.run(i, not(oneOf("<>\n")), maxPairGap)
	}
	if p.at(i) == '>' && p.at(i-1) != '/' {
		findContent(p, f, i+1)
	}
	return true
}

func tagAt(p *probe, i int) []byte { return p.slice(i, p.run(i, isLetter, 8)) }

// findContent judges the text of an element, which starts at i.
func findContent(p *probe, f field, i int) {
	line := p.run(i, oneOf("\r\n"), 2)
	ownLine := line > i
	i = p.pad(line)
	if ownLine && i == line {
		return
	}
	if p.hasFold(i, "<value>") {
		i, ownLine = i+len("<value>"), false
	}
	if p.has(i, "<![CDATA[") {
		i += len("<![CDATA[")
		p.consider(i)
		end := i
		for end < i+maxValue && !isBreak(p.at(end)) && p.at(end) != '"' && !p.has(end, "]]>") {
			end++
		}
		if p.has(end, "]]>") {
			judge(p, f, i, end, true)
		}
		return
	}
	p.consider(i)
	inText := func(c byte) bool { return isGraphic(c) && c != '<' && c != '"' }
	end := p.run(i, inText, MaxFinding)
	for n := 0; n < 6 && f.strength == password && end > i && p.at(end) == ' ' && inText(p.at(end+1)); n++ {
		end = p.run(end+1, inText, maxName)
	}
	closing := end
	if ownLine && end > i {
		closing = p.run(end, oneOf("\r\n"), 2)
	}
	if p.has(p.pad(closing), "</") {
		judge(p, f, i, end, true)
	}
}

// namesMember reports whether text ends in the key under which a record says what its value is.
func namesMember(text []byte) bool {
	return endsFold(text, "name") || endsFold(text, "key") || endsFold(text, "type") || endsFold(text, " id") ||
		endsFold(text, "-id")
}

// findPaired handles a name that is itself a value, with its own in a sibling:
// name: DB_PASSWORD and then value: …, or key="password" value="…".
func findPaired(p *probe, f field, i int) bool {
	start := p.beforeColours(f.start)
	if p.at(start-1) == '/' {
		start = p.runBack(start, func(c byte) bool { return isDotted(c) || c == '/' }, maxName) // a parameter's path
		if p.has(start-1, ":id/") {
			start = p.runBack(start-1, isDotted, maxName) // Android's
		}
	}
	operator := p.runBack(start, oneOf(" \"'\\"), 8) - 1
	if !among(p.at(operator), ":=>") {
		if p.has(i, `" {`) { // HCL's variable "password" { default = "…" }
			findSibling(p, f, i+len(`" {`))
			return true
		}
		return false
	}
	if !namesMember(p.before(p.runBack(operator, oneOf(" \"'\\"), 24), 4)) {
		return false
	}
	after := p.closingQuote(i)
	switch {
	case among(p.at(p.pad(after)), "=:"):
		return false
	case after > i && contains(p.lineBefore(start, maxName), "form-data;"):
		findInFormPart(p, f, after)
		return true
	case after > i && p.at(after) == '>':
		findContent(p, f, after+1)
		after++
	}
	if !p.hasFound() {
		findSibling(p, f, after)
	}
	return p.hasFound()
}

// findNested handles a field whose value is a map with the secret under "value".
func findNested(p *probe, f field, i int) {
	if f.strength >= token {
		findSibling(p, f, i)
	}
}

// findSibling judges the value or default that follows i in the same record. It gives
// up at the first thing that is no member of a record, since later findings wait for it.
func findSibling(p *probe, f field, i int) {
	p.consider(nowhere)
	f.opensLine, f.plainLine, f.unspaced = true, false, false
	margin := p.lineBefore(f.start, maxIndent)
	margin = margin[:max(0, bytes.IndexAny(margin, " \t"))]
	for n := range 10 {
		start := nextMember(p, i, margin)
		if n > 0 && p.at(start-1) == '>' && isQuote(p.at(start-2)) { // <string name="api_key" translatable="false">…
			findContent(p, f, start)
			return
		}
		end := p.run(start, isURLSafe, 32)
		if p.at(end) == ':' && isLower(p.at(end+1)) && p.at(start-1) != '"' {
			start, end = end+1, p.run(end+1, isAlnum, 32) // past XML's namespace
		}
		word, after := p.slice(start, end), p.pad(p.closingQuote(end))
		inTag := p.at(start-1) == ' ' && isInTag(p, start)
		switch operator := p.at(after); {
		case operator == '>' && p.at(start-1) == '/':
			i = after + 1
		case operator == '>' && (endsFold(word, "value") || equalFold(word, "string")):
			findContent(p, f, after+1)
			return
		case inTag && isLetter(operator) && end > start: // <input required value=…
			i = after
		case operator != ':' && operator != '=':
			return
		case endsFold(word, "value") || equalFold(word, "default") || inTag && wordList(" content text ").has(word):
			findSiblingValue(p, f, start, end, p.pad(after+1))
			return
		case inTag || otherMembers.has(word):
			i = p.pad(after + 1)
			if quote := p.closingQuote(i); quote > i {
				i = p.run(quote, func(c byte) bool { return c != p.at(quote-1) && c != '\n' && c != '<' }, maxIndent)
			} else if inTag {
				i = p.run(i, isDotted, maxName)
			} else {
				i = p.run(i, not(oneOf(",}<\n")), maxIndent)
			}
		default:
			return
		}
	}
}

// otherMembers may come between a record's name and its value.
const otherMembers wordList = ` type description sensitive secret secure required enabled nullable permissions serializeas
 id label disabled noecho minlength maxlength `

// isInTag reports whether i is among the attributes of an element that starts on its line.
func isInTag(p *probe, i int) bool {
	line := p.lineBefore(i, maxIndent)
	k := bytes.LastIndexAny(line, "<>")
	return k >= 0 && line[k] == '<' && isLetter(p.at(i-len(line)+k+1))
}

// nextMember skips the punctuation between the members of a record, and at most one line break.
func nextMember(p *probe, i int, margin []byte) int {
	between := oneOf(" \t\r,\"'<>/+")
	for broken, limit := false, i+maxPairGap; i < limit; {
		i = p.run(i, between, limit-i)
		switch {
		case p.colour(i) > i:
			i = p.colour(i)
		case !broken && p.at(i) == '\n':
			broken, i = true, afterMargin(p, i+1, margin)
			i = p.run(p.run(p.pad(i), isDigit, 8), oneOf("\t:|-→"), len("→"))
			if p.at(i-1) == '-' && !isDigit(p.at(i-2)) && p.at(i-2) != '\n' {
				return i - 1 // the next item of a list
			}
		case !broken && p.has(i, `\n`):
			broken, i = true, i+len(`\n`)
		case p.has(i, `\"`):
			i++
		default:
			return i
		}
	}
	return i
}

func findSiblingValue(p *probe, f field, start, end, i int) {
	f.unspaced = p.at(i-1) == '=' && p.at(i-2) != ' '
	f.plainLine, f.quotedName = located(p, field{start: start}).plainLine, true
	if !findLiteral(p, f, i) && (p.closingQuote(end) == end || !findJSONNumber(p, f, i)) {
		findUnquoted(p, f, i)
	}
}

// findInList handles the items of a YAML list or map of secrets, after the line that ends at i.
func findInList(p *probe, f field, i int) {
	if !endsFold(p.slice(f.start, f.end), "s") {
		return
	}
	for range 32 {
		p.consider(nowhere)
		i = p.run(i, oneOf(" \r\n"), 80)
		if name := p.run(i, isURLSafe, maxName); p.at(i-1) == ' ' && p.has(name, ": ") {
			f.start, f.end, i = i, name, name
		} else if !p.has(i, "- ") {
			return
		}
		q := wordAt(p, i+len("- "))
		i = q.after
		isAspect := roleOf(lastPiece(p.slice(f.start, f.end)))&aspect != 0
		if value := p.slice(q.start, q.end); isAspect || !isBreak(p.at(i)) || !isUnmistakable(value, password) &&
			(f.strength < password || !isWordAndNumber(value)) {
			return
		}
		p.report(q.start, q.end, p.label(f))
	}
}

// findOnNextLine handles a value that stands alone on a line after its name's.
func findOnNextLine(p *probe, f field, i int) {
	if f.strength < likely {
		return
	}
	p.consider(nowhere)
	i = p.run(i, oneOf(" \t\r\n"), 80)
	if p.at(f.start) == '-' && p.has(i, "- ") {
		i += len("- ")
	}
	if p.has(i, "```") {
		i = p.run(p.run(i+3, isLetter, 16), oneOf(" \t\r\n"), 80)
	}
	p.consider(i)
	if p.has(i, "string(") { // PHP's var_dump
		i = p.run(i+len("string("), isDigit, 6) + len(") ")
	}
	f.ambiguous, f.quotedName = !isQuote(p.at(f.end)) || p.at(f.end+1) != ':', true
	if p.at(i) == '"' || p.at(i) == '\'' {
		findQuotedLines(p, f, i)
		return
	}
	mayBeWord := f.strength == password && p.at(i-1) == ' ' && p.at(f.end) == ':'
	if p.at(i) == '[' || !mayBeWord && isOrdinaryWordAt(p, f.strength, i) {
		return
	}
	end := proseWordEnd(p, i)
	value := p.slice(i, end)
	isSecret := looksSecret(value, f.strength) || mayBeWord && isWordAndNumber(value)
	if isSecret && !bytes.ContainsAny(bytes.TrimRight(value, "="), "=:") && isBreak(p.at(end)) {
		judge(p, f, i, end, false)
	}
}

// findQuotedLines judges the string that fills the line at i, and those below it if it opens a list of secrets.
func findQuotedLines(p *probe, f field, i int) {
	isList := p.at(p.runBack(i, oneOf(" \t\r\n"), 80)-1) == '['
	for n := range 32 {
		q, ok := quotedAt(p, f, i)
		if !ok || !among(p.at(q.after), ",;)\r\n\x00") {
			return
		}
		judge(p, f, q.start, q.end, true)
		if !isList || len(p.outcome.found) <= n || p.at(q.after) != ',' {
			return
		}
		p.consider(nowhere)
		i = p.run(q.after+1, oneOf(" \t\r\n"), 80)
	}
}
