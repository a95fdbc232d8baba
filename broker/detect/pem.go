package detect

import "bytes"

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
	if s.at(i-1) == '-' {
		return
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
	switch endsLine := isBreak(s.at(end)) || among(s.at(end), "\\\"'`") || s.has(end, " ---"); {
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

// encodedKey handles an armoured private key in base64, as kubeconfig files have.
func (s *Scanner) encodedKey(i int) {
	if s.consider(i); !s.startsWord(i) || !s.has(i, "LS0tLS1CRUdJTi") {
		return
	}
	head := s.slice(i, s.run(i, isBase64, 64))
	if len(head) == 64 && decodes(head, func(armour []byte) bool { return starts(armour, pemBegin) && !isPublicArmour(armour) }) {
		s.report(i, s.wrappedEnd(i), privateKeyLabel)
	}
}

// bareKey handles the body of a private key without its armour.
func (s *Scanner) bareKey(i int) {
	if s.consider(i); !s.startsWord(i) || isBase64(s.at(i-1)) && s.at(i-1) != '=' && !isLetter(s.at(i-1)) {
		return
	}
	if head := s.slice(i, s.run(i, isBase64, minKeyLine)); len(head) == minKeyLine && decodes(head, isPrivateDER) {
		s.report(i, s.wrappedEnd(i), privateKeyLabel)
	}
}

// isPrivateDER reports whether der starts like OpenSSH's format or like a
// SEQUENCE whose first member is a version, as PKCS #1, #8, #12 and SEC 1 keys do.
func isPrivateDER(der []byte) bool {
	if len(der) < 8 || der[0] != 0x30 {
		return starts(der, "openssh-key-v1")
	}
	member := der[2:]
	if der[1] == 0x81 || der[1] == 0x82 {
		member = member[der[1]&3:]
	}
	return bytes.HasPrefix(member, []byte{2, 1}) && member[2] <= 3
}

// wrappedEnd returns the end of the base64 at start, which goes on after a line of the usual width.
func (s *Scanner) wrappedEnd(start int) int {
	limit := start + MaxFinding - maxSlashes
	for i := start; ; {
		end := s.base64End(i, limit)
		if width := end - i; width != 64 && width != 70 && width != 76 || s.at(end-1) == '=' {
			return end
		}
		i = s.run(end, oneOf("\r\n "), 40)
		if s.has(end, `\n`) {
			i = end + len(`\n`)
		}
		next := s.slice(i, s.run(i, isBase64, minKeyLine))
		if i == end || i >= limit || len(next) < minKeyLine && (len(next)%4 != 0 || isWordy(next)) {
			return end
		}
	}
}

// puttyKey handles the lines after Private-Lines: N in a PuTTY key.
func (s *Scanner) puttyKey(i int) {
	if !endsFold(s.before(i, 6), "privat") || !s.has(i, "e-Lines: ") {
		return
	}
	start := s.run(s.run(i+len("e-Lines: "), isDigit, 4), oneOf("\r\n"), 2)
	s.consider(start)
	if end := s.wrappedEnd(start); end-start >= minKeyLine {
		s.report(start, end, privateKeyLabel)
	}
}

// jwkMember handles the private members of a JSON Web Key.
func (s *Scanner) jwkMember(i int) {
	name := s.run(i+1, isLower, 2)
	if !s.has(name, `":`) || !wordList(" d p q k dp dq qi ").has(s.slice(i+1, name)) {
		return
	}
	quote := s.pad(name + len(`":`))
	if s.at(quote) != '"' {
		return
	}
	s.consider(quote + 1)
	end := s.run(quote+1, isURLSafe, maxValue)
	context := s.before(i, maxContext)
	if value := s.slice(quote+1, end); s.at(end) == '"' && len(value) >= 22 && isMixed(value) && LooksRandom(value) &&
		(contains(context, `"kty"`) || contains(context, `"crv"`) || len(value) >= 86) {
		s.report(quote+1, end, privateKeyLabel)
	}
}
