package detect

import (
	"bytes"
	"slices"
)

// maxToken is the length of the longest vendor token.
const maxToken = 8192

// addVendors adds the table. Where several prefixes fit, the longest comes first and so gives the label.
func addVendors(a *anchors) {
	rows := slices.Clone(formatRows[:])
	slices.SortStableFunc(rows, func(a, b formatRow) int { return len(b.prefix) - len(a.prefix) })
	for i := range rows {
		row, opens := &rows[i], rows[i].opensWith
		a.add(exactly(row.prefix, opens, opens, opens), func(p *probe, i int) { findVendorToken(p, row, i) }).rejects =
			row.rejects
	}
	a.add(exactly("AC", isHex, isHex, isHex), findTwilioToken)
}

// opensWith reports whether c can be one of a body's bytes that the prefilter sees.
func (r *formatRow) opensWith(c byte) bool {
	separated := len(r.prefix) == ngramLen-1 && !isAlnum(r.prefix[ngramLen-2])
	return r.alphabet(c) || separated && (isAlnum(c) || c == esc)
}

// rejects reports whether rest has another prefix, or a blank where any token goes on.
func (r *formatRow) rejects(rest []byte) bool {
	head := rest[:min(len(rest), len(r.prefix)+minPart)]
	return !starts(head, r.prefix[:min(len(r.prefix), len(head))]) || bytes.IndexByte(head, ' ') >= 0
}

// isDistinct reports whether the prefix is one that ordinary text does not have.
func (r *formatRow) isDistinct() bool {
	endsInSign := !isAlnum(r.prefix[len(r.prefix)-1]) && !endsFold([]byte(r.prefix), ".")
	return len(r.prefix) >= 6 || len(r.prefix) >= 4 && endsInSign && r.prefix != "key-" && r.prefix != "API-"
}

// bounds returns what a body may be. Vendors change their lengths, and a token that is cut short is still a
// secret, so the table is only a guide where the prefix says enough.
func (r *formatRow) bounds() (class func(byte) bool, shortest, longest int) {
	hasSigns, isHexadecimal := slices.ContainsFunc([]byte("-+%$:"), r.alphabet), !r.alphabet('Z')
	switch {
	case r.isDistinct() && !hasSigns:
		return isAlnum, min(r.min, 20), maxToken
	case r.isDistinct():
		return r.alphabet, min(r.min, 20), maxToken
	case r.min >= 30 && !isHexadecimal && (len(r.prefix) > 3 || !isLower(r.prefix[len(r.prefix)-1])):
		return r.alphabet, r.min - r.min/8, r.max + r.max/4
	}
	return r.alphabet, r.min, r.max
}

// findVendorToken handles a token of the row's format at start.
func findVendorToken(p *probe, row *formatRow, start int) {
	if !p.startsWord(start) || p.hasFound() && p.outcome.found[0].Start == start {
		return
	}
	p.consider(start)
	if !p.has(start, row.prefix) {
		return
	}
	i := p.uncoloured(start + len(row.prefix))
	// These prefixes start ordinary words too, which must not be held back while they are typed.
	if wordList(" re_ key- pat pat. sat. ").has([]byte(row.prefix)) && p.knownWordAt(i) {
		return
	}
	if row.prefix == "pat" && p.knownWordAt(start) {
		p.considerAfter(start, start+len("pat12345678901234.")) // the token's public ID
	}
	class, shortest, longest := row.bounds()
	end, length := p.tokenRun(i, class, longest+8*maxEscape)
	if row.isDistinct() && length >= minPart && !isPlaceholder(p.slice(i, end)) && findInNextRow(p, end, class, row.label) {
		p.report(start, end, row.label)
		return
	}
	if length < shortest {
		return
	}
	isExcerpt := length < row.min+3 && (p.has(end, "...") || p.has(end-3, "...") || p.has(end, "**") || p.has(end, "…"))
	stop := i + len(bytes.TrimRight(p.slice(i, end), "."))
	length -= end - i - len(p.plain(i, stop)) // less full stops and colour codes
	if length < shortest || length > longest || isExcerpt && length < row.min || !isTokenBody(p, row, start, i, stop) {
		return
	}
	if row.isDistinct() && row.alphabet('z') && !row.alphabet('-') && length < row.min {
		stop = p.colouredRun(stop, isURLSafe, maxToken)
	}
	p.report(start, stop, row.label)
	if row.label == "AWS_ACCESS_KEY_ID" {
		findAWSSecret(p, stop)
	}
}

// isTokenBody reports whether [i, end) is random enough for a token that starts at start.
func isTokenBody(p *probe, row *formatRow, start, i, end int) bool {
	body := p.plain(i, end)
	isBlanked := isPlaceholder(body) || containsFold(body[max(0, len(body)-24):], "xxxxxxxx")
	if isAlnum(p.at(end)) || isBlanked || isTechnicalTerm(body) || !row.fits(body) || p.has(end, ".luna.") {
		return false
	}
	made := compositionOf(body)
	isRandom := made.other > made.words
	switch {
	case row.isDistinct():
		return isRandom || len(body) >= row.min && made.other*3 > made.words
	case !row.alphabet('a'):
		return isRandom || some(body, isDigit)
	case p.at(end) == '+', among(p.at(start-1), "+/_-") && isRandomRunBefore(p, start):
		return false // a short prefix turns up by chance inside base64
	}
	return isRandom && (some(body, isDigit) || changesCaseOften(body) || row.prefix == "LTAI" ||
		len(body) >= 22 && made.other > 2*made.words)
}

func isRandomRunBefore(p *probe, i int) bool {
	const size = 24
	return i-p.runBack(i, isAnyBase64, size) == size && !p.inSecret(i-2) && LooksRandom(p.before(i, size))
}

// fits has what the table cannot say about the formats whose prefixes are common.
func (r *formatRow) fits(body []byte) bool {
	switch r.prefix {
	case "re_":
		return some(body, is('_'))
	case "pat":
		return body[14] == '.'
	case "00D":
		return body[12] == '!'
	case "4b1d":
		return !all(body, isHex)
	case "AAAAAAAAAAAAAAAAAAAAA": // how base64 writes zeros, so it is all over an encoded archive
		return some(body, is('%')) || len(body) >= r.min && !contains(body[20:], "AAAA")
	}
	return r.isDistinct() || !starts(body, "AAAA") || !contains(body[4:], "AAAA")
}

// findInNextRow handles a token that fills a table's cell up to i, and goes on in the cells below.
// It reports whether it does.
func findInNextRow(p *probe, i int, class func(byte) bool, label string) (found bool) {
	bar := "|"
	if p.has(p.run(i, is(' '), 1), "│") {
		bar = "│"
	}
	column := bytes.Count(p.lineBefore(i, maxIndent), []byte(bar))
	for n := 0; n < 8 && column > 0 && p.has(p.run(i, is(' '), 1), bar); n++ {
		held := p.candidate
		i = p.run(p.run(i, not(isBreak), maxIndent), oneOf("\r\n"), 2)
		for range column { // The cells before it are empty in a row that only goes on.
			i = p.run(i, is(' '), maxIndent)
			if !p.has(i, bar) {
				return found
			}
			i += len(bar)
		}
		start := p.run(i, is(' '), 2)
		i = p.run(start, class, maxIndent)
		part := p.slice(start, i)
		isNextToken := column == 1 && (len(part) < minPart || hasFinding(part))
		if len(part) == 0 || isNextToken || isWordy(part) && len(part) > 4 || !p.has(p.run(i, is(' '), maxIndent), bar) {
			return found
		}
		p.report(start, i, label)
		p.candidate, found = held, true
	}
	return found
}

// findAWSSecret handles the secret access key that follows its ID without a name, as in a CSV file or a call.
func findAWSSecret(p *probe, i int) {
	p.consider(nowhere)
	i = p.run(i, oneOf(" \t\r\n,:;|\"'"), 12)
	p.consider(i)
	if p.knownWordAt(i) {
		return
	}
	value := p.slice(i, p.run(i, func(c byte) bool { return isBase64(c) && c != '=' }, 41))
	if len(value) == 40 && some(value, isUpper) && some(value, isLower) && LooksRandom(value) && !isPlaceholder(value) {
		p.report(i, i+len(value), "AWS_SECRET_ACCESS_KEY")
	}
}

// findTwilioToken handles the token that follows an account's SID without a name.
func findTwilioToken(p *probe, i int) {
	sid := p.run(i+len("AC"), isHex, 33)
	if sid-i != 34 || !p.startsWord(i) {
		return
	}
	start := p.run(sid, oneOf(`"', :`), 6)
	p.consider(start)
	if value := p.slice(start, p.run(start, isAlnum, 33)); len(value) == 32 && all(value, isHex) && !isFiller(value) {
		p.report(start, start+len(value), "TWILIO_AUTH_TOKEN")
	}
}
