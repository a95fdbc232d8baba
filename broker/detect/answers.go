package detect

import "bytes"

// expectAnswer handles a name that has no value on its line, since the next line may be the value: the output of
// echo $API_KEY, or the text under a caption. It waits for no more than the end of the name's own line.
func expectAnswer(p *probe, f field, i int) {
	isNamed := f.strength >= token || f.strength == likely && f.upperCase
	inOtherBlock := p.block.active() && !p.block.kind.isAnswer() || p.outcome.block.active() && p.outcome.setBlock
	if !isNamed || inOtherBlock {
		return
	}
	if line := p.lineBefore(f.start, maxIndent); starts(line, "\t") || starts(line, "//") { // source code
		return
	}
	p.consider(nowhere)
	end := p.run(i, func(c byte) bool { return !isBreak(c) && c != '<' }, maxNearby)
	if !isBreak(p.at(end)) || among(p.at(end-1), `{(,;\`) {
		return
	}
	b := block{kind: mentionBlock, strength: max(f.strength, token), label: p.label(f)}
	if all(p.slice(i, end), oneOf(` "'}`)) {
		b.kind = captionBlock
	}
	beginBlock(p, b)
}

// findAnswer judges the line at i if it is one word, and reports whether the answer may still come.
func findAnswer(p *probe, i int) bool {
	b := p.block
	i = p.pad(i)
	if isBreak(p.at(i)) {
		return b.kind == captionBlock
	}
	if p.hasFold(i, "values") { // of SQL's INSERT
		findNearby(p, field{strength: password, start: i, end: i}, i)
		return false
	}
	i = afterAnswerLead(p, i)
	start := p.closingQuote(i)
	p.consider(start)
	if p.at(start) == '<' || isOrdinaryWordAt(p, b.strength, start) {
		return false
	}
	end := proseWordEnd(p, start)
	value := p.slice(start, end)
	name, _, assigns := bytes.Cut(bytes.TrimRight(value, "="), []byte("="))
	if !isAnswer(value, b) || assigns && isWordy(name) {
		return false
	}
	if after := p.closingQuote(end); isBreak(p.at(after)) && (after > end) == (start > i) {
		p.report(start, end, b.label)
	}
	return false
}

// isOrdinaryWordAt reports whether a line that starts at i need not be held. A chosen password may start with a word,
// but then with a capital.
func isOrdinaryWordAt(p *probe, st strength, i int) bool {
	return (st < password || !isUpper(p.at(i))) && p.knownWordAt(i)
}

// afterAnswerLead skips what a program prints before a value: =>, 2) or New value:.
func afterAnswerLead(p *probe, i int) int {
	for _, lead := range [...]string{"=> ", "2) ", "value: ", "new value: ", "- inputtext: "} {
		if p.hasFold(i, lead) {
			return i + len(lead)
		}
	}
	return i
}

// isAnswer reports whether a word that fills its line is the secret that the line before it named.
// After a mere mention it may be a commit, or the ID of what a command made.
func isAnswer(value []byte, b block) bool {
	switch {
	case isRandomPassword(value):
		return b.strength == password && !isExpression(value)
	case all(value, isHex):
		return (len(value) == 32 || len(value) > 32 && b.kind == captionBlock) && !isFiller(value)
	case b.kind == mentionBlock && !isMixed(value) && !isShortToken(value):
		return false
	}
	return isUnmistakable(value, b.strength) && !isExpression(value)
}
