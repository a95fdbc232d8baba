package detect

import "bytes"

// isInert reports whether value only stands for a secret, or is public.
func isInert(value []byte) bool {
	return isPlaceholder(value) || isReference(value) || isLocation(value) || isPublic(value) || isNotation(value)
}

// isNotation reports whether value is a version, a regular expression, a validation rule or an escaped character.
func isNotation(value []byte) bool {
	value = value[:min(len(value), maxSample)]
	version := bytes.TrimLeft(value, "^~<>=v")
	if n := span(version, func(c byte) bool { return isDigit(c) || c == '.' }); bytes.Count(version[:n], []byte(".")) >= 2 && (n == len(version) || among(version[n], "-+ ")) {
		return true
	}
	return wordList(` \u \x1b \033 \e[ /^ ^( ^[ required| nullable| sometimes| `).any(value, startsFold) ||
		some(value, oneOf("[(\\")) && wordList(` [a-z [a-f [0-9 (?: (?i) \w+ \w* \d+ \s* \s+ `).any(value, containsFold)
}

// nonValues are what a field holds when it has no value: keywords, types and states.
const nonValues wordList = ` null nil none undefined true false yes no on off auto empty unset unknown n/a na nan void any unknown
 string str text varchar char bytes byte int integer number bool boolean object secretstr securestring optional required
 hidden masked redacted filtered sensitive encrypted hashed enabled disabled default prompt ask stdin input value env
 password passwd pass pwd token key apikey todo tbd fixme test example foo bar baz foobar ok include omit same-origin
 write read inherit str? string? string! nonnull `

// fillers are the words of a placeholder.
const fillers wordList = ` your yours example examples placeholder dummy sample fake insert replace paste here todo fixme tbd redacted
 removed hidden masked omitted changeme replaceme notset xxx `

func isPlaceholder(value []byte) bool {
	if len(value) == 0 || nonValues.has(value) || isFiller(value) {
		return true
	}
	if wordList(" example placeholder redacted ").any(value[:min(len(value), maxSample)], containsFold) && !some(value, isPasswordSymbol) {
		return true
	}
	if LooksRandom(value) {
		return false
	}
	if last := value[len(value)-1]; value[0] == '<' && (last == '>' || isWordy(value[1:])) || starts(value, "__") && last == '_' ||
		among(value[0], "[({") && isWordy(bytes.Trim(value, "[](){}")) {
		return true
	}
	if some(value, isDigit) && some(value, isPasswordSymbol) || isMixed(value) && all(value, isAlnum) {
		return false
	}
	var before []byte
	for piece := range pieces(value) {
		if fillers.has(piece) || startsFold(piece, "your") || equalFold(before, "change") && (equalFold(piece, "me") || equalFold(piece, "this")) {
			return true
		}
		before = piece
	}
	return false
}

// isFiller reports whether value is blanked out, in whole or in part: ****, sk-xxxx, abc…xyz.
func isFiller(value []byte) bool {
	value = value[:min(len(value), maxSample)]
	if contains(value, "***") || contains(value, "...") || contains(value, "…") || contains(value, "•") || contains(value, "●") {
		return true
	}
	blanks := 0
	for _, c := range value {
		if among(c, "xX0#-_ ?") {
			blanks++
		}
	}
	return blanks == len(value) || blanks*2 > len(value) && (containsFold(value, "xxxx") || contains(value, "00000000"))
}

// isReference reports whether value is, or has in it, a variable or a slot of a template.
func isReference(value []byte) bool {
	for i, c := range value[:min(len(value), maxSample)] {
		rest := value[i+1:]
		switch {
		case len(rest) == 0:
			return false
		case c == '$' && isVariable(rest, i == 0), c == '%' && isFormatVerb(value[:i], rest):
			return true
		case c == '{' && (rest[0] == '{' && (i == 0 || contains(rest, "}}")) || isSlot(rest, i == 0)):
			return true
		case i == 0 && (c == '<' && among(rest[0], "%?") || c == '{' && among(rest[0], "%\"") || c == '`'):
			return true
		case c == '\\' && rest[0] == '(' && i == 0:
			return true
		}
	}
	return len(value) > 2 && among(value[0], "@!*&:") && isWordy(bytes.Trim(value, "@!*&:"))
}

// isVariable reports whether rest, which follows a dollar sign, names a variable or a command.
func isVariable(rest []byte, whole bool) bool {
	if rest[0] == '{' || rest[0] == '(' {
		name := bytes.TrimLeft(rest, "{( ")
		name = name[:span(name, isWordByte)]
		return whole && len(name) == 0 && len(rest) <= 2 || len(name) > 0 && (whole || some(rest, oneOf("})"))) && isIdentifier(name)
	}
	name := rest[:span(rest, isWordByte)]
	if after := rest[len(name):]; len(after) > 0 && (some(after, isPasswordSymbol) && !contains(after, "$") || !among(after[0], ".:-[/\"'$,;)@")) {
		return false
	}
	if after := rest[len(name):]; starts(after, "$") && some(after, isDigit) && some(after, isLower) && !inDictionary(name) {
		return false // dollar signs for the letter s
	}
	if whole {
		return len(name) == 1 && len(rest) == 1 || len(name) > 1 && isIdentifier(name)
	}
	return len(name) >= 4 && !some(name, isLower) && isWordy(name)
}

// isIdentifier reports whether name is one that a person would give a variable.
func isIdentifier(name []byte) bool {
	if len(name) == 0 || isDigit(name[0]) && len(name) > 1 {
		return false
	}
	t := textureOf(name)
	return t.wordy > t.odd || len(name) <= 3 && pieceLen(name) == len(name) ||
		!some(name, isLower) && (some(name, is('_')) || all(name, isUpper)) || all(name, isLower) && len(name) < 8
}

// isSlot reports whether rest, which follows a brace, fills a template's slot.
func isSlot(rest []byte, whole bool) bool {
	end := bytes.IndexByte(rest[:min(len(rest), maxName)], '}')
	if end < 0 {
		return false
	}
	name := rest[:span(rest, isWordByte)]
	return whole && end == len(rest)-1 && (end <= 1 || isIdentifier(name) && among(rest[len(name)], "}.[(:!-|, ")) || len(name) >= 3 && isWordy(name) && textureOf(name).wordy > 0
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
	if wordList(" arn: vault: env: file: ref+ ssm: secret: keyring: kms: enc[ enc( $ansible_vault @microsoft.keyvault ").any(value, startsFold) {
		return !isGenerated(value) || !all(value[span(value, isLetter)+1:], isAnyBase64)
	}
	if len(value) > 3 && isLetter(value[0]) && starts(value[1:], `:\`) {
		return true
	}
	rooted := wordList(" / ./ ../ ~/ ").any(value, startsFold)
	if t := textureOf(value); (rooted || bytes.Count(value, []byte("/")) > 0 && !some(value, isUpper)) &&
		all(value, func(c byte) bool { return isDotted(c) || among(c, "/~ ") }) && (t.wordy >= t.odd || rooted && (!some(value, isUpper) || inDictionary(bytes.SplitN(value, []byte("/"), 3)[1]))) {
		return true
	}
	return all(value, func(c byte) bool { return isDotted(c) || c == '/' }) &&
		wordList(" .pem .key .json .txt .p12 .pfx .jks .crt .pub .yaml .yml .env .gpg .png .jpg .pdf .gz .zip .csv .js .go .py .html ").any(value, endsFold)
}

// isPublic reports whether value is a public key, a certificate or a labelled digest.
func isPublic(value []byte) bool {
	return wordList(` ssh-rsa ssh-ed25519 ssh-dss ecdsa-sha2- aaaab3nzac1 aaaac3nzac1 aaaae2vjzhnh pk_live_ pk_test_ age1 sha1- sha256-
 sha384- sha512- sha1: sha256: sha512: md5: h1: miibijanbgkqhkig9w0baqefaaoc miicijanbgkqhkig9w0baqefaaoc migfma0gcsqgsib3dqebaquaa4gn
 mfkwewyhkozizj0caqyi mcowbqydk2vwayea ls0tls1crudjtibdrvju ls0tls1crudjtibqvujm sb_publishable_ `).any(value, startsFold)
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
