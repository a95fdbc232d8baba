package detect

import (
	"bytes"
	"strings"
)

// field is a name that may introduce a secret, and what its surroundings say about the syntax.
type field struct {
	start, end int
	strength   strength
	suffixed   bool // see rateName
	firm       bool // the name ends in secret or api_key, which unlike token have no second meaning
	quotedName bool
	upperCase  bool // the name is in capitals
	query      bool // it is a parameter of a URL
	opensLine  bool // only indentation, a line number or the like comes before it
	plainLine  bool // the line is a real one, so the field is not inside a string
	unspaced   bool // NAME=value, without blanks
	ambiguous  bool // the syntax is also common without a secret, so words do not count
}

// isVariable reports whether the field is written as a variable of the environment is.
func (f field) isVariable() bool { return f.upperCase && f.unspaced }

func addFields(a *anchors) {
	a.addWords(`pass pwd pswd pswr pasw pword secret scrt token tkn key cred cookie session sessid salt pepper seed
		mnemonic gnature hmac jwt bearer psk totp phrase api_hash apihash pw_set munity
		senha rasena wachtwoord kennwort clave chave haslo parola sifre salasana losenord`, findField)
	addAuth(a, findField)
	for _, word := range [...]string{"pw", "psw", "pin", "pat", "sig", "sid", "otp", "sas", "tok", "sec", "mdp", "rypt"} {
		a.add(anyCase(word, oneOf("=:\"' \t\\\x1b")), func(p *probe, i int) { findField(p, i, i+len(word)) })
	}
	for _, word := range [...]string{"SK", "API"} { // OSS_SK and WEATHER_API, but not MASK or a sentence's API
		a.add(exactly(word, oneOf("= ")), func(p *probe, i int) {
			if p.at(i-1) == '_' || isBreak(p.at(i-1)) {
				findField(p, i, i+len(word))
			}
		})
	}
	a.add(anyCase("code", oneOf(`=:" `)), func(p *probe, i int) {
		if among(p.at(i-1), " _") && codeKinds.has(p.slice(p.runBack(i-1, isLetter, 16), i-1)) {
			findField(p, i, i+len("code"))
		}
	})
	a.add(shape{oneOf("?&"), is('c'), is('o'), is('d'), is('e')}, findQueryCode)
	a.add(exactly("appid"), findQueryCode)
	for _, row := range translations {
		for word := range strings.SplitSeq(row.words, ",") {
			a.addText(word, func(p *probe, start, end int) { findTranslated(p, row.strength, start, end) })
		}
	}
}

// translations are the words for a secret, or their ends, that are not names by the usual rules.
var translations = [...]struct {
	strength strength
	words    string
}{
	{password, "密码,密碼,口令,パスワード,비밀번호,пароль,Пароль,traseña,ot de passe,ösenord,asło,Şifre,şifre,t khẩu"},
	{token, "密钥,秘钥,令牌,トークン,APIキー,토큰,токен,Токен,ключ,chlüssel"},
}

// findField reads the name around the keyword at [start, end), and then whatever gives it a value.
func findField(p *probe, start, end int) {
	f := field{end: nameEnd(p, end)}
	next := p.uncoloured(f.end)
	follower := p.at(next)
	isBraced := follower == '}' && p.has(nameStart(p, start)-len("${"), "${")
	if !isBraced && !p.has(next, "....") && !among(follower, " \t=:\"'`\\(<>[]{)*,;?|&%!\r\n\x00") {
		return
	}
	for f.start = nameStart(p, start); f.start < start && p.inSecret(f.start); {
		f.start++
	}
	f.strength, f.suffixed = rateNameAt(p, f.start, f.end)
	if f.strength < token && follower == '(' && takesSecret(p.slice(f.start, f.end)) {
		findNearby(p, field{strength: password, start: next, end: next}, next)
		return
	}
	if f.strength == harmless || f.strength == faint && among(follower, ",)") {
		return
	}
	if follower == ';' {
		findColumn(p, f, next)
		return
	}
	opener := p.at(p.beforeColours(f.start) - 1)
	f.upperCase = !some(p.plain(f.start, f.end), isLower)
	f.query = opener == '?' || opener == '&' && follower == '='
	if f.strength == faint && (f.query || follower == '=' && (f.upperCase || isArgumentOfClient(p, f))) {
		f.strength = likely
	}
	if f.strength >= token {
		defer findBeforeName(p, f)
	}
	switch {
	case opener == '$' && follower != '=' && !isBlank(follower) && !p.has(next, `" =`) && !p.has(next, `" !=`):
		expectAnswer(p, f, next) // a variable that is used, not set or compared
		return
	case follower == '.': // Password.......: tiger42
		findInSentence(p, f, p.run(next, oneOf(".:"), 64), true)
		return
	case isBraced: // ${PASSWORD}, which Robot Framework sets by two spaces
		if p.has(next, "}  ") {
			findInSentence(p, f, next+1, true)
		}
		expectAnswer(p, f, next)
		return
	case among(follower, `%"\&`) && findEscaped(p, f, next):
		return
	case findInSnapshot(p, f, next), findInElement(p, f, next), findPaired(p, f, next), findAssigned(p, f, next):
	default:
		findColumn(p, f, next)
		findAfterBlank(p, f, next)
		expectAnswer(p, f, next)
	}
	if f.strength >= likely || isQuote(follower) || follower == '(' {
		findNearby(p, f, next)
	}
}

// takesSecret reports whether a function's name says that it is given a secret: password_hash, NewCookieStore.
func takesSecret(name []byte) bool {
	return wordList(" hash set store encoder ").any(name, endsFold) && hasPiece(name, " password pw cookie ")
}

// isArgumentOfClient reports whether the field is a keyword argument in a call such as login(key=…) or Client(key=…).
func isArgumentOfClient(p *probe, f field) bool {
	line := p.lineBefore(f.start, maxName)
	open := bytes.LastIndexAny(line, "()")
	return open > 0 && line[open] == '(' && wordList(" login client api auth init configure ").any(line[:open], endsFold)
}

// findQueryCode handles the parameters that are secrets only in a URL: an OAuth code, and OpenWeather's appid.
func findQueryCode(p *probe, i int) {
	f := field{strength: likely, start: p.run(i, oneOf("?&"), 1), query: true, unspaced: true}
	f.end = p.run(f.start, isLower, len("appid"))
	if !among(p.at(f.start-1), "?&") || p.at(f.end) != '=' {
		return
	}
	p.consider(f.end + 1)
	if end := p.run(f.end+1, isTokenByte, maxValue); end-f.end > 20 && !isUUID(p.slice(f.end+1, end)) {
		judge(p, f, f.end+1, end, false)
	}
}

// findTranslated handles one of the translations.
func findTranslated(p *probe, st strength, start, end int) {
	f := field{strength: st, start: p.runBack(start, isLetter, len("con")), end: end, ambiguous: true}
	if findAssigned(p, f, end) {
		return
	}
	// The rest of the sentence is not in ASCII, and ends in a colon or a word for "is".
	i := p.run(p.run(end, func(c byte) bool { return !isASCII(c) || c == ' ' }, 48), oneOf(": "), 2)
	if p.has(i, "es ") || p.has(i, "est ") {
		i = p.run(i, isLetter, 3) + 1
	}
	gap := bytes.TrimRight(p.slice(end, i), " ")
	if !wordList(" : ： 是 为 為 は 는 은 - — es est ").any(gap, endsFold) || findLiteral(p, f, i) {
		return
	}
	p.consider(i)
	stop := p.run(i, isASCIILoginByte, maxValue)
	judge(p, f, i, withoutPunctuation(p, f, i, stop), false)
}

// findWholeText handles a text that is the value of the field that the hint names.
func findWholeText(p *probe, i int) {
	name := []byte(p.hint.Field)
	f := field{strength: strengthOf(name)}
	if f.strength == harmless {
		return
	}
	p.consider(i)
	end := p.run(i, not(isBreak), MaxFinding)
	i = afterScheme(p, i, end)
	if p.at(p.run(end, oneOf("\r\n"), 2)) == 0 && f.admits(p.plain(i, end), true) {
		p.report(i, end, labelOf(name))
	}
}

// judge reports the value at [start, end) if the field admits it.
func judge(p *probe, f field, start, end int, quoted bool) {
	p.consider(start)
	start = afterScheme(p, start, end)
	name, value := p.slice(f.start, f.end), p.slice(start, end)
	f.ambiguous = f.ambiguous || f.strength >= token && isWordy(value) && !f.isVariable() && hasPiece(name, messageKinds)
	f.firm = f.strength == token && wordList(" secret secret_key secretkey api_key apikey api-key ").any(name, endsFold)
	f.firm = f.firm && (len(name) > len("secret") || !some(value, is('-'))) // secret: "shop-tls" names one in Kubernetes
	switch {
	case start >= end:
	case endsFold(name, "pin") && !all(value, isDigit) && !LooksRandom(value): // a chip's
	case endsFold(name, "mnemonic") && bytes.Count(value, []byte(" ")) < 5 && !isGenerated(value): // an instruction's
	case equalFold(name, "pass") && countsTests(p, f, start, end):
	case all(value, isHex) && endsFold(p.before(f.start, len("checksum/")), "checksum/"): // Helm's annotation
	case p.has(start, pemBegin):
		findPrivateKey(p, start, p.label(f))
	case f.admits(p.plain(start, end), quoted):
		p.report(start, end, p.label(f))
	}
}

// countsTests reports whether the value is a number in a test run's summary: "# pass 1234" or "pass: 1234, fail: 0".
func countsTests(p *probe, f field, start, end int) bool {
	const maxDigits = 6
	if end-start > maxDigits || !all(p.slice(start, end), isDigit) {
		return false
	}
	next := p.run(end, oneOf(" ,|;"), 4)
	isSummaryLine := wordList(" # ℹ ").has(bytes.TrimSpace(p.lineBefore(f.start, maxIndent)))
	return isSummaryLine || wordList(" fail failed skip skipped ").has(p.slice(next, p.run(next, isLetter, 8)))
}

// afterScheme returns the start of the credentials in a value such as Bearer ….
func afterScheme(p *probe, start, end int) int {
	value := p.slice(start, end)
	if starts(value, "{noop}") { // Spring's mark of a password that is not hashed
		return start + len("{noop}")
	}
	if n := span(value, isURLSafe); n < len(value) && value[n] == ' ' && schemes.has(value[:n]) {
		return start + n + 1
	}
	return start
}

// nameEnd returns the end of the name that goes on at i. A full stop ends it, unless a letter follows.
func nameEnd(p *probe, i int) int {
	for limit := i + maxName; ; i++ {
		i = p.colouredRun(i, isURLSafe, limit-i)
		if i >= limit || p.at(i) != '.' || !isLetter(p.at(i+1)) {
			return i
		}
	}
}

func nameStart(p *probe, i int) int {
	for start, limit := i, i-maxName; ; {
		word := p.wordStart(p.runBack(i, isDotted, i-limit), i)
		if word < i {
			start = word
		}
		i = p.controlBefore(word)
		if i == word || i <= limit {
			return start
		}
	}
}

// rateNameAt is rateName, but a name of one word goes with the word before it: API key, page token.
func rateNameAt(p *probe, start, end int) (st strength, suffixed bool) {
	name := p.plain(start, end)
	if pieceLen(name) < len(name) {
		return rateName(name)
	}
	before, from := p.wordBefore(start)
	if len(before) == 0 || from+len(before)+1 != start || !all(before, isLetter) {
		return wordStrength(name, nil), false
	}
	st = wordStrength(name, before)
	if st == likely && equalFold(name, "key") && !isUpper(before[0]) {
		return faint, false // "the key", unlike "Stripe key"
	}
	return st, false
}

// located returns f with opensLine and plainLine filled in.
func located(p *probe, f field) field {
	start := p.beforeColours(f.start)
	line := p.lineBefore(start, maxIndent)
	whole := len(line) < maxIndent
	plain := whole && !hasQuote(p, start-len(line), start)
	if k := bytes.LastIndex(line, []byte(`\n`)); k >= 0 {
		line, whole, plain = line[k+2:], true, false
	}
	end := p.beforeColours(p.runBack(start, isBlank, len(line)))
	margin := bytes.TrimRight(line[:max(0, len(line)-(start-end))], " \t")
	last := margin[bytes.LastIndexAny(margin, " \t:+")+1:]
	// The marks of grep, diffs, lists and comments, and the last bytes of →, │ and a byte order mark.
	isMark := len(margin) == 0 || among(margin[len(margin)-1], ":|-+<>#*;/\x92\x82\xbf") && p.at(start-1) != ';'
	isMargin := isMark || all(last, isDigit) || wordList(" export set env arg -x local readonly ").has(last)
	f.opensLine = whole && isMargin && (plain || !some(margin, isQuote)) && !p.maskEndsAt(end)
	f.plainLine = plain && f.opensLine
	return f
}
