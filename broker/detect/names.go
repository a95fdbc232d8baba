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
	variants wordList = ` value val string str text plain plaintext raw data b base hex encoded bytes pem json v prod production dev
 development staging stage test live local old new current previous default confirm confirmation again primary secondary
 backup ro rw ident `
	// aspects end a name that stands for something about a secret.
	aspects wordList = ` id ids name names file files filename path dir directory url uri endpoint host port type types kind length len
 size bits ttl expiry expires expiration lifetime timeout age at in on time date count limit max min policy ref arn header prefix
 suffix pattern regex regexp format field label hint prompt placeholder message msg error err enabled required mode method provider
 algorithm alg version hash digest checksum sha md fingerprint thumbprint index idx pos store source env var class description
 title scope scopes issuer audience user username email status state strength usage helper alias location selector etag sock socket `
	// publicKinds come before "key" or "token" in the name of one that is no secret.
	publicKinds wordList = ` public pub publishable site page pagination next continuation cursor sync idempotency cache sort partition
 foreign object row hash range routing lookup dedup dedupe translation project issue host gpg kms map index unique shard storage
 cancellation cancel eos bos pad unk sep mask max min num total existing has is use show hide enable require `
	// secretKinds come before "key" in the name of one that is a secret.
	secretKinds wordList = ` api secret private priv access auth signing sign encryption encrypt enc decryption master app application
 client license licence account shared preshared subscription admin service role hmac aes crypto cipher session consumer
 integration write deploy webhook jwt server unseal recovery security developer ingest token `
	notPasswords wordList = ` bypass compass surpass trespass overpass underpass encompass lowpass highpass bandpass multipass onepass
 renderpass subpass askpass getpass minipass oldpwd getpwd `
	// passKinds come before "pass" where it means a go at something.
	passKinds wordList = ` first second third last next final single one two low high render compiler test tests proxy fastcgi uwsgi
 grpc must should all no boarding `
)

// role says which of the lists above have a word. Names are common in source code, so these get a map.
type role uint8

const (
	variant role = 1 << iota
	aspect
	publicKind
	secretKind
)

var roles = sync.OnceValue(func() map[string]role {
	roles := map[string]role{}
	for r, list := range map[role]wordList{variant: variants, aspect: aspects, publicKind: publicKinds, secretKind: secretKinds} {
		for word := range strings.FieldsSeq(string(list)) {
			roles[word] |= r
		}
	}
	return roles
})

func roleOf(word []byte) role { return lookUpFold(roles(), word) }

// strengthOf judges a name by its last word that matters, and the word before.
func strengthOf(name []byte) strength {
	var store [24][]byte
	words := store[:0]
	for piece := range pieces(name[max(0, len(name)-maxName):]) {
		if !isDigit(piece[0]) && len(words) < cap(words) {
			words = append(words, piece)
		}
	}
	for last, limit := len(words)-1, password; last >= 0; last-- {
		var before []byte
		if last > 0 {
			before = words[last-1]
		}
		if last > 1 && roleOf(words[last-2])&publicKind != 0 && equalFold(before, "key") && equalFold(words[last], "token") {
			break // .NET's PublicKeyToken
		}
		if st := wordStrength(words[last], before); st > harmless {
			if limit == likely && st <= likely {
				return faint
			}
			return min(st, limit)
		}
		if r := roleOf(words[last]); r&variant != 0 {
			continue
		} else if r&aspect != 0 {
			break
		}
		limit = likely
	}
	return harmless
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
	case "pw", "pswd", "psw", "pword", "senha", "contrasena", "wachtwoord", "kennwort", "mnemonic", "psk":
		return password
	case "word", "phrase":
		return unless(!wordList(" pass seed recovery secret ").has(before), password)
	case "pin":
		return unless(before != nil && !wordList(" user card admin atm sim hsm security account token device login bank the your my ").has(before), password)
	case "key":
		return keyStrength(before)
	case "keys", "tokens", "secrets", "passwords":
		if roleOf(before)&secretKind != 0 {
			return likely
		}
		return unless(roleOf(before)&publicKind != 0, faint)
	case "credential", "credentials", "creds", "cred", "jwt", "bearer", "pepper", "auth", "authorization":
		return likely
	case "pat", "salt", "seed", "otp", "totp", "cookie", "sas":
		if before != nil {
			return likely
		}
		return faint
	case "session", "signature", "sig", "hmac":
		return faint
	case "sid":
		return unless(before != nil && !equalFold(before, "connect"), faint)
	case "sessionid", "jsessionid", "phpsessid":
		return likely
	case "base":
		return unless(!equalFold(before, "key"), token)
	case "id":
		return unless(!equalFold(before, "secret"), faint) // Vault's, but elsewhere a secret's name
	case "code":
		if wordList(" pin pass ").has(before) {
			return password
		}
		return unless(!wordList(" auth authorization access recovery backup secret ").has(before), likely)
	}
	return compoundStrength(word, before)
}

// compoundStrength judges a word by its end, as PGPASSWORD and authtoken need.
func compoundStrength(word, before []byte) strength {
	switch {
	case len(word) < 3:
		return harmless
	case endsFold(word, "password"), endsFold(word, "passwd"), endsFold(word, "passphrase"), endsFold(word, "passcode"), endsFold(word, "passwort"):
		return unless(equalFold(word, "htpasswd") || wordList(" has is use show hide require forgot existing ").has(before), password)
	case endsFold(word, "pass"), endsFold(word, "pwd"), equalFold(word, "rootpw"), equalFold(word, "bindpw"),
		equalFold(word, "masterauth"):
		return unless(notPasswords.has(word), password)
	case endsFold(word, "secret"):
		return unless(wordList(" existing pull has is use ").has(before), token)
	case endsFold(word, "token"):
		return unless(roleOf(before)&publicKind != 0 && !wordList(" project site storage sync ").has(before) || roleOf(word[:len(word)-len("token")])&publicKind != 0, token)
	case endsFold(word, "key"):
		return unless(roleOf(word[:len(word)-len("key")])&secretKind == 0, token)
	}
	return harmless
}

func keyStrength(before []byte) strength {
	switch {
	case before == nil:
		return faint
	case roleOf(before)&secretKind != 0:
		return token
	case equalFold(before, "storage"):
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
