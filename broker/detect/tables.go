package detect

import "bytes"

// aligned stands for the separator of a table whose columns are lined up with two spaces or more.
const aligned = ' '

// findColumn handles a name in the header of a table, whether it is CSV, drawn with bars or aligned.
func findColumn(p *probe, f field, i int) {
	if f.strength < token {
		return
	}
	findInNextCell(p, f, i)
	p.consider(nowhere)
	line := p.lineBefore(f.start, maxIndent)
	start, separator := f.start-len(line), separatorAround(p, f, i)
	inHeader := func(c byte) bool {
		return isURLSafe(c) && !isDigit(c) || c == separator || among(c, ` "#`) || !isASCII(c)
	}
	if separator == 0 || len(line) == maxIndent || !all(line, inHeader) {
		return
	}
	end := p.run(f.start, inHeader, maxPairGap)
	header := p.slice(start, end)
	isArguments := separator == ',' && (contains(header, ", ") || len(bytes.Trim(header, " ,")) < len(header))
	isStatement := separator == ';' && p.at(end-1) == ';'
	if !isBreak(p.at(end)) || end < f.end || isArguments || isStatement {
		return
	}
	b := block{kind: tableBlock, separator: separator, strength: f.strength, label: p.label(f)}
	for _, next := cellAt(p, start, separator); next > 0; _, next = cellAt(p, next, separator) {
		b.columns++
		if next <= f.start {
			b.column++
		}
	}
	isDeclaration := isBlank(separator) && (b.column == 0 || isBlank(header[0])) // password  string
	if !isDeclaration {
		beginBlock(p, b)
	}
}

// findInNextCell handles a row that has a name and then its value: 14|smtp_password|….
func findInNextCell(p *probe, f field, i int) {
	separator, opener := p.at(i), p.at(f.start-1)
	if !among(separator, ",;|") || opener != separator && !isBreak(opener) {
		return
	}
	p.consider(i + 1)
	end := p.run(i+1, func(c byte) bool { return isUnescapedLoginByte(c) && c != separator }, maxValue)
	value := p.slice(i+1, end)
	isPair := isBreak(opener) && isBreak(p.at(end)) && f.strength == password && isWordAndNumber(value)
	if isPair || isUnmistakable(value, f.strength) && !isExpression(value) {
		judge(p, f, i+1, end, true)
	}
}

// separatorAround returns what parts the cell of the name that ends at i from the next or else the last one, or 0.
func separatorAround(p *probe, f field, i int) byte {
	const separators = ",;|\t"
	after := p.closingQuote(i)
	next := p.run(after, is(' '), 80)
	switch c := p.at(next); {
	case among(c, separators):
		return c
	case !isBreak(c) && next-after >= 2:
		return aligned
	case !isBreak(c):
		return 0
	}
	cell := p.runBack(f.start, func(c byte) bool { return isAlnum(c) || c == ' ' || c == '"' }, 40)
	if among(p.at(cell-1), separators) {
		return p.at(cell - 1)
	} else if contains(p.slice(cell, f.start), "  ") {
		return aligned
	}
	return 0
}

// cellAt returns the end of the cell at i and the start of the next, which is 0 after a row's last.
func cellAt(p *probe, i int, separator byte) (end, next int) {
	inCell := func(c byte) bool { return c != separator && !isBreak(c) }
	end = p.run(i, inCell, maxValue)
	for separator == aligned && end < i+maxValue && p.at(end) == ' ' && isGraphic(p.at(end+1)) {
		end = p.run(end+1, inCell, maxValue)
	}
	if p.at(end) != separator {
		return end, 0
	}
	if separator != aligned {
		return end, end + 1
	}
	if next = p.run(end, is(' '), maxIndent); isBreak(p.at(next)) {
		return end, 0
	}
	return end, next
}

// findInRow judges the cell of the block's column on the line at i, and reports whether the line belongs to the table.
func findInRow(p *probe, i int) bool {
	b := p.block
	// An unfinished line that looks like a rule may yet be a row, whose cell has to be held.
	if rule := p.run(i, oneOf("-+|:= "), maxContext); rule > i+2 && isBreak(p.at(rule)) && !p.incomplete {
		return true
	}
	var start, end int
	for n, limit := 0, i+maxValue; n <= b.columns; n++ {
		if n == b.column && b.columns > 0 {
			p.consider(i)
			if n == 0 && p.knownWordAt(i) {
				return true
			}
		}
		stop, next := cellAt(p, i, b.separator)
		if n == b.column {
			start, end = i, stop
		}
		if isLast := next == 0; isLast != (n == b.columns) || next >= limit {
			return false
		}
		i = next
	}
	start += span(p.slice(start, end), oneOf(" \"`"))
	value := bytes.TrimRight(p.slice(start, end), " \"`")
	isName := b.separator == aligned && !isWordAndNumber(value) && !looksSecret(value, b.strength) // a Secret's, say
	if (field{strength: b.strength, ambiguous: true}).admits(value, true) && !some(value, is('"')) && !isName {
		p.report(start, start+len(value), b.label)
	}
	return true
}
