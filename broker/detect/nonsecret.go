package detect

import "bytes"

// isNonSecret reports whether value only stands for a secret, or is public.
func isNonSecret(value []byte) bool {
	return isPlaceholder(value) || isReference(value) || isLocation(value) || isPublic(value) || isNotation(value) ||
		isTechnicalTerm(value)
}

// isNotation reports whether value is a version, a regular expression, a validation rule or an escaped character.
func isNotation(value []byte) bool {
	value = value[:min(len(value), maxSample)]
	version := bytes.TrimLeft(value, "^~<>=v")
	n := span(version, func(c byte) bool { return isDigit(c) || c == '.' })
	dots := bytes.Count(version[:n], []byte("."))
	if (dots >= 2 || dots == 1 && n == len(value)) && (n == len(version) || among(version[n], "-+ ")) {
		return true
	}
	const openings wordList = ` \u \x1b \033 \e[ /^ ^( ^[ qr/ \. \< &lt; &#x3c; required| nullable| sometimes|
 required, min: max: varchar( `
	const patterns wordList = ` [a-z [a-f [0-9 (?: (?i) \w+ \w* \d+ \s* \s+ `
	return openings.any(value, startsFold) || some(value, oneOf("[(\\")) && patterns.any(value, containsFold)
}

// isTechnicalTerm reports whether value names an algorithm, a standard or a type: Uint8Array, ecdsa-sha2-nistp256.
func isTechnicalTerm(value []byte) bool {
	const numbered wordList = ` aws sha md aes pbkdf argon utf base oauth rfc iso uint int float mlkem nistp secp pkcs
 chacha blake ed hs rs es gpt latin tlsv http ipv `
	if wordList(" aes/ rsa/ des/ desede/ pbewith pbkdf2with ").any(value, startsFold) && len(value) < 48 { // Java's
		return true
	}
	var before []byte
	rest := make([][]byte, 0, maxName)
	terms, others := 0, 0
	for piece := range pieces(value[:min(len(value), maxName)]) {
		if isDigit(piece[0]) && len(before) > 1 && numbered.has(before) && !starts(piece, "123") {
			terms += len(before) + len(piece)
		} else {
			rest = append(rest, piece)
		}
		before = piece
	}
	if terms == 0 {
		return false
	}
	for _, piece := range rest {
		if !numbered.has(piece) && !inDictionary(piece) {
			others += len(piece)
		}
	}
	return others <= terms && countSigns(value) <= 1
}

// isSelector reports whether value finds or styles an element of a page: #add-password, //input, mdi-lock.
func isSelector(value []byte) bool {
	isName := among(value[0], "#.") && isWordy(value[1:]) && (some(value, oneOf("-_ ")) || namesSecret(value[1:]))
	const openings wordList = ` input[ input# input. button[ [name= [type= [id= [data- //input //* //div xpath= css=
 mdi- mdi: fa- icon- bi- text- form- id= name= `
	return isName || openings.any(value, startsFold)
}

// nonValues are what a field holds when it has no value: keywords, types and states.
const nonValues wordList = ` b64enc b64dec null nil none undefined true false yes no on off auto empty unset unknown n/a na nan void
 any unknown string str text varchar char bytes byte int integer number bool boolean object secretstr securestring
 optional required hidden masked redacted filtered sensitive encrypted hashed enabled disabled default prompt ask stdin
 input value env password passwd pass pwd token key apikey todo tbd fixme test example foo bar baz foobar ok include
 omit same-origin write read inherit str? string? string! nonnull fail compat files define undef checkbox
 bcrypt scrypt argon2 argon2id plaintext cleartext not-needed `

const (
	// fillers make a placeholder of whatever they are in.
	fillers wordList = ` example examples placeholder dummy todo fixme tbd redacted changeme replaceme notset omitted xxx `
	// mildFillers do so before or after a word such as "token" or "me". Summer_Is_Here is a password.
	mildFillers wordList = ` sample fake mock insert replace change paste here removed hidden masked `
)

func isPlaceholder(value []byte) bool {
	isKeyword := nonValues.has(value) || captions.has(value) || bytes.Equal(value, []byte("SECRET"))
	if len(value) == 0 || isKeyword || isFiller(value) {
		return true
	}
	head, last := value[:min(len(value), maxSample)], value[len(value)-1]
	switch {
	case wordList(" example placeholder redacted ").any(head, containsFold) && !some(value, oneOf("!@#$^&*~?")),
		contains(head, "XXXXXXXX"):
		return true
	case LooksRandom(value):
		return false
	case value[0] == '<' && (last == '>' || isWordy(value[1:span(value, not(is('>')))])), starts(value, "__") && last == '_', // <key>, __KEY__
		among(value[0], "[({") && isWordy(bytes.Trim(value, "[](){}")): // [key]
		return true
	case some(value, isDigit) && some(value, isPasswordSymbol), isMixed(value) && all(value, isAlnum):
		return false
	}
	mild, object := false, countPieces(head) == 1
	for piece := range pieces(head) {
		if fillers.has(piece) || startsFold(piece, "your") {
			return true
		}
		mild = mild || mildFillers.has(piece)
		object = object || wordStrength(piece, nil) > harmless || wordList(" me this it value goes with before ").has(piece)
	}
	return mild && object
}

// isFiller reports whether value is blanked out, in whole or in part: ****, sk-xxxx, abc…xyz.
func isFiller(value []byte) bool {
	value = value[:min(len(value), maxSample)]
	if contains(value, "***") || contains(value, "...") || bytes.ContainsAny(value, "…•●") {
		return true
	}
	if len(value) >= 8 && bytes.Count(value, value[:1]) == len(value) && isLetter(value[0]) {
		return true
	}
	blanks := 0
	for _, c := range value {
		if among(c, "xX0#-_ ?*") {
			blanks++
		}
	}
	return blanks == len(value) || blanks*2 > len(value) && (containsFold(value, "xxxx") || contains(value, "00000000"))
}

// isReference reports whether value is, or has in it, a variable or a slot of a template.
func isReference(value []byte) bool {
	if len(value) < 2 {
		return false
	}
	for i, c := range value[:min(len(value)-1, maxSample)] {
		switch rest := value[i+1:]; {
		case c == '$' && isVariable(rest, i == 0), c == '%' && isFormatVerb(value[:i], rest):
			return true
		case c == '{' && (rest[0] == '{' && (i == 0 || contains(rest, "}}")) || isSlot(rest, i == 0)):
			return true
		}
	}
	isCommand := value[0] == '`' && (some(value, isBlank) || contains(value[1:], "`"))
	isTemplate := wordList(` <% <? {% {" \( `).any(value, startsFold)
	name := bytes.Trim(value, "@!")
	isFiltered := len(name) <= len(value)-2 && isWordy(name) && (!some(name, isLower) || some(name, is('.'))) // @TOKEN@
	return isCommand || isTemplate || isFiltered
}

// isVariable reports whether rest, which follows a dollar sign, names a variable or a command.
func isVariable(rest []byte, whole bool) bool {
	if rest[0] == '{' || rest[0] == '(' {
		name := bytes.TrimLeft(rest, "{( ")
		name = name[:span(name, isWordByte)]
		return whole && len(name) == 0 && len(rest) <= 2 || (whole || some(rest, oneOf("})"))) && isIdentifier(name)
	}
	name := rest[:span(rest, isWordByte)]
	switch after := rest[len(name):]; {
	case starts(after, "->") && isIdentifier(name), whole && len(after) == 0 && some(name, is('_')) && !isMixed(name):
		return true
	case len(after) > 0 && (some(after, isPasswordSymbol) && !contains(after, "$") || !among(after[0], ".:-[/\\\"'$,;)@")):
		return false // $ecret!
	case starts(after, "$") && some(after, isLower) && !inDictionary(name) && !namesSecret(name):
		return false // $un$hine
	case !whole:
		return len(name) >= 4 && !some(name, isLower) && isWordy(name) // prefix-$TOKEN
	case len(name) >= 7 && isWordAndNumber(name) && some(name, isLower) && isDigit(name[len(name)-2]) && !namesSecret(name):
		return false // $ummer2024
	}
	return len(name) == 1 && len(rest) == 1 || len(name) > 1 && isIdentifier(name)
}

// isIdentifier reports whether name is one that a person would give a variable.
func isIdentifier(name []byte) bool {
	if len(name) == 0 || isDigit(name[0]) && len(name) > 1 {
		return false
	}
	t := compositionOf(name)
	return t.words > t.other || len(name) <= 3 && pieceLen(name) == len(name) ||
		!some(name, isLower) && (some(name, is('_')) || all(name, isUpper)) || all(name, isLower) && len(name) < 8
}

// isSlot reports whether rest, which follows a brace, fills a template's slot.
func isSlot(rest []byte, whole bool) bool {
	rest = bytes.TrimPrefix(rest, []byte("@")) // Ruby's #{@password}
	end := bytes.IndexByte(rest[:min(len(rest), maxName)], '}')
	if end < 0 {
		return false
	}
	name := rest[:span(rest, isWordByte)]
	isExpression := end <= 1 || isIdentifier(name) && among(rest[len(name)], "}.[(:!-|, ")
	return whole && end == len(rest)-1 && isExpression || len(name) >= 3 && isWordy(name) && compositionOf(name).words > 0
}

func isFormatVerb(before, rest []byte) bool {
	if len(before) > 0 && !isWordy(before) {
		return false
	}
	if rest[0] == '(' {
		return contains(rest, ")s")
	}
	if name := span(rest, isDotted); name > 1 && name < len(rest) && among(rest[name], "%(") {
		return isIdentifier(rest[:name])
	}
	verb := bytes.TrimLeft(rest, "#+-.*0123456789[]")
	return len(verb) > 0 && among(verb[0], "svqdxrwT@") && (len(verb) == 1 || !isAlnum(verb[1]) && !some(verb[1:], isDigit))
}

// isLocation reports whether value says where a secret is kept.
func isLocation(value []byte) bool {
	if n := span(value, isDotted); n > 0 && starts(value[n:], "://") || starts(value, "//www.") {
		return true
	}
	const stores wordList = ` arn: urn: unix: vault: env: file: ref+ ssm: secret: keyring: kms: enc[ enc( env( $ansible_vault
 @microsoft.keyvault [parameters( [variables( `
	const extensions wordList = ` .pem .key .json .txt .p12 .pfx .jks .crt .pub .yaml .yml .env .gpg .png .jpg .pdf .gz
 .zip .mjs .cjs .ts .csv .js .go .py .html `
	switch {
	case some(value, oneOf(":+[(_.")) && stores.any(value, startsFold):
		return !isGenerated(value) || !all(value[span(value, isLetter)+1:], isAnyBase64)
	case !all(value, func(c byte) bool { return isDotted(c) || among(c, "/~ ") }):
		return isRooted(value) && value[1] == ':' // C:\keys
	case some(value, is('.')) && extensions.any(value, endsFold):
		return true
	case !some(value, is('/')):
		return false
	}
	made, lowerCase := compositionOf(value), !some(value, isUpper)
	if isRooted(value) {
		return made.words >= made.other || lowerCase || inDictionary(bytes.SplitN(value, []byte("/"), 3)[1])
	}
	return lowerCase && (made.words >= made.other || some(value[max(0, len(value)-5):], is('.')))
}

// isPublic reports whether value is a public key, a certificate, a labelled digest or an account's public name.
func isPublic(value []byte) bool {
	isEthereumAddress := len(value) == 42 && starts(value, "0x") && all(value[2:], isHex)
	if isEthereumAddress || endsFold(value, ".apps.googleusercontent.com") {
		return true
	}
	return wordList(` ssh-rsa ssh-ed25519 ssh-dss ecdsa-sha2- aaaab3nzac1 aaaac3nzac1 aaaae2vjzhnh pk_live_ pk_test_
 age1 sha1- sha256- sha384- sha512- sha1: sha256: sha512: md5: h1: miibijanbgkqhkig9w0baqefaaoc
 miicijanbgkqhkig9w0baqefaaoc migfma0gcsqgsib3dqebaquaa4gn mfkwewyhkozizj0caqyi mcowbqydk2vwayea ls0tls1crudjtibdrvju
 ls0tls1crudjtibqvujm sb_publishable_ phc_ `).any(value, startsFold)
}

func isUUID(value []byte) bool {
	if len(value) != 36 {
		return false
	}
	for i, c := range value {
		if dash := i == 8 || i == 13 || i == 18 || i == 23; dash != (c == '-') || !dash && !isHex(c) {
			return false
		}
	}
	return true
}

// hasDigest reports whether all that is random in value is hexadecimal, as in a commit, a UUID or a cache key.
func hasDigest(value []byte) bool {
	found := false
	for len(value) > 0 {
		segment := value[:span(value, isAlnum)]
		value = value[min(len(segment)+1, len(value)):]
		if all(bytes.TrimPrefix(segment, []byte("0x")), isHex) {
			found = found || len(segment) >= 7
		} else if LooksRandom(segment) {
			return false
		}
	}
	return found
}

func isTimestamp(value []byte) bool {
	return len(value) >= 10 && all(value[:4], isDigit) && value[4] == '-' && value[7] == '-' &&
		all(value, func(c byte) bool { return isDigit(c) || among(c, "-:.+TZ") })
}
