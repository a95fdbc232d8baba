package detect

import "bytes"

const (
	// passwordCalls are in the names of functions that take a password by position.
	passwordCalls = `signin sign_in connect( nection( pdo( mysqli( sequelize( wifi.begin addap( simple_bind ldap_bind
		imap_open superuser( jwt.sign jwt.verify jwt.encode jwt.decode createhmac hash_hmac hmac.new rypt( bcrypt`
	// keyCalls take a random key so. The accounts are Hardhat's.
	keyCalls = `ient( api( .init( rlicense( fernet eriv( aes.new signwith( ethers.wallet accounts:`
)

// addLogins adds the rules for a secret that has no name of its own. Some anchors lack a start that source code is
// full of, which would slow the prefilter: ient( stands for Client(.
func addLogins(a *anchors) {
	findInLogin := func(p *probe, start, end int) {
		findInCall(p, password, end)
		findLoginPair(p, start, end)
	}
	addAuth(a, findInLogin)
	a.addWords("login cred userp", findInLogin)
	a.addWords(passwordCalls, func(p *probe, _, end int) { findInCall(p, password, end) })
	a.addWords(keyCalls, func(p *probe, _, end int) { findInCall(p, likely, end) })
	a.addWords("users= zugang btoa( b64encode(", findLoginPair)
	a.add(shape{isAlnum, oneOf(chosenSigns), isDigit, isDigit}, findChosenPassword)
	a.add(shape{isDigit, oneOf("!@#$"), oneOf("\"'!<]\r\n")}, findChosenPassword)
}

// addAuth runs r on "auth", but not on the "Authors" of every copyright notice.
func addAuth(a *anchors, r func(p *probe, start, end int)) {
	a.add(anyCase("auth"), func(p *probe, i int) { r(p, i, i+len("auth")) }).rejects =
		func(rest []byte) bool { return startsFold(rest, "authors") }
}

// findInCall handles auth=("bob", "…"), login(user, "…") and auth.basic("bob", "…").
func findInCall(p *probe, st strength, end int) {
	name := p.run(p.runBack(end, is('('), 1), isWordByte, 24)
	if p.at(name) == '.' && wordList(" basic hash hashpw hashsync compare ").has(tagAt(p, name+1)) {
		name = p.run(name+1, isLetter, 8)
	}
	i := p.run(name, oneOf(" =:"), 3)
	if p.at(i) == '(' || p.at(i) == '[' {
		findNearby(p, field{strength: st, start: i, end: i}, i)
	}
}

// findLoginPair handles a user and a password after a word for both: --creds bob:tiger42, Login: bob / tiger42.
func findLoginPair(p *probe, _, end int) {
	p.consider(nowhere)
	name := p.run(p.runBack(end, oneOf("(="), 1), isLetter, 12)
	i := p.run(name, oneOf(` =:,("'*`), 6)
	for _, lead := range [...]string{"is ", "are ", `b"`, "b'"} {
		if p.has(i, lead) {
			i += len(lead)
		}
	}
	user := p.run(i, func(c byte) bool { return isDotted(c) || c == '@' }, 48)
	if i == name || user == i {
		return
	}
	start := user + len(":")
	if p.has(user, " / ") {
		start = user + len(" / ")
	} else if !among(p.at(user), ":/") && (p.at(user) != ' ' || !isEmail(p.slice(i, user))) {
		return
	}
	p.consider(start)
	stop := withoutPunctuation(p, field{}, start, proseWordEnd(p, start))
	value, _, _ := bytes.Cut(p.slice(start, stop), []byte(":"))
	isSimple := (p.at(user) != '/' || p.at(name) == '=') && isWordAndNumber(value) && !all(value, isHex) && !isNonSecret(value)
	if (isSimple || isUnmistakable(value, password)) && !some(value, oneOf("/=")) {
		p.report(start, start+len(value), "PASSWORD")
	}
}

// chosenSigns are those that people add to a word to satisfy a password policy.
const chosenSigns = "!@#$*"

// findChosenPassword handles a whole value that can only be a password, whatever its name: open(host, "Falcon#2031"),
// admin = Summer2024!. Its sign follows i.
func findChosenPassword(p *probe, i int) {
	const maxChosen = 32
	before := unmaskedBefore(p, i, 2*maxChosen)
	start := p.runBack(i, isWordByte, len(before))
	quote := bytes.LastIndexAny(before, `"'`)
	quoted := quote >= 0 && all(before[quote+1:], isGraphic)
	if quoted {
		start = i - len(before) + quote + 1
		if user := p.run(start, isLower, i-start); user > start && p.at(user) == ':' {
			start = user + 1
		}
	}
	opener := p.at(p.runBack(start, is(' '), 2) - 1)
	if !isUpper(p.at(start)) || i-start > maxChosen || !quoted && (!among(opener, "=:>[") || p.maskEndsAt(start)) {
		return
	}
	p.considerAfter(start, i+2)
	end := p.run(i, func(c byte) bool { return isWordByte(c) || among(c, chosenSigns) }, maxChosen)
	isWhole := quoted && p.closingQuote(end) > end || !quoted && (isBreak(p.at(end)) || p.has(end, "</") || p.at(end) == ']')
	if isWhole && isWordSignAndNumber(p.slice(start, end)) {
		p.report(start, end, "PASSWORD")
	}
}

// isWordSignAndNumber accepts Falcon#2031 and Summer2024!, but not Issue#2031, React@18, Object@4554617c or Width*100.
func isWordSignAndNumber(value []byte) bool {
	const numbered wordList = ` issue bug ticket order invoice item build job case room line user player sheet `
	sign := span(value, isURLSafe)
	if len(value) < 8 || sign == len(value) || !all(value, func(c byte) bool { return isURLSafe(c) || among(c, chosenSigns) }) {
		return false
	}
	tail := value[sign+1:]
	isAddress := value[sign] == '@' && len(tail) >= 6 && all(tail, isHex)
	isNumber := len(tail) > 0 && all(tail, isDigit)
	isFormula := isNumber && (len(tail) <= 2 || among(value[sign], "*$"))
	isNumbered := numbered.has(value[:span(value, isLetter)]) || isNumber && value[sign] == '#' && !starts(tail, "20")
	return isMixed(value) && !isNumbered && !isAddress && !isFormula && !isNonSecret(value)
}
