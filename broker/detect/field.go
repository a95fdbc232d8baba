package detect

// field is a name that may introduce a secret, and what its surroundings say about the syntax.
type field struct {
	strength   strength
	start, end int
	quoted     bool // the name is in quotes
	shouts     bool // the name is in capitals, as a variable of the environment is
	query      bool // it is a parameter of a URL
	opensLine  bool // only indentation, a line number or the like comes before it
	raw        bool // the line is a real one, so the field is not inside a string
	tight      bool // NAME=value, without blanks
	guarded    bool // the syntax is also common without a secret, so words do not count
}

func (a *anchors) addFields() {
	a.addWords(`pass pwd pswd pword secret token key auth cred cookie session sessid salt pepper seed mnemonic gnature hmac
		jwt bearer psk senha rasena wachtwoord kennwort totp phrase`, (*Scanner).field)
	a.addShape(shape{oneOf("?&"), is('c'), is('o'), is('d'), is('e')}, (*Scanner).queryCode)
	a.addShape(exactly("appid"), (*Scanner).queryCode)
	a.addShape(anyCase(" code", oneOf(": ")), func(s *Scanner, i int) { s.field(i+1, i+len(" code")) })
	a.addShape(anyCase("_code", oneOf(`=:" `)), func(s *Scanner, i int) { s.field(i+1, i+len("_code")) })
	for _, word := range [...]string{"pw", "psw", "pin", "pat", "sig", "sid", "otp", "sas"} {
		a.addShape(anyCase(word, oneOf("=:\"' \t\\\x1b")), func(s *Scanner, i int) { s.field(i, i+len(word)) })
	}
}

// field reads the name around the keyword at [start, end), and then whatever gives it a value.
func (s *Scanner) field(start, end int) {
	f := field{end: s.nameEnd(end)}
	next := s.uncoloured(f.end)
	if !among(s.at(next), " \t=:\"'`\\(<>[]{)*,?|&%\r\n") {
		return
	}
	for f.start = s.nameStart(start); f.start < start && s.inSecret(f.start); {
		f.start++
	}
	if f.strength = s.strengthAt(f.start, f.end); f.strength == harmless {
		return
	}
	opener := s.opener(f.start)
	f.shouts = !some(s.plain(f.start, f.end), isLower)
	f.query = opener == '?' || opener == '&' && s.at(next) == '='
	if f.strength == faint && (f.query || f.shouts && s.at(next) == '=') {
		f.strength = likely
	}
	if opener == '$' && s.at(next) != '=' && !isBlank(s.at(next)) {
		return
	}
	if s.at(next) == '%' {
		s.percentEncoded(f, next)
		return
	}
	if !s.element(f, next) && !s.pair(f, next) && !s.assignment(f, next) {
		s.column(f, next)
		s.spaced(f, next)
	}
	if f.strength >= likely {
		s.nearby(f, next)
	}
}

// queryCode handles the parameters that are secrets only in a URL: an OAuth or function code, and OpenWeather's appid.
func (s *Scanner) queryCode(i int) {
	f := field{strength: likely, start: s.run(i, oneOf("?&"), 1), query: true, tight: true}
	if f.end = s.run(f.start, isLower, len("appid")); !among(s.at(f.start-1), "?&") || s.at(f.end) != '=' {
		return
	}
	s.consider(f.end + 1)
	if end := s.run(f.end+1, isTokenByte, maxValue); end-f.end > 20 && !isUUID(s.slice(f.end+1, end)) {
		s.judge(f, f.end+1, end, false)
	}
}

// nameEnd returns the end of the name that goes on at i. A full stop ends it, unless a letter follows.
func (s *Scanner) nameEnd(i int) int {
	for limit := i + maxName; ; i++ {
		i = s.colouredRun(i, isURLSafe, limit-i)
		if i >= limit || s.at(i) != '.' || !isLetter(s.at(i+1)) {
			return i
		}
	}
}

func (s *Scanner) nameStart(i int) int {
	start := i
	for limit := i - maxName; ; {
		run := s.runBack(i, isDotted, i-limit)
		word := s.wordStart(run, i)
		if word < i {
			start = word
		}
		if i = s.controlBefore(word); i == word || i <= limit {
			return start
		}
	}
}

// opener returns the byte before i, colour codes aside.
func (s *Scanner) opener(i int) byte { return s.at(s.beforeColours(i) - 1) }

func (s *Scanner) beforeColours(i int) int {
	for range 4 {
		i = s.controlBefore(i)
	}
	return i
}

// strengthAt judges a name. A bare "key" or "token" goes with the word before it: API key, page token.
func (s *Scanner) strengthAt(start, end int) strength {
	name := s.plain(start, end)
	if pieceLen(name) < len(name) {
		return strengthOf(name)
	}
	if before, from := s.wordBefore(start); len(before) > 0 && from+len(before)+1 == start && all(before, isLetter) {
		st := wordStrength(name, before)
		if st == likely && equalFold(name, "key") && !isUpper(before[0]) {
			return faint
		}
		return st
	}
	return wordStrength(name, nil)
}

func (s *Scanner) label(f field) string { return labelOf(s.plain(f.start, f.end)) }

// closingQuote returns the end of the quote at i, however it is escaped, or else i.
func (s *Scanner) closingQuote(i int) int {
	if s.has(i, "&quot;") {
		return i + len("&quot;")
	}
	if j := s.run(i, is('\\'), maxSlashes); isQuote(s.at(j)) {
		return j + 1
	}
	return i
}
