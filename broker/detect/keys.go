package detect

import "bytes"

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

// xmlKey handles the private members of an RSA key as .NET writes it.
func (s *Scanner) xmlKey(i int) {
	if !s.has(i, "<RSAKeyValue>") {
		return
	}
	i += len("<RSAKeyValue>")
	for range 8 {
		s.consider(nowhere)
		tag := s.run(i, oneOf(" \t\r\n"), 80) + 1
		name := s.slice(tag, s.run(tag, isLetter, 16))
		start := tag + len(name) + 1
		if s.at(tag-1) != '<' || s.at(start-1) != '>' {
			return
		}
		s.consider(start)
		end := s.run(start, isBase64, maxValue)
		if !s.has(end, "</") {
			return
		}
		if wordList(" d p q dp dq inverseq ").has(name) && end-start >= minKeyLine {
			s.report(start, end, privateKeyLabel)
		}
		i = end + len("</>") + len(name)
	}
}
