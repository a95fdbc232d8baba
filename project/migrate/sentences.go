package migrate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"pentect/broker/detect"
	"pentect/internal/dotenv"
)

// The parts of the statements' patterns.
const (
	passwordNoun = `pass(?:word|wd|phrase|code)|pass|pwd?|pin|mnemonic|(?:seed|recovery) (?:phrase|words)`
	secretNoun   = passwordNoun + `|secret|token|key|login|credential|cred|otp|2fa|(?:backup|recovery|access|security|door) code`
	loginNoun    = `log ?in|sign in|credentials|creds|account|user|basic auth|password`
	account      = `admin|administrator|root|guest|postgres|\S+@\S+\.\w+`
	earlier      = `(?:old|new|previous|prod|production|staging|dev|test|live|real)(?: one| value)?(?::| is)|was|previously`
	link         = `(?: ?[:=]| [-=]+>?| is:?| was| are| (?:set|changed|reset) to) +`
	wordStart    = `(?i)(?:^|[^a-z])`
	clauseEnd    = `(?:[.,;)]?$|[.,;)] | [(–—-]| (?:for|on|in|until|since|and|but|if|now|or) )`
	lastValue    = `(?P<value>"[^"]+"|'[^']+'|\S+?)` + clauseEnd
	quotes       = "`\"'"
)

// statement is a way in which a sentence gives a secret that has no telling shape.
type statement struct {
	pattern func() *regexp.Regexp
	// explicit is set where even a value such as admin, 4800 or john.smith is a password.
	explicit bool
}

var statements = []statement{
	// prod db password: sunshine
	{lazy(wordStart + `(?:` + passwordNoun + `) ?[:=] ?` + lastValue), true},
	// admin / changeme
	{lazy(`(?i)(?:^|[ (])(?:` + account + `)(?: / |[/:])` + lastValue), true},
	// the key for staging is sunshine
	{lazy(wordStart + `(?P<noun>(?:` + secretNoun + `)s?(?:[ _][^ :=.,]+){0,3}?|^(?:` + account + `))` + link + lastValue), false},
	// Passwort: sonnenschein; пароль: solnyshko
	{lazy(`(?P<label>(?P<noun>[^:：=]+)[:：=] ?)` + lastValue), false},
	// root password sunshine
	{lazy(`(?i)^(?:\S+ ){0,3}(?:password|pwd?|pin) (?P<value>(?-i:[^A-Z ]\S*?|\S*\d\S*?))` + clauseEnd), false},
	// passphrase: correct horse battery staple
	{lazy(wordStart + `(?:` + passwordNoun + `)(?::| is) (?P<value>(?-i:[a-z]{3,}(?: [a-z]{3,})+))$`), false},
	// use sunshine as the password
	{lazy(`(?i)(?:^|use )(?P<value>\S+) (?:is|as) the (?:\w+ ){0,2}(?:password|pin)` + clauseEnd), false},
	// login is bob / sunshine
	{lazy(wordStart + `(?:` + loginNoun + `)(?::| is| as| with| are)? (?-i:[a-z][\w.-]*)(?: / |[/:])` + lastValue), false},
	// PIN 482199 opens it; recovery code 4821-9937-1120
	{lazy(wordStart + `(?:` + passwordNoun + `|codes?|otp|2fa)\b.*?[ :=]` +
		`(?P<value>\d{6,}|\d{3,}(?:[ -]\d{3,})+|(?:[a-z\d]{4,5}-)+[a-z]*\d[a-z\d]*)\b`), false},
	// 48219937; 4821 9937 1120
	{lazy(`(?:^|: )(?P<value>\d{6,}(?: \d{6,})*|\d{4}(?:[ -]\d{4}){2,})` + clauseEnd), false},
}

// earlierValue counts only in a comment on a secret, as in "old: sunshine".
var earlierValue = statement{pattern: lazy(`(?i)(?:^|[,;(] ?)(?:` + earlier + `):? ` + lastValue)}

var (
	assignmentPattern = lazy(`(?:^|[\s#])([A-Za-z_][\w.-]*) ?= ?("[^"]*"|'[^']*'|[^\s"']\S*)`)
	// reference names a value that is kept elsewhere: ${TOKEN}, $TOKEN, op://….
	reference = lazy(`^(?:\$\{\w+\}|\$[A-Z_]+|op://.*)$`)
	// blank is to be filled in: <token>, [TOKEN], {{ token }}, {password}, your-key-here, sk_test_xxx.
	blank = lazy(`(?i)^(?:<[\w .,:/()'-]+>|(?-i:[\[{][A-Z_-]+[\]}])|\$?\{\{[\w .]+\}\}|` +
		`[\[{]?(?:|pass(?:word)?|secret|token|(?:[a-z]{1,6}[-_.]){0,2}` +
		`(?:your[\w -]*(?:` + secretNoun + `|here|value|id|name|url)|(?:xxx|\*\*\*|\.\.\.|…)[x*._-]*))[\]}]?)$`)
	hexWord = lazy(`^[a-fA-F\d]+$`)
	// capitalised spares the compounds that look random to an English dictionary: Datenbankverbindung.
	capitalised = lazy(`^[A-Z][a-z]+$`)
	// urlExtra is a user with no password, a parameter, or a part that is filled in, such as %kernel.project_dir%.
	urlExtra = lazy(`(//)[a-z_]{1,12}(?::([^@/]*))?@|[?&](\w+)=([^&]*)|\$\{\w+\}|%[a-z_.]+%`)
	// legend explains a value, as in "debug = log each query".
	legend = lazy(`^\w+ = [A-Za-z]+(?:,? [A-Za-z]+)+\.?$`)
	// location tells where a value is: STRIPE_KEY, https://shop.test, ./keys, --password.
	location = lazy(`^(?:[A-Z]+(?:_[A-Z\d]+)+|(?:\w+:)?//[\w.-]*(?:[:/@].*)?|[.~]*/[\w./-]+|--?[a-z-]+)$`)
	// detail is a file, a host, an address, a date or a quantity: keys.yml, bob@shop.test, 2024-05-01, 15m, 86400.
	detail = lazy(`^(?:[\w@./-]*\.[a-z]{2,8}(?:[/:][\w./-]*)?|\d{4}-\d\d-\d\d|\d+(?:[smhd]|ms|[kKMG]i?[bB]?)|\d{1,3}|\d{1,3}00|\d+000)$`)
	// participle reads as grammar, as in "the token is rotated".
	participle = lazy(`^[A-Za-z][a-z]{2,}(?:ed|[ai]ble|ally|tions?|ments?)$`)
	// aspect ends words that are about a secret, as in "key type: ed25519".
	aspect = lazy(`(?i)[ _](?:type|name|id|file|path|url|header|prefix|format|length|size|bits|algorithm|driver|method|mode|` +
		`provider|scopes?|permissions?|policy|lifetime|ttl|expiry|version|owner|contact|seconds|minutes|days|default|example|` +
		`options|values|page|from|at|in|here|see|via|with|by|using|of|it|this|that|which|and|or)\)?$`)
	// technicalTerm only looks like a password: base64url, argon2id, Office365, fail2ban, 1920x1080.
	technicalTerm = lazy(`(?i)\b(?:(?:base|argon|ed|x|curve|secp|prime|sha|hmacsha|blake|aes|chacha|poly|rsa|[hrep]s|pbkdf|pkcs|rfc|` +
		`iso|utf|cp|latin|office|microsoft|route|libx|oauth|tlsv|sslv|http|gpt)\d{1,5}(?:[a-z]{1,3}\d?)?|` +
		`(?:postgres|postgresql|mysql|php|node|java|ubuntu|windows|llama)\d\d?|[a-z]+[24](?:j2?|client|proxy|ban|fa|pdf)|` +
		`1password|\d+(?:bits?|bytes|chars|days|hours|mins|x\d+))\b`)
)

// lazy compiles a pattern on first use, since every command starts with this package.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// ordinaryWords say something about a secret, as in "the password is optional".
const ordinaryWords = ` a an the this that it its there here below above what which same different not no none null nil
 empty blank optional required mandatory used unused unset set sent shown found kept read made built given hidden taken
 written true false yes on off only also now still too just always never in at to of for from by with without via as if
 when and or is are was be has have must should can may will see ask use get leave need needs any all one both either
 your our their valid invalid wrong missing present public private sensitive safe secure insecure strong weak long short
 random unique default fine ok enough old new ready active free todo tbd n/a going being using working hashing dev
 development testing staging prod production live local sandbox personal team internal legacy passwords passphrase pwd
 pin secrets tokens key keys login logout signin signup auth user users username email name id value string text number
 hex json jwt uuid bearer basic oauth sso saml ldap bcrypt plain reset resets recovery change changes manager policy
 rules length strength hash hashes expiry file link links form page field flow prompt check checks support settings
 config setup options details vault keychain 1password bitwarden dashboard console portal panel editor viewer member
 owner database server client service app api `

// defaultPasswords are ordinary, except in an explicit statement.
const defaultPasswords = ` admin test demo password pass secret `

// find returns the values that a sentence states, less the ordinary ones.
func (s statement) find(sentence string) (secrets []string) {
	pattern := s.pattern()
	for _, match := range pattern.FindAllStringSubmatch(sentence, -1) {
		value := strings.Trim(match[pattern.SubexpIndex("value")], quotes+"()")
		noun := pattern.SubexpIndex("noun")
		isAspect := noun > 0 && aspect().MatchString(match[noun])
		isGrammar := !strings.Contains(match[0], ":") && participle().MatchString(value)
		if label := pattern.SubexpIndex("label"); label > 0 && !namesPassword(match[label]) {
			continue
		}
		if value != "" && !isAspect && !isGrammar && !slices.ContainsFunc(strings.Fields(value), s.isOrdinary) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// namesPassword asks the detector, which knows many languages, whether it expects a password after label.
func namesPassword(label string) bool {
	const standIn = "tiger42"
	return slices.Contains(detected(label+standIn), standIn)
}

// detected returns what the built-in rules find in text.
func detected(text string) (secrets []string) {
	detector, _ := detect.New(detect.Options{}) // only a user's rules bring warnings
	findings, _ := detector.NewScanner(detect.Hint{}).Scan([]byte(text), 0, true)
	for _, found := range findings {
		secrets = append(secrets, text[found.Start:found.End])
	}
	return secrets
}

// isPlaceholder reports whether value only stands for one. <k9Xq2Lm7Vb4N> has the form, but is a value.
func isPlaceholder(value string) bool {
	const shortest = 10
	isBlank := blank().MatchString(value) && !hasPasswordLikeWord([]byte(value)) && !hasRandomWord(value, shortest)
	return isBlank || reference().MatchString(value)
}

// hasRandomWord is true of qwxzvbnmlkjhgfds and of deadbeefcafebabe, which need no digit to be a secret.
func hasRandomWord(text string, shortest int) bool {
	separates := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return slices.ContainsFunc(strings.FieldsFunc(text, separates), func(word string) bool {
		isRandom := hexWord().MatchString(word) || detect.LooksRandom([]byte(word)) && !capitalised().MatchString(word)
		return isRandom && len(strings.Trim(word, "xX")) >= shortest
	})
}

// isSecretValue judges an assignment. Classify doubts any URL with a user or a query, so the harmless ones are cut out.
func isSecretValue(key, value string) bool {
	if strings.Contains(value, "://") {
		value = urlExtra().ReplaceAllStringFunc(value, func(extra string) string {
			match := urlExtra().FindStringSubmatch(extra)
			slashes, password, parameter, argument := match[1], match[2], match[3], match[4]
			if isPlaceholder(password) && !isSecretValue(parameter, argument) {
				return slashes
			}
			return extra
		})
	}
	isPlain := detect.Classify(key, withoutNumberedWords([]byte(value))) == detect.Plain && !hasSecretField([]byte(value))
	return !isPlain && !isPlaceholder(value)
}

func (s statement) isOrdinary(word string) bool {
	listed := strings.ToLower(strings.Trim(word, ".,:!*-=|"))
	switch {
	case slices.Contains(strings.Fields(defaultPasswords), listed):
		return !s.explicit
	case listed == "", slices.Contains(strings.Fields(ordinaryWords), listed), isPlaceholder(word), location().MatchString(word):
		return true
	}
	return !s.explicit && (detail().MatchString(word) || isByteCount(word) || technicalTerm().FindString(word) == word)
}

// isByteCount is true of a multiple of 1024, such as 10485760.
func isByteCount(word string) bool {
	number, err := strconv.Atoi(word)
	return err == nil && number%1024 == 0
}

// secretsIn returns what may be a secret in a comment: by the key that it is assigned to, by its shape, or by what the
// sentence says of it.
func secretsIn(text string) (secrets []string) {
	pairs, _ := dotenv.Parse([]byte(strings.TrimLeft(text, "# \t"))) // most comments are no assignment
	for _, pair := range pairs {
		isLegend := legend().MatchString(text) && !detect.SecretField([]byte(pair.Key))
		if !isLegend && isSecretValue(pair.Key, string(pair.Value)) {
			secrets = append(secrets, string(pair.Value))
		}
	}
	sentence := assignmentPattern().ReplaceAllStringFunc(text, func(written string) string {
		match := assignmentPattern().FindStringSubmatch(written)
		key, value := match[1], strings.Trim(match[2], quotes)
		// Classify doubts whatever follows "x =" in a sentence.
		isVariable := key == strings.ToUpper(key) && strings.Contains(written, key+"=")
		isProse := !detect.SecretField([]byte(key)) && !isVariable
		switch {
		case isPlaceholder(value):
		case isProse:
			return " " + key + "= " + value
		case isSecretValue(key, value):
			secrets = append(secrets, value)
		}
		return " ;"
	})
	for word := range strings.FieldsSeq(strings.ReplaceAll(sentence, ",", " ")) {
		if word = strings.Trim(word, quotes+"().,;:"); hasSecretShape(word) {
			secrets = append(secrets, word)
		}
	}
	for _, value := range detected(sentence) {
		if detect.GradeFinding([]byte(value)) == detect.Secret && !(statement{}).isOrdinary(value) {
			secrets = append(secrets, value)
		}
	}
	for _, s := range statements {
		secrets = append(secrets, s.find(sentence)...)
	}
	return secrets
}

// secretsBeside returns what is a secret because the comment is on one. A single word behind a password may be another.
func secretsBeside(key, text string, isBehind bool) []string {
	if !detect.SecretField([]byte(key)) {
		return nil
	}
	if isBehind && strings.Contains(strings.ToUpper(key), "PASS") && !strings.Contains(text, " ") {
		text = "was " + text
	}
	return earlierValue.find(text)
}

// hasSecretShape is true of Winter2024, of a long random word, and of a URL with a password or a token.
func hasSecretShape(word string) bool {
	_, address, isURL := strings.Cut(word, "://")
	authority, rest, _ := strings.Cut(address, "/")
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		user, password, _ := strings.Cut(authority[:at], ":")
		if !isPlaceholder(password) || hasPasswordLikeWord([]byte(user)) {
			return true
		}
	}
	const shortest = 16
	if isURL {
		isOdd := hasPasswordLikeWord([]byte(rest)) || hasRandomWord(rest, shortest)
		return isOdd && detect.Classify("", []byte("https://host/"+rest)) == detect.Secret
	}
	bare := []byte(technicalTerm().ReplaceAllString(strings.ReplaceAll(word, "_", "-"), "word"))
	isName := location().MatchString(word) || detail().MatchString(word)
	return !isPlaceholder(word) && (hasRandomWord(word, shortest) || hasPasswordLikeWord(bare) && (!isName || detect.LooksRandom(bare)))
}
