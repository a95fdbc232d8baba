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

// privateKey handles the armoured key at i. The finding is all of it, so that its handle is a usable key.
func (s *Scanner) privateKey(i int, label string) {
	if s.at(i-1) == '-' {
		return
	}
	s.consider(i)
	if !s.has(i, pemBegin) && !s.has(i, "---- BEGIN ") {
		return
	}
	if isPublicArmour(s.b[i:s.run(i+len(pemBegin), isTitleByte, 48)]) {
		return
	}
	if end, _ := s.armourEnd(i); end > i {
		s.report(i, end, label)
	}
}

// armourEnd returns the end of the armoured block at start, and whether it has its END line. If it has not, it
// ends with its last line of base64, and if it has none of those either the result is start.
func (s *Scanner) armourEnd(start int) (end int, closed bool) {
	i := s.run(start+len(pemBegin), isTitleByte, 48)
	if !s.has(i, "----") {
		return start, false
	}
	// Each line may carry as much besides base64 as the first did: a number, a log's prefix, quotes.
	margin := len(s.lineBefore(start, maxIndent))
	body := keyBody{end: start, margin: margin, gap: -margin}
	for i = s.run(i, is('-'), 5); i < start+MaxFinding-2*maxIndent; {
		if s.has(i, "-----END ") || s.has(i, "---- END ") {
			if body.end == start {
				return start, false
			}
			return s.run(s.run(i+len("-----END "), isTitleByte, 48), is('-'), 5), true
		}
		var goesOn bool
		if i, goesOn = s.keyPart(&body, i, start+MaxFinding-2*maxIndent); !goesOn {
			break
		}
	}
	return body.end, false
}

// keyBody is the progress through the lines of a key.
type keyBody struct {
	end    int // of the last base64 that is surely the key's
	margin int
	gap    int  // the bytes of other text since then
	lines  int  // the line breaks since then
	whole  bool // that base64 was a full line, so a shorter one may follow
}

// keyPart reads the next part of a key at i, and returns its end and whether the key may go on.
func (s *Scanner) keyPart(body *keyBody, i, limit int) (int, bool) {
	c := s.at(i)
	switch {
	case c == 0:
		return i, false
	case c == '\\':
		after := s.run(i, is('\\'), maxSlashes)
		if among(s.at(after), "nrt") {
			after++
		}
		return after, true
	case s.colour(i) > i:
		return s.colour(i), true
	case c == '\n':
		body.lines++
		return i + 1, body.lines <= 3 && (body.margin > 0 || body.gap <= 0 || body.lines == 1)
	case c == '\r', isBlank(c), isQuote(c), c == ',':
		return i + 1, i-body.end < 2*maxContext
	case !isBase64(c):
		body.gap++
		return i + 1, body.gap <= 2*body.margin+1 && (body.margin > 0 || c == '-')
	}
	if wordList(" proc-type: dek-info: version: comment: charset: ").any(s.b[i:s.run(i, func(c byte) bool { return isURLSafe(c) || c == ':' }, 12)], startsFold) {
		body.lines = 0
		return s.run(i, func(c byte) bool { return !isBreak(c) && c != '\\' }, 100), true
	}
	end := s.base64End(i, limit)
	run := s.b[i:end]
	endsLine := isBreak(s.at(end)) || s.at(end) == '\\' || isQuote(s.at(end))
	if len(run) >= minKeyLine && !isWordy(run) || body.whole && endsLine && len(run)%4 == 0 && !isWordy(run) && !all(run, isDigit) {
		*body = keyBody{end: end, margin: body.margin, whole: len(run) >= minKeyLine}
		return end, true
	}
	if body.margin == 0 && (len(run)%4 == 0 && body.end > 0 || run[0] == '=') && endsLine && body.gap == 0 && body.whole {
		body.whole = false
		return end, true
	}
	if run[0] != '=' {
		body.gap += len(run)
	}
	return end, body.gap <= 2*body.margin || body.whole && len(run) < minKeyLine && body.gap == len(run) && s.has(end, " ---")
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
	head := s.b[i:s.run(i, isBase64, 64)]
	if len(head) == 64 && decodes(head, func(armour []byte) bool { return starts(armour, pemBegin) && !isPublicArmour(armour) }) {
		s.report(i, s.wrappedEnd(i), privateKeyLabel)
	}
}

// bareKey handles the body of a private key without its armour.
func (s *Scanner) bareKey(i int) {
	if s.consider(i); !s.startsWord(i) || isBase64(s.at(i-1)) && s.at(i-1) != '=' && !isLetter(s.at(i-1)) {
		return
	}
	if head := s.b[i:s.run(i, isBase64, minKeyLine)]; len(head) == minKeyLine && decodes(head, isPrivateDER) {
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
		next := s.b[i:s.run(i, isBase64, minKeyLine)]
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
	if !s.has(name, `":`) || !wordList(" d p q k dp dq qi ").has(s.b[i+1:name]) {
		return
	}
	quote := s.pad(name + len(`":`))
	if s.at(quote) != '"' {
		return
	}
	s.consider(quote + 1)
	end := s.run(quote+1, isURLSafe, maxValue)
	context := s.before(i, maxContext)
	if value := s.b[quote+1 : end]; s.at(end) == '"' && len(value) >= 22 && isMixed(value) && LooksRandom(value) &&
		(contains(context, `"kty"`) || contains(context, `"crv"`) || len(value) >= 86) {
		s.report(quote+1, end, privateKeyLabel)
	}
}
