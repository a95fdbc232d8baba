package detect

import "bytes"

// maxWords is how many words can come between a name and the secret that a sentence gives for it.
const maxWords = 9

// spaced handles a name that only blanks join to what follows: a flag, a directive or a sentence.
func (s *Scanner) spaced(f field, i int) {
	s.consider(nowhere)
	if s.has(i, "'s ") {
		i += len("'s")
	} else if after := s.closingQuote(i); after > i {
		f.quoted, i = true, after
	}
	i = s.run(i, is('*'), 2)
	value := s.pad(i)
	if isBreak(s.at(value)) && s.at(f.start) == '-' {
		s.nextLineValue(f, value)
	}
	if value == i || isBreak(s.at(value)) {
		return
	}
	switch name := s.slice(f.start, f.end); {
	case equalFold(name, "pass") && !s.has(value, "is "):
		f.strength = faint // the verb
	case equalFold(name, "key") && wordList(" rsa dsa ecdsa eddsa ").any(s.before(f.start-1, 5), endsFold):
		return // named by its fingerprint
	}
	if !s.directive(f, value) && (f.strength >= likely || s.has(value, "is ")) {
		s.sentence(f, value, false)
	} else if f.strength == faint && equalFold(s.slice(f.start, f.end), "key") {
		s.strayKey(f, value)
	}
}

// strayKey handles the word after a bare "key", which says little.
func (s *Scanner) strayKey(f field, i int) {
	if s.consider(i); s.skipsKnownWord(i) {
		return
	}
	end := s.run(i, isAnyBase64, maxValue)
	if value := s.slice(i, end); len(value) >= 24 && isMixed(value) && isTelling(value, token) {
		s.report(i, end, s.label(f))
	}
}

// directive handles --password VALUE, ENV API_KEY VALUE, requirepass VALUE and netrc's password VALUE.
func (s *Scanner) directive(f field, i int) bool {
	name := s.slice(f.start, f.end)
	flag := name[0] == '-'
	if f.strength < likely && !flag || f.quoted && !f.shouts || s.opener(f.start) == '$' {
		return false
	}
	netrc := equalFold(name, "password") && s.followsLogin(f.start)
	if english := pieceLen(name) == len(name) && (len(name) < 4 || inDictionary(name)); english && !netrc && (!f.shouts || !isQuote(s.at(i))) {
		return false
	}
	if s.has(i, "= ") || s.at(i) == '-' && (flag || isLower(s.at(i+1)) || s.at(i+1) == '-') && !netrc {
		return true
	}
	if s.closingQuote(i) > i {
		f.guarded = !flag && !f.shouts && !netrc && f.strength < password
		return s.literal(f, i)
	}
	if s.at(i) == '(' || s.at(i) == '[' || !flag && !netrc && s.skipsKnownWord(i) && !s.opensDirective(f) {
		return flag
	}
	s.consider(i)
	if word := s.run(i, isLetter, 24); word > i && !netrc && (s.at(word) == ':' || s.has(word, "..")) {
		return flag
	}
	stop := s.bareEnd(f, i)
	end := s.trimmed(f, i, stop)
	value := s.slice(i, end)
	last := isBreak(s.at(stop)) || s.at(stop) == '"' || s.at(stop) == '\\' || s.has(stop, " -") || s.has(stop, " \\")
	switch {
	case netrc, flag && last && some(value, isLower), last && s.opensDirective(f) && !some(name, is('.')) && (f.shouts || !some(name, isUpper)):
		f.tight, f.shouts = true, netrc || f.shouts
	case flag || last:
		f.guarded = true
	case !standsOut(value, f.strength):
		return false
	}
	s.judge(f, i, end, false)
	return flag || len(s.outcome.found) > 0
}

// opensDirective reports whether the field is the first word of a line in a configuration file.
func (s *Scanner) opensDirective(f field) bool {
	s.place(&f)
	return f.opensLine && f.strength == password && !some(s.lineBefore(f.start, maxIndent), oneOf("/#*"))
}

// followsLogin reports whether the two words before i are netrc's login NAME or machine HOST.
func (s *Scanner) followsLogin(i int) bool {
	var last [2][]byte
	for word := range bytes.FieldsSeq(s.before(i, 200)) {
		if !all(word, isDigit) && !all(word, oneOf("+->")) {
			last[0], last[1] = last[1], word
		}
	}
	return (endsFold(last[0], "login") || endsFold(last[0], "machine")) && !stopWords.has(last[1]) && containsFold(s.before(i, 300), "machine ") ||
		equalFold(last[0], "login") && containsFold(s.before(i, 300), "default")
}

// links are the words after which a sentence gives the secret.
const links wordList = ` is was to be now as remains reads = - -> => → | │ : are / 0 7 est es ist `

// sentence looks for a secret in the words that follow a name: "the password for bob is …".
// The further from the name and the weaker the link, the more a word has to stand out.
func (s *Scanner) sentence(f field, i int, linked bool) {
	f.opensLine, f.raw, f.tight, f.quoted = false, false, false, false
	for n := 0; n < maxWords; n++ {
		s.consider(nowhere)
		if i = s.pad(i); linked && isBreak(s.at(i)) && s.at(i-1) == ':' {
			s.nextLineValue(f, i)
		}
		if isBreak(s.at(i)) || s.maskAt(i) > 0 {
			return
		}
		end, done := s.sentenceWord(f, i, n, linked)
		word := s.slice(i, end)
		if s.consider(nowhere); done || end == i || isGraphic(s.at(end)) && s.colour(end) == end || among(s.at(end-1), ".;{") || some(word, is('=')) && len(word) > 2 {
			return
		}
		if bare := bytes.TrimRight(word, ":,"); roleOf(bare)&aspect != 0 && !wordList(" in on at user username env ").has(bare) && n == 0 ||
			wordList(" id commit request trace fingerprint sha hash digest sha256 uuid ").has(bare) {
			return
		}
		i, linked = end, links.has(word) || s.at(end-1) == ':'
	}
}

// sentenceWord judges the nth word after a name, and returns its end and whether it was the secret.
func (s *Scanner) sentenceWord(f field, i, n int, linked bool) (end int, done bool) {
	if s.closingQuote(i) > i {
		named := isQuote(s.at(f.end))
		q, ok := s.quotedAt(f, i)
		if !ok || hasMask(s.slice(q.start, q.end)) {
			return i, true
		}
		value := s.slice(q.start, q.end)
		said := f.strength == password && (linked && n < 6 || n == 0 && !named) && !s.has(q.after, ": ")
		if f.guarded = !said; said || standsOut(value, f.strength) && (linked || n == 0 || !hasDigest(value)) {
			s.judge(f, q.start, q.end, true)
		}
		return s.run(q.after, oneOf(":,"), 1), len(s.outcome.found) > 0
	}
	start := s.run(i, oneOf("*(["), 2)
	if s.consider(start); n > 0 && (!linked || f.strength < password) && s.skipsKnownWord(start) {
		s.consider(nowhere)
		return s.proseWordEnd(start), false
	}
	end = s.proseWordEnd(start)
	stop := s.trimmed(f, start, end)
	if start > i && s.at(i) == '*' {
		stop = start + len(bytes.TrimRight(s.slice(start, stop), "*"))
	}
	if stop > start && s.states(f, start, stop, linked, n) {
		label := s.label(f)
		if format, ok := Identify(s.slice(start, stop)); ok {
			label = format.Label
		}
		s.report(start, stop, label)
		return end, true
	}
	return end, false
}

// states reports whether the word at [start, end) is the secret of a sentence.
func (s *Scanner) states(f field, start, end int, linked bool, n int) bool {
	value := s.slice(start, end)
	if name, _, assigns := bytes.Cut(bytes.TrimRight(value, "="), []byte("=")); len(value) < 4 || assigns && all(name, isDotted) && textureOf(name).wordy > 2 {
		return false
	}
	var secret bool
	switch {
	case !linked && n > 0:
		secret = n < 5 && len(value) >= 20 && isMixed(value) && isTelling(value, token) ||
			n < 3 && f.strength == password && some(value, isPasswordSymbol) && isMixed(value) && isTelling(value, password)
	case !linked:
		secret = standsOut(value, f.strength) && (!hasDigest(value) || all(value, isHex)) && !isObjectID(value) ||
			f.strength == password && len(value) >= 7 && all(value, isAlnum) && isLetter(value[0]) && isDigit(value[len(value)-1]) && !namesItself(value)
	case isScrambled(value):
		return true
	case standsOut(value, f.strength):
		secret = (n < 3 || !isUUID(value)) && !isObjectID(value)
	case f.strength != password:
		secret = f.strength >= likely && looksChosen(value) && some(value, isPasswordSymbol)
	case all(value, isLetter):
		said := endsFold(s.before(start, 4), " is ") || endsFold(s.before(start, 4), "is: ")
		secret = LooksRandom(value) && (said || isChoppy(value)) || (said && s.endsClause(end) && (commonPasswords.has(value) && !equalFold(value, "secret") || isUnusualWord(value)))
	case all(value, isDigit):
		secret = (len(value) >= 6 || endsFold(s.slice(f.start, f.end), "pin")) && s.endsClause(end)
	default:
		secret = len(value) >= 6 && some(value, isLetter) && (some(value, isDigit) && !isDigit(value[0]) && !some(value, oneOf("-./")) ||
			some(value[:len(value)-1], isPasswordSymbol) && !some(value, is('.')) || LooksRandom(value) && !isTimestamp(value) ||
			bytes.Count(value, []byte("-")) >= 3)
	}
	return secret && !isEmail(value) && !isInert(value) && !isExpression(value)
}

func (s *Scanner) endsClause(i int) bool { return s.at(i) != ' ' || !isGraphic(s.at(i+1)) }

// isUnusualWord reports whether word is neither in the dictionary nor formed like an adjective.
func isUnusualWord(word []byte) bool {
	return len(word) >= 6 && !inDictionary(word) && !wordList(" ed ing ble ive ly less al ent ant ory ary ous ful ic ure ").any(word, endsFold) &&
		!namesItself(word)
}

// proseWordEnd returns the end of the word at i. After letters, the punctuation
// that ends a prompt ends the word, so that the prompt need not wait for more.
func (s *Scanner) proseWordEnd(i int) int {
	letters := s.run(i, isLetter, 32)
	if c := s.at(letters); letters > i && (c == ':' || c == '?' || c == ')' || c == '.' && s.at(letters+1) == '.') && letters > i+1 &&
		(inDictionary(s.slice(i, letters)) || all(s.slice(i+1, letters), isLower) && letters > i+2) {
		if c == ')' {
			return s.run(letters+1, is(':'), 1)
		}
		return letters + 1
	}
	return s.bareEnd(field{}, i)
}

// skipsKnownWord reports whether the text at i starts like a word of the dictionary.
func (s *Scanner) skipsKnownWord(i int) bool {
	return startsKnownWord(s.slice(i, s.run(i, isLetter, wordEvidence)))
}
