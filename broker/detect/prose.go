package detect

import "bytes"

// maxWords is how many words can come between a name and the secret that a sentence gives for it.
const maxWords = 9

// findAfterBlank handles a name that only blanks join to what follows: a flag, a directive or a sentence.
func findAfterBlank(p *probe, f field, i int) {
	p.consider(nowhere)
	if p.has(i, "'s ") {
		i += len("'s")
	} else if after := p.closingQuote(i); after > i {
		f.quotedName, i = true, after
	}
	i = p.run(i, is('*'), 2)
	value := p.pad(i)
	if isBreak(p.at(value)) && p.at(f.start) == '-' {
		findOnNextLine(p, f, value)
	}
	if value == i || isBreak(p.at(value)) {
		return
	}
	switch name := p.slice(f.start, f.end); {
	case bytes.Equal(name, []byte("PASS")) && contains(p.before(f.start, maxIndent), "USER "): // FTP and POP
		findShellWord(p, field{ambiguous: true}, value, "PASSWORD")
		return
	case equalFold(name, "pass") && !p.has(value, "is "):
		f.strength = faint // the verb
	case equalFold(name, "key") && wordList(" rsa dsa ecdsa eddsa ").any(p.before(f.start-1, 5), endsFold):
		return // named by its fingerprint
	}
	if !findDirective(p, f, value) && (f.strength >= likely || p.has(value, "is ")) {
		findInSentence(p, f, value, false)
	} else if f.strength == faint && equalFold(p.slice(f.start, f.end), "key") {
		findAfterBareKey(p, f, value)
	}
}

// findAfterBareKey handles the word after a bare "key", which says little.
func findAfterBareKey(p *probe, f field, i int) {
	p.consider(i)
	if p.knownWordAt(i) {
		return
	}
	end := p.run(i, isAnyBase64, maxValue)
	if value := p.slice(i, end); len(value) >= 24 && isMixed(value) && isUnmistakable(value, token) {
		p.report(i, end, p.label(f))
	}
}

// findDirective handles --password VALUE, ENV API_KEY VALUE, requirepass VALUE and netrc's password VALUE.
func findDirective(p *probe, f field, i int) bool {
	name := p.slice(f.start, f.end)
	flag := name[0] == '-'
	if f.strength < likely && !flag || f.quotedName && !f.upperCase || p.at(f.start-1) == '$' {
		return false
	}
	netrc := equalFold(name, "password") && followsLogin(p, f.start)
	isEnglish := pieceLen(name) == len(name) && (len(name) < 4 || inDictionary(name))
	if isEnglish && !netrc && (!f.upperCase || !isQuote(p.at(i))) {
		return false
	}
	if p.has(i, "= ") || p.at(i) == '-' && (flag || isLower(p.at(i+1)) || p.at(i+1) == '-') && !netrc {
		return true
	}
	if p.closingQuote(i) > i {
		f.ambiguous = !flag && !f.upperCase && !netrc && f.strength < password
		return findLiteral(p, f, i)
	}
	if p.at(i) == '(' || p.at(i) == '[' || !flag && !netrc && p.knownWordAt(i) && !opensDirective(p, f) {
		return flag
	}
	p.consider(i)
	if word := p.run(i, isLetter, 24); word > i && !netrc && (p.at(word) == ':' || p.has(word, "..")) {
		return flag
	}
	stop := unquotedEnd(p, f, i)
	end := withoutPunctuation(p, f, i, stop)
	value := p.slice(i, end)
	last := isBreak(p.at(stop)) || among(p.at(stop), `"\`) || p.has(stop, " -") || p.has(stop, " \\")
	isKeyword := !some(name, is('.')) && (f.upperCase || !some(name, isUpper))
	setsVariable := f.upperCase && wordList(" setenv -gx -ux ").any(p.before(f.start-1, len("setenv")), endsFold) // csh and fish
	switch {
	case netrc, flag && last && some(value, isLower), last && setsVariable, last && isKeyword && opensDirective(p, f):
		f.unspaced, f.upperCase = true, netrc || f.upperCase
	case flag || last:
		f.ambiguous = true
	case !looksSecret(value, f.strength):
		return false
	}
	judge(p, f, i, end, false)
	return flag || p.hasFound()
}

// opensDirective reports whether the field is the first word of a line in a configuration file.
func opensDirective(p *probe, f field) bool {
	return f.strength == password && located(p, f).opensLine && !some(p.lineBefore(f.start, maxIndent), oneOf("/#*"))
}

// followsLogin reports whether the two words before i are netrc's login NAME or machine HOST.
func followsLogin(p *probe, i int) bool {
	var last [2][]byte
	for word := range bytes.FieldsSeq(p.before(i, 200)) {
		if !all(word, isDigit) && !all(word, oneOf("+->")) {
			last[0], last[1] = last[1], word
		}
	}
	context := p.before(i, 300)
	follows := (endsFold(last[0], "login") || endsFold(last[0], "machine")) && !isStopWord(last[1])
	return follows && containsFold(context, "machine ") || equalFold(last[0], "login") && containsFold(context, "default")
}

// links are the words after which a sentence gives the secret.
const links wordList = ` is was to be now as remains reads = - -> => → | │ : are / 0 7 – — … › est es ist lautet
 reg_sz `

// findInSentence looks for a secret in the words that follow a name: "the password for bob is …".
// The further from the name and the weaker the link, the more a word has to stand out.
func findInSentence(p *probe, f field, i int, linked bool) {
	f.opensLine, f.plainLine, f.unspaced, f.quotedName = false, false, false, false
	for n := 0; n < maxWords; n++ {
		p.consider(nowhere)
		i = p.pad(i)
		if linked && isBreak(p.at(i)) && p.at(i-1) == ':' {
			findOnNextLine(p, f, i)
		}
		if isBreak(p.at(i)) || p.maskAt(i) > 0 {
			return
		}
		end, done := sentenceWord(p, f, i, n, linked)
		word := p.slice(i, end)
		p.consider(nowhere)
		if done || end == i || isGraphic(p.at(end)) && p.colour(end) == end || endsSearch(word, n) {
			return
		}
		isToRecipient := equalFold(word, "to") && wordList(" sent mailed granted belongs ").any(p.before(i-1, 8), endsFold)
		i, linked = end, !isToRecipient && links.has(word) || p.at(end-1) == ':' || starts(word, "....")
	}
}

// endsSearch reports whether the nth word after a name ends its sentence, or turns to something other than the secret.
func endsSearch(word []byte, n int) bool {
	bare := bytes.TrimRight(word, ":,")
	isAspect := n == 0 && roleOf(bare)&aspect != 0 && !wordList(" in on at user username env ").has(bare) // token length
	isID := wordList(" id commit request trace fingerprint sha hash digest sha256 uuid ").has(bare)
	return isAspect || isID || among(word[len(word)-1], ".;{") && !starts(word, "....") || some(word, is('=')) && len(word) > 2
}

// sentenceWord judges the nth word after a name, and returns its end and whether it was the secret.
func sentenceWord(p *probe, f field, i, n int, linked bool) (end int, done bool) {
	if p.closingQuote(i) > i {
		named := isQuote(p.at(f.end))
		q, ok := quotedAt(p, f, i)
		if !ok || hasMask(p.slice(q.start, q.end)) {
			return i, true
		}
		value := p.slice(q.start, q.end)
		said := f.strength == password && (p.at(i) != '`' || !isWordy(value)) && (linked && n < 6 || n == 0 && !named) && !p.has(q.after, ": ")
		f.ambiguous = !said
		isSecret := looksSecret(value, f.strength) && (linked || n == 0 || !hasDigest(value))
		if said || isSecret || (n == 0 || n == 1 && named) && isWordAndNumber(value) {
			judge(p, f, q.start, q.end, true)
		}
		return p.run(q.after, oneOf(":,"), 1), p.hasFound()
	}
	start := p.run(i, oneOf("*(["), 2)
	p.consider(start)
	if n > 0 && (!linked || f.strength < password) && p.knownWordAt(start) {
		p.consider(nowhere)
		return proseWordEnd(p, start), false
	}
	end = proseWordEnd(p, start)
	stop := withoutPunctuation(p, f, start, end)
	if start > i && p.at(i) == '*' {
		stop = start + len(bytes.TrimRight(p.slice(start, stop), "*"))
	}
	if stop > start && isStated(p, f, start, stop, linked, n) {
		label := p.label(f)
		if format, ok := Identify(p.slice(start, stop)); ok {
			label = format.Label
		}
		p.report(start, stop, label)
		return end, true
	}
	return end, false
}

// isStated reports whether the word at [start, end) is the secret of a sentence.
func isStated(p *probe, f field, start, end int, linked bool, n int) bool {
	value, isPassword := p.slice(start, end), f.strength == password
	name, _, assigns := bytes.Cut(bytes.TrimRight(value, "="), []byte("="))
	if len(value) < 4 || assigns && all(name, isDotted) && compositionOf(name).words > 2 {
		return false
	}
	endsClause := func() bool { return p.at(end) != ' ' || !isGraphic(p.at(end+1)) }
	var secret bool
	switch {
	case !linked && n > 0: // the password for bob Falcon#2031
		isToken := n < 5 && len(value) >= 20 && isUnmistakable(value, token)
		isChosen := n < 3 && isPassword && some(value, isPasswordSymbol) && isUnmistakable(value, password)
		secret = isMixed(value) && (isToken || isChosen)
	case !linked: // with password tiger42
		isToken := looksSecret(value, f.strength) && (!hasDigest(value) || all(value, isHex)) && !isObjectID(value)
		isNumbered := isWordAndNumber(value) && (isDigit(value[len(value)-1]) || LooksRandom(value))
		secret = isToken || isPassword && isNumbered && !namesSecret(value)
	case isRandomPassword(value):
		return true
	case looksSecret(value, f.strength):
		secret = (n < 3 || !isUUID(value)) && !isObjectID(value)
	case !isPassword: // the token is Falcon#2031
		secret = f.strength >= likely && looksChosen(value) && some(value, isPasswordSymbol)
	case all(value, isLetter): // the password is postgres
		said := endsFold(p.before(start, 4), " is ") || endsFold(p.before(start, 4), "is: ")
		isNoAdjective := commonPasswords.has(value) && !equalFold(value, "secret") || isUnusualWord(value)
		secret = LooksRandom(value) && (said || changesCaseOften(value)) || said && isNoAdjective && endsClause()
	case all(value, isDigit): // the PIN is 4821
		secret = (len(value) >= 6 || endsFold(p.slice(f.start, f.end), "pin")) && endsClause()
	default: // the password is tiger42, p@ssword or four-words-with-dashes
		hasNumber := some(value, isDigit) && some(value, isLower) && !isDigit(value[0]) && !some(value, oneOf("-./"))
		hasSign := some(value[:len(value)-1], isPasswordSymbol) && !some(value, is('.'))
		isOdd := LooksRandom(value) && !isTimestamp(value) || bytes.Count(value, []byte("-")) >= 3
		secret = len(value) >= 6 && some(value, isLetter) && (hasNumber || hasSign || isOdd)
	}
	return secret && !isEmail(value) && !isNonSecret(value) && !isExpression(value)
}

// isUnusualWord reports whether word is neither in the dictionary nor formed like an adjective.
func isUnusualWord(word []byte) bool {
	const endings wordList = ` ed ing ble ive ly less al ent ant ory ary ous ful ic ure `
	return len(word) >= 6 && !inDictionary(word) && !endings.any(word, endsFold) && !namesSecret(word)
}

// proseWordEnd returns the end of the word at i. After letters, the punctuation
// that ends a prompt ends the word, so that the prompt need not wait for more.
func proseWordEnd(p *probe, i int) int {
	letters := p.run(i, isLetter, 32)
	word, c := p.slice(i, letters), p.at(letters)
	endsPrompt := among(c, ":?)") || c == '.' && p.at(letters+1) == '.'
	switch {
	case !endsPrompt || len(word) < 2 || !inDictionary(word) && (len(word) == 2 || !all(word[1:], isLower)):
		return unquotedEnd(p, field{}, i)
	case c == ')':
		return p.run(letters+1, is(':'), 1)
	}
	return letters + 1
}
