package detect

import (
	"bytes"
	"strings"
	"sync"

	"pentect/bindings"
)

// strength is how firmly a field's name says that its value is a secret.
type strength uint8

const (
	harmless strength = iota
	faint             // key, session: only a value that can be nothing else
	likely            // stripe_key, token_for_ci: any random value
	token             // api_key, client_secret: any value but words
	password          // any value at all
)

// maxName is the length of the longest field name.
const maxName = 96

// SecretField reports whether a field name (password, apiKey, x-auth-token) says that its value is a secret.
func SecretField(name []byte) bool { return strengthOf(name) >= likely }

const (
	// variants end a name without changing what it stands for.
	variants wordList = ` value val string str text plain plaintext raw data b base hex encoded bytes pem json v prod
 production dev development staging stage test live local old new current previous default confirm confirmation again
 primary secondary backup ro rw ident material content `
	// qualifiers do so after a secret's name only: PASSWORD_ADMIN is a password, but DB_ADMIN no database.
	qualifiers wordList = ` readonly readwrite admin root master main eu us qa uat sandbox ci alt temp tmp clear cleartext
 repeat equals equal ignore case `
	// aspects end a name that stands for something about a secret.
	aspects wordList = ` id ids name names file files filename path dir directory url uri endpoint host port type types
 kind length len size bits ttl expiry expires expiration lifetime timeout age at in on time date count limit max min
 policy ref arn header prefix suffix pattern regex regexp format field label hint prompt placeholder message msg error
 err enabled required mode method provider algorithm alg version hash digest checksum sha md fingerprint thumbprint
 index idx pos store source env var class description title scope scopes issuer audience user username email status
 state strength usage helper alias location selector etag sock socket pub public `
	// publicKinds come before "key" or "token" in the name of one that is no secret.
	publicKinds wordList = ` public pub publishable site page pagination next continuation cursor sync idempotency
 cache sort partition foreign object row hash range lookup dedup dedupe translation project issue host gpg kms
 map index unique shard storage cancellation cancel socket websocket eos bos pad unk sep mask max min num total
 existing has is use show hide enable require `
	// secretKinds come before "key" in the name of one that is a secret.
	secretKinds wordList = ` api secret private priv access auth signing sign encryption encrypt enc decryption master
 app application client license licence account shared preshared subscription admin service role hmac aes crypto cipher
 session consumer integration write deploy webhook jwt server unseal recovery security developer ingest token `
	// messageKinds are in the name of a caption, an error or an action: wrongPassword, ERR_TOKEN.
	messageKinds wordList = ` wrong invalid err error bad missing forgot change reset label enter edit toggle add no msg `
	// codeKinds come before "code" in the name of one that is a secret.
	codeKinds    wordList = ` pin pass auth authorization access recovery backup secret license licence activation `
	notPasswords wordList = ` bypass compass surpass trespass overpass underpass encompass lowpass highpass bandpass
 multipass onepass renderpass subpass askpass getpass minipass oldpwd getpwd `
	// passKinds come before "pass" where it means a go at something.
	passKinds wordList = ` first second third last next final single one two low high render compiler test tests proxy
 fastcgi uwsgi grpc must should all no boarding `
)

// role says which of the lists above have a word. Names are common in source code, so these get a map.
type role uint8

const (
	variant role = 1 << iota
	aspect
	publicKind
	secretKind
	qualifier
)

var roles = sync.OnceValue(func() map[string]role {
	roles := map[string]role{}
	lists := map[role]wordList{
		variant: variants, qualifier: qualifiers, aspect: aspects, publicKind: publicKinds, secretKind: secretKinds,
	}
	for r, list := range lists {
		for word := range strings.FieldsSeq(string(list)) {
			roles[word] |= r
		}
	}
	return roles
})

func roleOf(word []byte) role { return lookUpFold(roles(), word) }

func strengthOf(name []byte) strength {
	st, _ := rateName(name)
	return st
}

// rateName judges a name by its last word that matters, and the word before. It is suffixed
// if it would be a token's or a password's but for unknown words at its end: password_billing.
func rateName(name []byte) (st strength, suffixed bool) {
	var store [24][]byte
	words := append(store[:0], nil, nil)
	for piece := range pieces(name[max(0, len(name)-maxName):]) {
		if equalFold(piece, "for") && len(words) > 2 && wordStrength(words[len(words)-1], nil) >= token {
			break // passwordForUser
		}
		if !isDigit(piece[0]) && len(words) < cap(words) {
			words = append(words, piece)
		}
	}
	for last := len(words) - 1; last >= 2; last-- {
		word, before := words[last], words[last-1]
		st = wordStrength(word, before)
		switch {
		case st == token && equalFold(before, "key") && roleOf(words[last-2])&publicKind != 0:
			return harmless, false // .NET's PublicKeyToken
		case st > harmless && !suffixed:
			return st, false
		case st >= token:
			return likely, !equalFold(word, "token")
		case st > harmless:
			return faint, false
		}
		r := roleOf(word)
		if r&(variant|aspect) == aspect {
			break
		}
		suffixed = suffixed || r&(variant|qualifier) == 0
	}
	return harmless, false
}

func wordStrength(word, before []byte) strength {
	var lower [32]byte
	word = word[max(0, len(word)-len(lower)):]
	for i, c := range word {
		lower[i] = toLower(c)
	}
	switch string(lower[:len(word)]) {
	case "pass":
		return unless(passKinds.has(before), password)
	case "pw", "pswd", "psw", "pword", "pswrd", "passwrd", "passw", "paswd", "pasword", "passwords",
		"senha", "contrasena", "wachtwoord", "kennwort", "haslo", "parola", "sifre", "salasana", "losenord", "mdp",
		"mnemonic", "psk":
		return password
	case "community":
		return unless(!wordList(" snmp ro rw read write ").has(before), password)
	case "passe":
		return unless(!equalFold(before, "de"), password)
	case "hash":
		return unless(!equalFold(before, "api"), token) // Telegram's
	case "word", "phrase":
		return unless(!wordList(" pass seed recovery secret ").has(before), password)
	case "pin":
		const owners wordList = ` user card admin atm sim hsm security account token device login bank the your my `
		return unless(before != nil && !owners.has(before), password)
	case "tkn", "scrt", "authtok", "clave", "chave", "secreto", "secreta":
		return token
	case "tok", "sec":
		return unless(roleOf(before)&secretKind == 0, token)
	case "key":
		return keyStrength(before)
	case "keys", "tokens", "secrets", "apikeys":
		if roleOf(before)&secretKind != 0 || equalFold(word, "apikeys") {
			return likely
		}
		return unless(roleOf(before)&publicKind != 0, faint)
	case "credential", "credentials", "creds", "cred", "jwt", "bearer", "pepper", "auth", "authorization":
		return likely
	case "pat", "salt", "seed", "otp", "totp", "cookie", "sas", "sk", "api":
		if before != nil {
			return likely
		}
		return faint
	case "session", "signature", "sig", "hmac", "encrypt":
		return faint
	case "sid":
		return unless(before != nil && !equalFold(before, "connect"), faint)
	case "sessionid", "jsessionid", "phpsessid":
		return likely
	case "base":
		return unless(!equalFold(before, "key"), token)
	case "id":
		return unless(!equalFold(before, "secret"), likely) // Vault's, but elsewhere a secret's name
	case "code":
		if wordList(" pin pass ").has(before) {
			return password
		}
		return unless(!codeKinds.has(before), likely)
	}
	return compoundStrength(word, before)
}

// compoundStrength judges a word by its end, as PGPASSWORD and authtoken need.
func compoundStrength(word, before []byte) strength {
	ends := func(end string) bool { return endsFold(word, end) }
	stem := func(end string) role { return roleOf(word[:len(word)-len(end)]) }
	switch {
	case len(word) < 3:
		return harmless
	case ends("password"), ends("passwd"), ends("passphrase"), ends("passcode"), ends("passwort"), ends("depasse"),
		startsFold(word, "password") && roleOf(word[len("password"):])&variant != 0:
		const switches wordList = ` has is use show hide require forgot existing `
		return unless(equalFold(word, "htpasswd") || switches.has(before), password)
	case ends("pass"), ends("pwd"), ends("rootpw"), ends("bindpw"), ends("adminpw"), ends("userpw"), ends("masterauth"):
		return unless(notPasswords.has(word), password)
	case ends("secret"):
		return unless(wordList(" existing pull has is use ").has(before), token)
	case ends("token"):
		isPublic := roleOf(before)&publicKind != 0 && !wordList(" project site storage sync ").has(before)
		return unless(isPublic || stem("token")&publicKind != 0, token)
	case ends("key"):
		return unless(stem("key")&secretKind == 0, token)
	}
	return harmless
}

func keyStrength(before []byte) strength {
	switch {
	case before == nil:
		return faint
	case roleOf(before)&secretKind != 0:
		return token
	case equalFold(before, "storage"), equalFold(before, "data"):
		return faint
	}
	return unless(roleOf(before)&publicKind != 0, likely)
}

func unless(exception bool, st strength) strength {
	if exception {
		return harmless
	}
	return st
}

// labelOf turns a field name into a label. A name that may itself be a secret gives the default label.
func labelOf(name []byte) string {
	for _, receiver := range [...]string{"self.", "this.", "process.env.", "-D"} {
		name = bytes.TrimPrefix(name, []byte(receiver))
	}
	name, _, _ = bytes.Cut(name, []byte(".equals"))
	if len(name) > 48 {
		name = name[bytes.LastIndexByte(name, '.')+1:]
	}
	for part := range bytes.FieldsFuncSeq(name, func(r rune) bool { return r > 0x7f || !isAlnum(byte(r)) }) {
		if LooksRandom(part) {
			return bindings.DefaultLabel
		}
	}
	return bindings.Label(string(name))
}
