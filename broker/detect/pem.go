package detect

const (
	pemBegin        = "-----BEGIN "
	privateKeyLabel = "PRIVATE_KEY"
	// minKeyLine is the length from which a run of base64 is a line of a key.
	minKeyLine = 24
)

func (a *anchors) addPrivateKeys() {
	a.addShape(exactly("----"), func(s *Scanner, i int) { s.privateKey(i, privateKeyLabel) })
	a.addShape(exactly("LS0t"), (*Scanner).encodedKey)
	a.addShape(exactly("b3Bl"), (*Scanner).bareKey)
	a.addShape(exactly("MI", oneOf("IG")), (*Scanner).bareKey)
	a.addShape(exactly("MHcC"), (*Scanner).bareKey)
	a.addShape(exactly("MC4C"), (*Scanner).bareKey)
	a.addShape(exactly("e-Li"), (*Scanner).puttyKey)
	a.addShape(shape{is('"'), oneOf("dpqk"), oneOf(`"pqi`), oneOf(`":`)}, (*Scanner).jwkMember)
	a.addShape(exactly("<RSAK"), (*Scanner).xmlKey)
}

func isPublicArmour(text []byte) bool {
	title := text[len(pemBegin):]
	title = title[:span(title, isTitleByte)]
	return !contains(title, "PRIVATE") && !contains(title, "SECRET") && !contains(title, "Static key")
}

func isTitleByte(c byte) bool { return isAlnum(c) || c == ' ' }

// privateKey handles the armoured key at i. The finding is all of it, so that its handle is a
// usable key. If its lines have numbers or other prefixes, which are no part of it, each is a finding.
func (s *Scanner) privateKey(i int, label string) {
	if s.runBack(i, is('-'), 2) == i-2 {
		return // one more dash is a diff's mark
	}
	s.consider(i)
	if !s.has(i, pemBegin) && !s.has(i, "---- BEGIN ") {
		return
	}
	if isPublicArmour(s.slice(i, s.run(i+len(pemBegin), isTitleByte, 48))) {
		return
	}
	body := s.armoured(i)
	if !body.prefixed {
		s.report(i, body.end, label)
		return
	}
	for _, line := range body.runs {
		s.report(line[0], line[1], label)
	}
}

// armoured reads the block at start. It ends with its END line, or else with its
// last line of base64. If it has none of those, it ends where it starts.
func (s *Scanner) armoured(start int) keyBody {
	body := keyBody{end: start, margin: s.lineBefore(start, maxIndent)}
	i := s.run(start+len(pemBegin), isTitleByte, 48)
	if !s.has(i, "----") {
		return body
	}
	limit := start + MaxFinding - 2*maxIndent
	for i = s.run(i, is('-'), 5); i < limit && i-body.end < maxContext; {
		if s.has(i, "-----END ") || s.has(i, "---- END ") {
			if body.closed = body.end > start; body.closed {
				body.end = s.run(s.run(i+len("-----END "), isTitleByte, 48), is('-'), 5)
			}
			break
		}
		next := s.keyPart(&body, i, limit)
		if next == i {
			break
		}
		i = next
	}
	return body
}

// keyBody is the progress through the lines of a key.
type keyBody struct {
	margin []byte // what comes before the armour on its line
	end    int    // of the last base64 that is surely the key's
	lines  int    // the line breaks since then
	full   bool   // that base64 was a full line, so a shorter one may follow

	runs             [][2]int // the lines of base64
	prefixed, closed bool
}

// keyPart returns the end of the part of a key at i, or i if the text there is something else.
func (s *Scanner) keyPart(body *keyBody, i, limit int) int {
	switch c := s.at(i); {
	case c == '\n':
		if body.lines++; body.lines > 3 {
			return i
		}
		next := s.afterMargin(i+1, body.margin)
		body.prefixed = body.prefixed || some(s.slice(i, next), func(c byte) bool { return isGraphic(c) && !isQuote(c) })
		return next
	case s.colour(i) > i:
		return s.colour(i)
	case s.has(i, "&#") && s.at(s.run(i+2, oneOf("013xAaDd"), 3)) == ';':
		return s.run(i+2, isAlnum, 3) + 1 // a line break in XML
	case c == '\\' && !s.has(i, `\/`):
		return s.run(s.run(i, is('\\'), maxSlashes), oneOf("nrt"), 1)
	case c == '"' && starts(body.margin, `{"`) && s.has(i, `","`) && isLower(s.at(i+3)) && s.at(s.run(i+3, isWordByte, 16)) == '"':
		return s.run(i, not(isBreak), maxIndent) // the other fields of a log's record
	case among(c, "\r \t\"'`,.") || among(c, "+br") && !isBase64(s.at(i+1)):
		return i + 1
	}
	if name := s.run(i, isURLSafe, 12); s.at(name) == ':' && wordList(" proc-type dek-info version comment charset ").has(s.slice(i, name)) {
		body.lines = 0
		return s.run(i, func(c byte) bool { return !isBreak(c) && c != '\\' && c != '"' }, maxName)
	}
	end := s.base64End(i, limit)
	run := s.slice(i, end)
	switch endsLine := isBreak(s.at(end)) || among(s.at(end), "\\\"'`&") || s.has(end, " ---"); {
	case len(run) >= minKeyLine && !isWordy(run), body.full && endsLine && !isWordy(run) && !all(run, isDigit):
		body.end, body.lines, body.full = end, 0, len(run) >= minKeyLine
	case body.full && endsLine, len(run) == 5 && run[0] == '=':
		body.full = false // the last line if the armour's end follows, or OpenPGP's checksum
	default:
		return i
	}
	body.runs = append(body.runs, [2]int{i, end})
	return end
}

// afterMargin skips as much of the line at i as is like margin: a line's number, a file's name, a log's time.
func (s *Scanner) afterMargin(i int, margin []byte) int {
	alike := func(a, b byte) bool {
		return a == b || isDigit(a) && isDigit(b) || a == ' ' && isDigit(b) || a == ':' && b == '-'
	}
	k, n := i, 0
	for ; n < len(margin); k++ {
		if alike(margin[n], s.at(k)) {
			n++
		} else if !isDigit(s.at(k)) || n == 0 || !isDigit(margin[n-1]) || k-i > maxIndent {
			break
		}
	}
	if n < len(margin) {
		// Letters that agree by chance are the key's own.
		return s.runBack(k, isAlnum, k-i)
	}
	return k
}

// base64End returns the end of the base64 at i, in which JSON may have escaped slashes and plus signs.
func (s *Scanner) base64End(i, limit int) int {
	for i < limit {
		i = s.colouredRun(i, isBase64, limit-i)
		if s.has(i, `\/`) {
			i += len(`\/`)
		} else if s.hasFold(i, `\u002b`) || s.hasFold(i, `\u003d`) {
			i += len(`\u002b`)
		} else {
			break
		}
	}
	return i
}
