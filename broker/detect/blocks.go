package detect

import "bytes"

// block is a run of lines that an earlier line says are secrets.
type block struct {
	kind      blockKind
	column    int // the indentation of the line that began it, or the index of a table's column
	columns   int
	separator byte
	strength  strength
	label     string
}

type blockKind uint8

const (
	noBlock      blockKind = iota
	scalarBlock            // password: |
	dataBlock              // a Kubernetes Secret's data
	tableBlock             // the rows under a header
	captionBlock           // the line after one that ends in a secret's name
	mentionBlock           // the line after one that has such a name further back
)

func (k blockKind) isAnswer() bool { return k == captionBlock || k == mentionBlock }

func (b block) active() bool { return b.kind != noBlock }

func beginBlock(p *probe, b block) { p.outcome.block, p.outcome.setBlock = b, true }

func addBlocks(a *anchors) {
	a.add(exactly("ata:"), findSecretData)
	a.add(exactly("ata", oneOf(`"\`)), findSecretData)
}

// findInLine runs the rules that apply to the whole line at i.
func findInLine(p *probe, i int) {
	goesOn := true
	switch p.block.kind {
	case scalarBlock:
		goesOn = findInScalar(p, i)
	case dataBlock:
		goesOn = findInData(p, i)
	case tableBlock:
		goesOn = findInRow(p, i)
	case captionBlock, mentionBlock:
		goesOn = findAnswer(p, i)
	case noBlock:
	}
	if !goesOn {
		beginBlock(p, block{})
	}
	p.consider(nowhere)
	findInSecretFile(p, i)
}

// afterIndent returns the start of the text on the line at i, if that is further in than the block's first line.
// Going by column makes line numbers and diff marks count as indentation.
func afterIndent(p *probe, i int) (int, bool) {
	at := p.run(i, not(isBreak), p.block.column)
	if at < i+p.block.column || !isBlank(p.at(at)) {
		return 0, false
	}
	return p.pad(at), true
}

func findInScalar(p *probe, i int) bool {
	start, ok := afterIndent(p, i)
	if !ok {
		return false
	}
	p.consider(start)
	end := p.run(start, not(isBreak), MaxFinding)
	value := bytes.TrimRight(p.slice(start, end), " ")
	if starts(value, "-----") {
		return !starts(value, pemBegin) || !isPublicArmour(value)
	}
	if contains(value, ": ") || contains(value, " = ") || bytes.HasSuffix(value, []byte(":")) {
		return false
	}
	if (field{strength: p.block.strength, opensLine: true}).admits(value, true) {
		p.report(start, start+len(value), p.block.label)
	}
	return true
}

// findSecretData handles the data or stringData map of a Kubernetes Secret. kubectl
// prints the kind after the data, so without one a value counts if it is text in base64.
func findSecretData(p *probe, i int) {
	start := p.runBack(i, isLetter, len("stringData"))
	name := p.slice(start, i)
	if !equalFold(name, "d") && !equalFold(name, "stringd") || !isLower(name[0]) || !p.has(i, "ata") {
		return
	}
	colon := p.closingQuote(i + len("ata"))
	value := p.pad(colon + 1)
	if p.at(colon) != ':' || !isBreak(p.at(value)) && p.at(value) != '{' {
		return
	}
	b := block{kind: dataBlock, column: len(p.lineBefore(start, maxIndent)), strength: faint}
	context := p.before(start, maxContext-maxName)
	kind := bytes.LastIndex(context, []byte("kind"))
	if len(name) > 1 || kind >= 0 && starts(bytes.TrimLeft(context[kind+len("kind"):], `\"': `), "Secret") {
		b.strength = password
	} else if !contains(context, "apiVersion") {
		return
	}
	if p.at(value) != '{' {
		beginBlock(p, b)
		return
	}
	for i, ok := value, true; ok && i < value+MaxFinding; ok = ok && p.at(i) == ',' {
		p.consider(nowhere)
		i, ok = findDataEntry(p, p.run(i+1, oneOf(" \t\r\n"), maxIndent), b.strength)
	}
}

func findInData(p *probe, i int) bool {
	start, ok := afterIndent(p, i)
	if ok {
		findDataEntry(p, start, p.block.strength)
	}
	return ok
}

// findDataEntry judges the name: value at i, and returns its end.
func findDataEntry(p *probe, i int, st strength) (int, bool) {
	f := field{strength: password, start: p.closingQuote(i), quotedName: true, plainLine: true}
	f.end = p.run(f.start, isDotted, maxName)
	colon := p.closingQuote(f.end)
	if f.end == f.start || p.at(colon) != ':' {
		return i, false
	}
	start := p.pad(colon + 1)
	q, ok := quotedAt(p, f, start)
	if !ok {
		if colon > f.end || p.closingQuote(start) > start {
			return i, false
		}
		p.consider(start)
		end := p.run(start, isGraphic, MaxFinding)
		q = quotation{start, end, end}
	}
	value := p.slice(q.start, q.end)
	isSetting := len(value) < 4 || isNonSecret(value) || isWordy(value) && !SecretField(p.slice(f.start, f.end))
	if isEncodedText(value) && !isPublic(value) || st == password && !isSetting {
		p.report(q.start, q.end, p.label(f))
	}
	return q.after, true
}
