package detect

import "bytes"

// candidate is a value and the field that has it.
type candidate struct {
	field
	value  []byte
	quoted bool
}

// A valueRule decides the candidates that it applies to, unless an earlier one in its table has. The example is a text
// that it decides, as a test checks. There, {an20} stands for 20 random letters and digits, and so on (test/corpus).
type valueRule struct {
	verdict       bool
	name, example string
	applies       func(c candidate) bool
}

const hide, keep = true, false

// decide returns the verdict of the first rule that applies.
func decide(rules []valueRule, c candidate, otherwise bool) bool {
	for i := range rules {
		if rules[i].applies(c) {
			return rules[i].verdict
		}
	}
	return otherwise
}

// longValue is the length from which a value is taken whatever it looks like, so that nothing reads it twice.
const longValue = 300

// admits reports whether value, as the field's, is a secret.
func (f field) admits(value []byte, quoted bool) bool {
	if len(value) >= longValue && f.strength >= likely && !some(value, isBlank) && !among(value[0], "{[") {
		return !isPublic(value) && !isFiller(value) && !contains(value, "EXAMPLE") && !isLocation(value[:longValue])
	}
	if len(value) < 3 || len(value) > maxValue && f.strength < token {
		return false
	}
	c := candidate{f, value, quoted}
	return decide(rulesByStrength[f.strength], c, keep) && decide(finalRules, c, hide)
}

var rulesByStrength = [...][]valueRule{faint: faintRules, likely: likelyRules, token: tokenRules, password: passwordRules}

var faintRules = []valueRule{
	{keep, "short, or no token", `key = "{an12}"`,
		func(c candidate) bool { return len(c.value) < 16 || !all(c.value, isTokenByte) }},
	{hide, "128 bits in a string", `"key": "{hex32}"`, func(c candidate) bool {
		isString := c.quotedName || c.quoted && !c.unspaced
		return isString && len(c.value) == 32 && all(c.value, isHex) && some(c.value, isLetter)
	}},
	{keep, "a digest or a UUID", `key: {hex40}`,
		func(c candidate) bool { return isUUID(c.value) || hasDigest(c.value) }},
	{hide, "long and random", `session = {an30}`, func(c candidate) bool {
		long := len(c.value) >= 20 || c.quoted && isMixed(c.value) && changesCaseOften(c.value)
		return long && isGenerated(c.value) && (some(c.value, isDigit) || changesCaseOften(c.value))
	}},
}

var likelyRules = []valueRule{
	{keep, "an alphabet", `ID_KEY = "abcdefghijklmnopqrstuvwxyz0123456789"`,
		func(c candidate) bool { return startsFold(c.value, "abcdefghijklmnopqrstuvwxyz") }},
	{hide, "random, and more than a digest in a name", `stripe_key: {an20}`, func(c candidate) bool {
		return len(c.value) >= 16 && isGenerated(c.value) && (!hasDigest(c.value) || all(c.value, isHex) || isUUID(c.value))
	}},
	{keep, "maybe a variable", `passwordFormatter = format22`,
		func(c candidate) bool { return !c.quoted && !c.upperCase && (!c.unspaced || !c.opensLine) }},
	{hide, "chosen, with a sign", `db_key = "falcon#2031"`, func(c candidate) bool {
		return len(c.value) >= 10 && looksChosen(c.value) && some(c.value, isPasswordSymbol) && some(c.value, isDigit)
	}},
	{hide, "a user and a password", `db_key = "bob:Falcon2031"`,
		func(c candidate) bool { return isLoginPair(c.value) }},
	{hide, "short and random", `MAPS_KEY=k7{an10}`, func(c candidate) bool {
		sure := c.isVariable() || isMixed(c.value) && changesCaseOften(c.value)
		return sure && len(c.value) >= 10 && all(c.value, isAlnum) && !all(c.value, isHex) && isGenerated(c.value)
	}},
	{hide, "more than words, under a secret's name with a suffix", `password_billing = "tiger42"`, func(c candidate) bool {
		isRandom := all(c.value, isAlnum) && LooksRandom(c.value) && !all(c.value, isHex)
		return c.suffixed && (isRandom || some(c.value, isDigit) && (isWordAndNumber(c.value) || looksChosen(c.value)))
	}},
}

var tokenRules = []valueRule{
	{keep, "short, or not ASCII", `token = "x7k2p"`,
		func(c candidate) bool { return len(c.value) < 6 || !all(c.value, isASCII) }},
	{hide, "a long number, or any in the environment", `TOKEN=482913`,
		func(c candidate) bool { return all(c.value, isDigit) && (len(c.value) >= 12 || c.isVariable()) }},
	{hide, "fit for a password, under a name that means nothing else", `secret = "keyboard cat"`, func(c candidate) bool {
		firm := c.firm && !some(c.value, oneOf("./:")) || c.upperCase && some(c.value, isBlank)
		return c.quoted && firm && !inDictionary(c.value) && decide(passwordRules, c, keep)
	}},
	{keep, "several words", `token = "a7 b8 c9 d0 e1"`,
		func(c candidate) bool { return some(c.value, isBlank) }},
	{keep, "a variable named for what it is", `secret = k8sV2Key`, func(c candidate) bool {
		isName := all(c.value, isAlnum) && wordList(" key token secret ").has(lastPiece(c.value))
		return !c.quoted && !c.unspaced && len(c.value) < 16 && isName
	}},
	{hide, "random", `token: {url20}`, func(c candidate) bool {
		literal := !c.ambiguous && (c.quoted || c.unspaced || c.plainLine)
		return isGenerated(c.value) || literal && all(c.value, isLetter) && LooksRandom(c.value)
	}},
	{hide, "words in the environment, or run together", `TOKEN=blue-otter`, func(c candidate) bool {
		isSetting := c.isVariable() || c.upperCase && c.plainLine && c.firm
		sure := isSetting || c.quoted && (saysSuperSecret(c.value) || isRunTogether(c.value))
		return sure && isWordy(c.value) && decide(wordRules, c, keep)
	}},
	{hide, "other letters in the environment", `JWT_SECRET=qzvkxwp`,
		func(c candidate) bool { return c.isVariable() && all(c.value, isLetter) && !isWordy(c.value) }},
	{keep, "a name with a number", `token = sessionToken2024`, func(c candidate) bool {
		return !c.quoted && !c.unspaced && compositionOf(c.value).words >= 8 && namesSecret(c.value)
	}},
	{hide, "chosen like a password", `token = "falcon#2031"`,
		func(c candidate) bool { return looksChosen(c.value) && (c.ambiguous || len(c.value) >= 8) }},
	{hide, "letters and digits", `token = "tiger42"`, func(c candidate) bool {
		isWord := all(c.value, isAlnum) && (c.quoted || c.unspaced || len(c.value) >= 8)
		return !c.ambiguous && some(c.value, isDigit) && some(c.value, isLetter) &&
			(isWord || c.isVariable() || saysSuperSecret(c.value))
	}},
	{hide, "full of signs", `token = "red{fox]of>the_$woods#"`,
		func(c candidate) bool { return c.quoted && len(c.value) >= 12 && countSigns(c.value) >= 4 }},
}

var passwordRules = []valueRule{
	{hide, "a PIN", `password = 4821`,
		func(c candidate) bool { return all(c.value, isDigit) && len(c.value) >= 4 && !c.ambiguous }},
	{keep, "another number", `password:482913`,
		func(c candidate) bool { return all(c.value, isDigit) }},
	{keep, "a message", `password = "must have 8 characters"`, func(c candidate) bool {
		return some(c.value, isBlank) && (isMessage(c.value) || c.ambiguous && !LooksRandom(c.value))
	}},
	{keep, "the sources of accounts in nsswitch.conf", `passwd: files systemd sss`,
		func(c candidate) bool {
			return wordList(" files compat ").has(c.value[:span(c.value, isGraphic)]) && isWordy(c.value) && c.plainLine
		}},
	{keep, "a translated caption", `"password": "Şifreniz"`, func(c candidate) bool {
		return !all(c.value, isASCII) && !some(c.value, isDigit) && !some(c.value, isPasswordSymbol) && !c.isVariable()
	}},
	{hide, "a passphrase", `password = "my dog ate the homework"`,
		func(c candidate) bool { return some(c.value, isBlank) }},
	{keep, "words that may be something else", `password = userInput`, func(c candidate) bool {
		isName := !some(c.value, isDigit) && some(c.value, oneOf("_.-")) && all(c.value, isDotted) && namesSecret(c.value)
		return isName || isWordy(c.value) && !decide(wordRules, c, keep)
	}},
	{keep, "only a name, where a name may stand", `pair("password", "db-2.host")`, func(c candidate) bool {
		isName := len(c.value) < 6 || !all(c.value, isAlnum) || all(c.value, isUpper)
		return c.ambiguous && isName && !looksChosen(c.value) && !isGenerated(c.value)
	}},
	{hide, "anything else but a few signs", `password = "x7k2"`, func(c candidate) bool {
		return len(c.value) >= 6 || some(c.value, isAlnum) && (len(c.value) >= 4 || isWordy(c.value)) ||
			some(c.value, isDigit) && some(c.value, isPasswordSymbol)
	}},
}

// wordRules judge a value that is only words, and so could as well be a variable or a caption.
var wordRules = []valueRule{
	{keep, "where a name may stand", `pair("password", "sunshine")`,
		func(c candidate) bool { return c.ambiguous }},
	{keep, "a secret's name, or part of a sentence", `PASSWORD = "userPassword"`, func(c candidate) bool {
		return !some(c.value, isLetter) || namesSecret(c.value) || isStopWord(c.value)
	}},
	{hide, "in quotes, or a well-known default", `password = "marigold"`,
		func(c candidate) bool { return c.quoted || commonPasswords.has(c.value) }},
	{hide, "in the environment or a connection string", `PASSWORD=summer_wind`,
		func(c candidate) bool { return c.isVariable() || c.unspaced && !c.opensLine && !some(c.value, is('_')) }},
	{keep, "inside a line, or short", `if password = blue-otter`,
		func(c candidate) bool { return !c.opensLine || len(c.value) < 5 }},
	{hide, "cased as no identifier is", `password: Summer_Wind`,
		func(c candidate) bool { return isUpper(c.value[0]) && some(c.value, isLower) && some(c.value, is('_')) }},
	{hide, "no identifier or type, on a line of its own", `password: blue-otter`, func(c candidate) bool {
		isIdentifier := some(c.value, oneOf("_.")) || isLower(c.value[0]) && some(c.value, isUpper)
		mayBeType := (inDictionary(c.value) || isUpper(c.value[0])) && !some(c.value, is('-'))
		return !isIdentifier && (c.unspaced || c.upperCase || !mayBeType)
	}},
}

// finalRules apply under every name, to what the name's own rules would hide.
var finalRules = []valueRule{
	{hide, "from a password manager, whose signs may spell anything", `password = $k7Q(x)#9zR`,
		func(c candidate) bool { return isRandomPassword(c.value) }},
	{keep, "a placeholder", `PASSWORD=changeme`,
		func(c candidate) bool { return isPlaceholder(c.value) }},
	{keep, "public, or a pattern, a version or a date", `password = "^[a-z]{8}$"`,
		func(c candidate) bool { return isPublic(c.value) || isNotation(c.value) || isTimestamp(c.value) }},
	{keep, "a selector", `password = "#login-form"`,
		func(c candidate) bool { return isSelector(c.value) }},
	{hide, "a literal whose brackets do not pair, as no template's", `password = "{red}{{fox]x"`,
		func(c candidate) bool { return c.quoted && !some(c.value, isBlank) && hasStrayBracket(c.value) }},
	{keep, "a variable or a template's slot", `password = "$DB_LOGIN"`,
		func(c candidate) bool { return isReference(c.value) }},
	{hide, "a password with a slash", `password = "north/south"`, func(c candidate) bool {
		isLiteral := c.quoted && !c.ambiguous && c.strength == password
		return isLiteral && isAlnum(c.value[0]) && !some(c.value, oneOf(".:")) && !namesSecret(c.value)
	}},
	{keep, "where the secret is kept", `password = "/run/shop/db"`,
		func(c candidate) bool { return isLocation(c.value) }},
	{keep, "a user at an address", `ssh -i ~/.ssh/deploy_key deploy@10.0.0.4`, func(c candidate) bool {
		user, host, _ := bytes.Cut(c.value, []byte("@"))
		return c.ambiguous && !some(user, isUpper) && bytes.Count(host, []byte(".")) >= 2 && all(host, isDotted)
	}},
	{keep, "an algorithm or a type", `token = "Uint8Array"`,
		func(c candidate) bool { return isTechnicalTerm(c.value) }},
	{keep, "a struct's tag", "Login *Password `json:\"login,a1\"`",
		func(c candidate) bool { return starts(c.value, `json:"`) }},
	{keep, "a variable with a secret's name", `password: myPassword$1`, func(c candidate) bool {
		name := bytes.TrimRight(c.value, "$0123456789")
		isRenamed := contains(c.value, "$") && len(c.value)-len(name) <= 3 && all(name, isLetter)
		isName := all(c.value, isLower) && !commonPasswords.has(name) && !saysSuperSecret(name)
		return !c.quoted && !c.unspaced && (isRenamed || isName) && strengthOf(name) >= token
	}},
	{hide, "dotted words with a digit for a letter", `DB_PASSWORD=Sh1pIt.Friday`, func(c candidate) bool {
		first := c.value[:span(c.value, isAlnum)]
		isLeet := len(first) > 4 && isUpper(first[0]) && some(first[:len(first)-1], isDigit) && !isTechnicalTerm(first)
		return (c.isVariable() || c.opensLine) && isLeet && all(c.value, isDotted) && !namesSecret(c.value)
	}},
	{keep, "source code", `password = load2(x)`,
		func(c candidate) bool { return !c.quoted && isExpression(c.value) }},
}

// isMessage reports whether several words say something about a secret, as a caption or an error does.
func isMessage(value []byte) bool {
	last := value[len(value)-1]
	if value[0] == ' ' || last == ' ' || last == ':' {
		return true // a part of a text that is put together
	}
	for word := range bytes.FieldsSeq(value[:min(len(value), maxSample)]) {
		word = bytes.Trim(word, ".,!?:()'")
		isClue := messageWords.has(word) || isWordy(word) && strengthOf(word) >= token
		if isClue || captions.has(word) || among(last, ".?") && smallWords.has(word) {
			return (!LooksRandom(value) || !some(value, isDigit)) && !isSeedPhrase(value)
		}
	}
	return false
}

const (
	// smallWords hold a sentence together.
	smallWords wordList = ` a an the is are was were be been being has have had do does did to of for in on at by with
 from as or and if it its this that my our too only when than none await new yield return func function lambda `
	// messageWords are found in sentences about a secret, and hardly ever in one.
	messageWords wordList = ` not no must should cannot can't can could may will would your you please enter least see use
 used using required invalid missing expired incorrect wrong failed empty unset set provided specified changed updated
 option options optional flag flags argument parameter characters again confirm name value string error unexpected
 short weak blank match `
	// captions are the word for password in other languages.
	captions wordList = ` passe sandi parola parool heslo geslo lozinka salasana passord adgangskode contrasenya sifre
 haslo passwort kennwort wachtwoord senha contrasena geheimnis secreto segredo segreto sekret `
)

func isStopWord(word []byte) bool { return smallWords.has(word) || messageWords.has(word) }
