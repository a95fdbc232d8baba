package detect

import "bytes"

// secretCalls are in the names of functions that take a password or a key by position.
const secretCalls = `auth login signin sign_in credential creds userpass connect( getconnection pdo( mysqli( sequelize(
	wifi.begin simple_bind superuser( jwt.sign jwt.verify jwt.encode jwt.decode createhmac _hmac( hmac.new fernet crypt( bcrypt
	cipheriv( aes.new ethers.wallet`

func addLogins(a *anchors) {
	a.addWords(secretCalls, findInSecretCall)
	a.addWords("accounts:", findInSecretCall) // Hardhat's private keys
	a.addWords("auth login cred userp zugang btoa( b64encode(", findLoginPair)
	a.add(shape{isAlnum, oneOf("!@#$*"), isDigit, isDigit}, findChosenArgument)
	a.add(shape{isDigit, oneOf("!@#$*"), oneOf(`"'!`)}, findChosenArgument)
}

// findInSecretCall handles auth=("bob", "…"), login(user, "…") and auth.basic("bob", "…").
func findInSecretCall(p *probe, _, end int) {
	name := p.run(p.runBack(end, is('('), 1), isAlnum, 24)
	if p.at(name) == '.' && wordList(" basic hash hashpw hashsync compare ").has(tagAt(p, name+1)) {
		name = p.run(name+1, isLetter, 8)
	}
	i := p.run(name, oneOf(" =:"), 3)
	if p.at(i) == '(' || p.at(i) == '[' {
		findNearby(p, field{strength: password, start: i, end: i}, i)
	}
}

// findLoginPair handles a user and a password after a word for both: --creds bob:tiger42, Login: bob / tiger42.
func findLoginPair(p *probe, _, end int) {
	name := p.run(p.runBack(end, is('('), 1), isLetter, 12)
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
	} else if !among(p.at(user), ":/") {
		return
	}
	p.consider(start)
	stop := withoutPunctuation(p, field{}, start, proseWordEnd(p, start))
	value := p.slice(start, stop)
	isSimple := p.at(user) != '/' && isWordAndNumber(value) && !all(value, isHex) && !isNonSecret(value)
	if (isSimple || isUnmistakable(value, password)) && !some(value, oneOf("/:=")) {
		p.report(start, stop, "PASSWORD")
	}
}

// findChosenArgument handles an argument of any function that can only be a password: open(host, "Falcon#2031").
// The anchor at i is just before its sign.
func findChosenArgument(p *probe, i int) {
	const maxChosen = 32
	before := unmaskedBefore(p, i, 2*maxChosen)
	quote := bytes.LastIndexAny(before, `"'`)
	if quote < 0 {
		return
	}
	start := i - len(before) + quote + 1
	opener := p.at(p.runBack(start-1, oneOf(` \b`), 4) - 1)
	if user := p.run(start, isLower, i-start); user > start && p.at(user) == ':' {
		start = user + 1
	}
	if !among(opener, "(,") || !isUpper(p.at(start)) || !all(p.slice(start, i), isUnescapedLoginByte) {
		return
	}
	p.considerAfter(start, i+1)
	end := p.run(i, isUnescapedLoginByte, maxChosen)
	after := p.closingQuote(end)
	if after > end && among(p.at(after), ",).") && isWordSignAndNumber(p.slice(start, end)) {
		p.report(start, end, "PASSWORD")
	}
}

// isWordSignAndNumber accepts Falcon#2031 and Summer2024!, but not Issue#2031, React@18 or Object@4554617c.
func isWordSignAndNumber(value []byte) bool {
	const numbered wordList = ` issue bug ticket order invoice item build job case room line user player `
	sign := span(value, isURLSafe)
	word, tail := value[:span(value, isLetter)], value[min(sign+1, len(value)):]
	isVersionOrAddress := starts(value[sign:], "@") && (len(tail) <= 2 || len(tail) >= 6 && all(tail, isHex))
	isPlain := all(value, func(c byte) bool { return isURLSafe(c) || among(c, "!@#$*") })
	return len(value) >= 8 && isPlain && isMixed(value) && !numbered.has(word) && !isVersionOrAddress && !isNonSecret(value)
}
