package detect

import "bytes"

// findInSnapshot handles a text box in a browser's accessibility tree, and reports whether the name is in its label:
// textbox "Password" [ref=e5]: …, or textbox "Password" focusable value="…".
func findInSnapshot(p *probe, f field, i int) bool {
	if f.strength < likely || !among(p.at(i), " :*\"\\") {
		return false
	}
	open := p.runBack(f.start, func(c byte) bool { return isURLSafe(c) || c == ' ' }, 48) - 1
	if p.at(open) != '"' || !endsFold(bytes.TrimRight(p.before(open, 16), `\`), "textbox ") {
		return false
	}
	label := p.run(i, func(c byte) bool { return !isBreak(c) && !among(c, `"\<`) }, 64)
	if p.closingQuote(label) == label {
		return false
	}
	attributes := p.closingQuote(label)
	i = p.run(attributes, func(c byte) bool { return isURLSafe(c) || among(c, " []='") }, maxName)
	f.quotedName = true
	if p.at(i) == ':' && isBreak(p.at(i+1)) {
		if i = afterChildText(p, i); i == 0 {
			return true
		}
	} else if p.has(i, ": ") {
		i += len(": ")
	} else if !endsFold(p.slice(attributes, i), " value=") {
		return true
	}
	if !judgeLiteral(p, f, i) {
		judgeRestOfLine(p, f, i)
	}
	return true
}

// afterChildText returns the start of the value in a text box's child "- text: …", which may follow its placeholder, or 0.
func afterChildText(p *probe, i int) int {
	for range 2 {
		i = p.run(p.run(i, not(isBreak), maxIndent), oneOf(" \r\n"), maxIndent)
		if p.has(i, "- text: ") {
			return i + len("- text: ")
		} else if !p.has(i, "- /placeholder: ") {
			break
		}
	}
	return 0
}

// findInFormPart handles a part of a multipart form, whose header ends at i.
func findInFormPart(p *probe, f field, i int) {
	if blank := p.run(i, oneOf("\r\n"), 4); bytes.Count(p.slice(i, blank), []byte("\n")) == 2 {
		judgeRestOfLine(p, f, blank)
	} else if p.has(i, `\r\n\r\n`) {
		judgeRestOfLine(p, f, i+len(`\r\n\r\n`))
	}
}

// judgeRestOfLine judges a value that fills its line, which may be a line inside a JSON string.
func judgeRestOfLine(p *probe, f field, start int) {
	p.consider(start)
	end, escaped := start, some(p.slice(f.end, start), is('\\'))
	for end < start+maxValue && !isBreak(p.at(end)) && p.at(end) != '"' && (!escaped || p.at(end) != '\\') {
		end++
	}
	judge(p, f, start, start+len(bytes.TrimRight(p.slice(start, end), " \\")), true)
}

// findTypedIn handles a script that types into a page: getByLabel('Password').fill('…'), fill('#password', '…').
func findTypedIn(p *probe, start, end int) {
	f := field{strength: password, quotedName: true}
	target := unmaskedBefore(p, start, maxName)
	target = target[bytes.LastIndexAny(target, ";>")+1:]
	if !mentionsPassword(target) {
		first := p.closingQuote(end)
		last := p.run(first, func(c byte) bool { return !isBreak(c) && c != ',' && c != '<' }, maxName)
		if first == end || p.at(last) != ',' || !mentionsPassword(p.slice(first, last)) {
			return
		}
		end = p.pad(last + 1)
		if p.has(end, "with: ") {
			end += len("with: ")
		}
	}
	q, ok := quotedAt(p, f, end)
	if value := bytes.TrimSuffix(p.slice(q.start, q.end), []byte("{enter}")); ok && f.admits(value, true) {
		p.report(q.start, q.start+len(value), p.label(f))
	}
}

func mentionsPassword(text []byte) bool {
	return containsFold(text, "passw") || hasPiece(text, " pass pwd pw passcode passphrase ")
}
