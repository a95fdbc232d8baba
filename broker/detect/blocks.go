package detect

import (
	"bytes"
	"encoding/base64"
	"unicode/utf8"
)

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
	noBlock     blockKind = iota
	scalarBlock           // password: |
	dataBlock             // a Kubernetes Secret's data
	tableBlock            // the rows under a header
)

func (b block) active() bool { return b.kind != noBlock }

func (s *Scanner) beginBlock(b block) { s.outcome.block, s.outcome.setBlock = b, true }

func (a *anchors) addBlocks() {
	a.addShape(exactly("ata:"), (*Scanner).secretData)
	a.addShape(exactly("ata", oneOf(`"\`)), (*Scanner).secretData)
}

// line runs the rules that apply to the whole line at i.
func (s *Scanner) line(i int) {
	goesOn := true
	switch s.block.kind {
	case scalarBlock:
		goesOn = s.scalarLine(i)
	case dataBlock:
		goesOn = s.dataLine(i)
	case tableBlock:
		goesOn = s.row(i)
	case noBlock:
	}
	if !goesOn {
		s.beginBlock(block{})
	}
	s.consider(nowhere)
	s.strictLine(i)
}

// indented returns the start of the text on the line at i, if that is further in than the block's first line.
// Going by column makes line numbers and diff marks count as indentation.
func (s *Scanner) indented(i int) (int, bool) {
	at := s.run(i, not(isBreak), s.block.column)
	if at < i+s.block.column || !isBlank(s.at(at)) {
		return 0, false
	}
	return s.pad(at), true
}

func (s *Scanner) scalarLine(i int) bool {
	start, ok := s.indented(i)
	if !ok {
		return false
	}
	s.consider(start)
	end := s.run(start, not(isBreak), MaxFinding)
	value := bytes.TrimRight(s.slice(start, end), " ")
	if starts(value, "-----") {
		return !starts(value, pemBegin) || !isPublicArmour(value)
	}
	if contains(value, ": ") || contains(value, " = ") || bytes.HasSuffix(value, []byte(":")) {
		return false
	}
	if (field{strength: s.block.strength, opensLine: true}).admits(value, true) {
		s.report(start, start+len(value), s.block.label)
	}
	return true
}

// secretData handles the data or stringData map of a Kubernetes Secret. kubectl
// prints the kind after the data, so without one a value counts if it is text in base64.
func (s *Scanner) secretData(i int) {
	start := s.runBack(i, isLetter, len("stringData"))
	name := s.slice(start, i)
	if !equalFold(name, "d") && !equalFold(name, "stringd") || !isLower(name[0]) || !s.has(i, "ata") {
		return
	}
	colon := s.closingQuote(i + len("ata"))
	value := s.pad(colon + 1)
	if s.at(colon) != ':' || !isBreak(s.at(value)) && s.at(value) != '{' {
		return
	}
	b := block{kind: dataBlock, column: len(s.lineBefore(start, maxIndent)), strength: faint}
	context := s.before(start, maxContext-maxName)
	if k := bytes.LastIndex(context, []byte("kind")); len(name) > 1 || k >= 0 && starts(bytes.TrimLeft(context[k+len("kind"):], `\"': `), "Secret") {
		b.strength = password
	} else if !contains(context, "apiVersion") {
		return
	}
	if s.at(value) != '{' {
		s.beginBlock(b)
		return
	}
	for i, ok := value, true; ok && i < value+MaxFinding; ok = ok && s.at(i) == ',' {
		s.consider(nowhere)
		i, ok = s.dataEntry(s.run(i+1, oneOf(" \t\r\n"), maxIndent), b.strength)
	}
}

func (s *Scanner) dataLine(i int) bool {
	start, ok := s.indented(i)
	if ok {
		s.dataEntry(start, s.block.strength)
	}
	return ok
}

// dataEntry judges the name: value at i, and returns its end.
func (s *Scanner) dataEntry(i int, st strength) (int, bool) {
	f := field{strength: password, start: s.closingQuote(i), quoted: true, raw: true}
	f.end = s.run(f.start, isDotted, maxName)
	colon := s.closingQuote(f.end)
	if f.end == f.start || s.at(colon) != ':' {
		return i, false
	}
	q := quotation{start: s.pad(colon + 1)}
	if s.closingQuote(q.start) > q.start {
		var ok bool
		if q, ok = s.quotedAt(f, q.start); !ok {
			return i, false
		}
	} else if colon > f.end {
		return i, false
	} else {
		s.consider(q.start)
		q.end = s.run(q.start, isGraphic, MaxFinding)
		q.after = q.end
	}
	value := s.slice(q.start, q.end)
	if isEncodedText(value) && !isPublic(value) || st == password && len(value) >= 4 && !isInert(value) && (!isWordy(value) || SecretField(s.slice(f.start, f.end))) {
		s.report(q.start, q.end, s.label(f))
	}
	return q.after, true
}

// decodeStart decodes the first bytes of a value in either base64 alphabet into buffer.
func decodeStart(buffer *[96]byte, value []byte) []byte {
	value = bytes.TrimRight(value[:min(len(value), base64.RawStdEncoding.EncodedLen(len(buffer)))], "=")
	encoding := base64.RawStdEncoding
	if some(value, oneOf("-_")) {
		encoding = base64.RawURLEncoding
	}
	n, err := encoding.Decode(buffer[:], value)
	if err != nil {
		return nil
	}
	return buffer[:n]
}

// decodes reports whether value is base64 whose first bytes pass test.
func decodes(value []byte, test func(decoded []byte) bool) bool {
	var buffer [96]byte
	defer clear(buffer[:])
	return test(decodeStart(&buffer, value))
}

func isEncodedText(value []byte) bool {
	return len(value) >= 8 && len(value)%4 == 0 && decodes(value, isText)
}

func isText(b []byte) bool {
	return len(b) > 0 && utf8.Valid(b) && all(b, func(c byte) bool { return c >= ' ' || among(c, "\t\r\n") })
}

// column handles a name in the header of a table, whether CSV or drawn with bars.
func (s *Scanner) column(f field, i int) {
	if f.strength < token {
		return
	}
	s.consider(nowhere)
	line := s.lineBefore(f.start, maxIndent)
	separator := s.at(s.run(s.closingQuote(i), is(' '), 80))
	if isBreak(separator) {
		separator = s.at(s.runBack(f.start, func(c byte) bool { return isAlnum(c) || c == ' ' || c == '"' }, 40) - 1)
	}
	inHeader := func(c byte) bool { return isURLSafe(c) || c == separator || c == ' ' || c == '"' || c >= 0x80 }
	if separator != ',' && separator != '|' || len(line) == maxIndent || !all(line, inHeader) {
		return
	}
	end := s.run(f.start, inHeader, maxPairGap)
	header := s.slice(f.start-len(line), end)
	if !isBreak(s.at(end)) || separator == ',' && (contains(header, ", ") || among(header[0], " ,") || header[len(header)-1] == ',') || some(header, isDigit) {
		return
	}
	sep := []byte{separator}
	s.beginBlock(block{tableBlock, bytes.Count(line, sep), bytes.Count(header, sep), separator, f.strength, s.label(f)})
}

// row judges the cell of the block's column on the line at i, and reports whether the line belongs to the table.
func (s *Scanner) row(i int) bool {
	b := s.block
	inCell := func(c byte) bool { return c != b.separator && !isBreak(c) }
	// An unfinished line that looks like a rule may yet be a row, whose cell has to be held.
	if rule := s.run(i, oneOf("-+|:= "), maxContext); rule > i+2 && isBreak(s.at(rule)) && !s.starved {
		return true
	}
	var start, end int
	for n, limit := 0, i+maxValue; ; n++ {
		if n == b.column && b.columns > 0 {
			s.consider(i)
			if n == 0 && s.skipsKnownWord(i) {
				return true
			}
		}
		stop := s.run(i, inCell, limit-i)
		if n == b.column {
			start, end = i, stop
		}
		if i = stop + 1; s.at(stop) != b.separator || i >= limit {
			if n != b.columns {
				return false
			}
			break
		}
	}
	start += span(s.slice(start, end), oneOf(" \"`"))
	value := bytes.TrimRight(s.slice(start, end), " \"`")
	if (field{strength: b.strength, guarded: true}).admits(value, true) && !some(value, is('"')) {
		s.report(start, start+len(value), b.label)
	}
	return true
}
