package detect

import "bytes"

// maxNearby is how far along its line a name vouches for a string.
const maxNearby = 160

// nearby handles the strings that follow a name on its line in a syntax that no
// other rule knows: an argument, a list, a row of VALUES. One counts only if it
// stands out, and is not the value of another name.
func (s *Scanner) nearby(f field, i int) {
	s.consider(nowhere)
	i = s.closingQuote(i)
	f.guarded, f.quoted = true, true
	for limit := i + maxNearby; i < limit; {
		s.consider(nowhere)
		if i = s.run(i, isBetweenStrings, limit-i); isBreak(s.at(i)) && (s.at(i-1) == ':' || among(s.at(i-1), `"'+`) && len(s.outcome.found) > 0 && s.continues(f, i)) {
			s.nextLineValue(f, i)
		}
		start := s.closingQuote(i)
		if start == i {
			if s.at(i) != '\\' || s.at(i+1) == 'n' {
				return
			}
			i = s.run(i, is('\\'), maxSlashes)
			continue
		}
		before := s.runBack(i, isBlank, 8)
		if s.at(i-1) == 'b' {
			before--
		}
		opener := s.at(before - 1)
		if operator := s.before(before, 3); wordList(" || ?? ").any(operator, endsFold) || equalFold(operator, " or") {
			s.literal(f, i)
		}
		if !among(opener, "([{,=>+?") || opener == '=' && (isWordByte(s.at(before-2)) || isWordByte(s.at(before-3))) {
			i = start
			continue
		}
		if s.consider(start); s.has(start, `\"`) {
			start += len(`\"`) // source code in a string, as Gradle has
		}
		if s.consider(start); f.strength < password && s.skipsKnownWord(start) {
			s.consider(nowhere)
		}
		end := s.run(start, func(c byte) bool { return isLoginByte(c) && c != '\\' }, maxValue)
		if hasMask(s.slice(start, end)) {
			return
		}
		i = s.closingQuote(end)
		if value := s.slice(start, end); s.candidate.start == start && i > end && s.at(i) != ':' && isTelling(value, f.strength) {
			s.report(start, end, s.label(f))
			limit = max(limit, min(i+4, f.end+maxLag/2))
		}
		i = max(i, start+1)
	}
}

// continues reports whether the line that ends at i leaves an expression open.
func (s *Scanner) continues(f field, i int) bool {
	line := s.slice(f.end, i)
	return s.at(i-1) == '+' || bytes.Count(line, []byte("(")) > bytes.Count(line, []byte(")"))
}

func isBetweenStrings(c byte) bool { return !isBreak(c) && !isQuote(c) && c != '\\' && c != '<' }

// isTelling reports whether value is a secret by little more than its own look.
func isTelling(value []byte, st strength) bool {
	digits := bytes.TrimPrefix(value, []byte("0x"))
	chosen := st == password && looksChosen(value) && (some(value, isPasswordSymbol) || !some(value, is('.')) && some(value, isLower) && textureOf(value).wordy < 12)
	random := standsOut(value, st) && isChoppy(value) && !isObjectID(value) && (!hasDigest(value) || all(digits, isHex) && len(digits) != 40)
	return (chosen || random) && !isEmail(value) && !isInert(value)
}

func (a *anchors) addNearby() {
	a.addWords("getconnection _connect jwt.sign jwt.verify jwt.encode jwt.decode createhmac hmac.new fernet ethers.wallet", (*Scanner).call)
	a.addShape(exactly("AC", isHex, isHex, isHex), (*Scanner).twilioLogin)
	a.addShape(exactly("echo "), (*Scanner).piped)
	a.addShape(anyCase("use "), (*Scanner).usedAs)
	for _, word := range [...]string{"密码", "密碼", "パスワード", "비밀번호", "пароль", "Пароль", "contraseña", "Contraseña", "mot de passe", "Mot de passe"} {
		a.addText(word, (*Scanner).translated)
	}
}

// call handles a function that takes a password or a key by position.
func (s *Scanner) call(_, end int) {
	if s.at(end) == '(' {
		s.nearby(field{strength: password}, end)
	}
}

// twilioLogin handles the token that follows an account's SID without a name.
func (s *Scanner) twilioLogin(i int) {
	sid := s.run(i+len("AC"), isHex, 33)
	if sid-i != 34 || !s.startsWord(i) {
		return
	}
	start := s.run(sid, oneOf(`"', :`), 6)
	s.consider(start)
	if end := s.run(start, isAlnum, 33); end-start == 32 && all(s.slice(start, end), isHex) && !isFiller(s.slice(start, end)) {
		s.report(start, end, "TWILIO_AUTH_TOKEN")
	}
}

// translated handles a word for password that is not a name by the usual rules.
func (s *Scanner) translated(start, end int) {
	f := field{strength: password, start: start, end: end, guarded: true}
	if s.has(f.end, "：") || s.has(f.end, "是") {
		s.assigned(f, f.end, f.end+len("："))
	} else {
		s.assignment(f, f.end)
	}
}

// tellingWord reads the word or string at i, and reports whether it looks like a secret.
func (s *Scanner) tellingWord(i int) (q quotation, ok bool) {
	q.start = s.closingQuote(i)
	if s.consider(q.start); s.at(q.start) == '$' || isLower(s.at(q.start)) && s.at(q.start+len("root")) != ':' && s.skipsKnownWord(q.start) {
		return q, false
	}
	q.end = s.run(q.start, func(c byte) bool { return isLoginByte(c) && c != '\\' }, maxValue)
	q.after = s.closingQuote(q.end)
	if user, _, found := bytes.Cut(s.slice(q.start, q.end), []byte(":")); found && all(user, isLower) {
		q.start += len(user) + 1
	}
	return q, isTelling(s.slice(q.start, q.end), password)
}

// piped handles echo SECRET | docker login --password-stdin.
func (s *Scanner) piped(i int) {
	if i += len("echo "); s.has(i, "-n ") {
		i += len("-n ")
	}
	q, ok := s.tellingWord(i)
	if pipe := s.pad(q.after); ok && s.at(pipe) == '|' {
		s.reportIfNamed(q, pipe, " passw login token secret sudo ")
	}
}

// usedAs handles "use SECRET as the password".
func (s *Scanner) usedAs(i int) {
	if !s.startsWord(i) {
		return
	}
	if q, ok := s.tellingWord(i + len("use ")); ok && (s.has(q.after, " as ") || s.has(q.after, " for ") || s.has(q.after, " to ")) {
		s.reportIfNamed(q, q.after, " passw token secret key auth log ")
	}
}

func (s *Scanner) reportIfNamed(q quotation, i int, words wordList) {
	if words.any(s.slice(i, s.run(i, func(c byte) bool { return !isBreak(c) && c != '<' }, maxNearby)), containsFold) {
		s.report(q.start, q.end, "SECRET")
	}
}

// arguments reports each word of the rest of a command that looks like a secret.
func (s *Scanner) arguments(_, i int) {
	for n := 0; n < 6 && s.at(i) == ' '; n++ {
		q, ok := s.tellingWord(i + 1)
		if ok {
			if user := bytes.IndexByte(s.slice(q.start, q.end), '%'); s.has(i-2, "-U") {
				q.start += user + 1
			}
			s.report(q.start, q.end, "PASSWORD")
		}
		s.consider(nowhere)
		i = s.run(i+1, func(c byte) bool { return isGraphic(c) && c != '<' }, maxName) // a handle ends the search
	}
}
