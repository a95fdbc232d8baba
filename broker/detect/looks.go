package detect

import (
	"bytes"
	"strings"
)

// The functions here say what a value looks like, whatever its name.

// isGenerated reports whether value is one random token.
func isGenerated(value []byte) bool {
	if !all(value, isGraphic) || !some(value, isLetter) || !LooksRandom(value) || isTimestamp(value) || isJoinedName(value) {
		return false
	}
	// Without a digit, it may yet be an identifier made of abbreviations.
	joined := some(value, oneOf("_.-"))
	return some(value, isDigit) || len(value) >= 12 && (!joined || changesCaseOften(value)) ||
		len(value) >= 24 && some(value, isUpper)
}

// isJoinedName accepts a name made of words and abbreviations: nettle_hmac_ripemd160_set_key, fs.s3.cse.kms.keyId.
func isJoinedName(value []byte) bool {
	parts := 0
	isPart := func(part []byte) bool {
		parts++
		n := countPieces(part)
		return len(part)+2*n <= 13 || n <= 4 && isMostlyWords(part) || isTechnicalTerm(part) ||
			len(part) <= 12 && all(part, isLower) && some(value, is('.'))
	}
	isJoiner := func(c byte) bool { return isDotted(c) || among(c, "/:#") }
	return !all(value, isAlnum) && all(value, isJoiner) && allSegments(value, isPart) && parts >= 3 &&
		(compositionOf(value).words > 0 || bytes.Count(value, []byte(".")) == parts-1 && !some(value, isUpper))
}

// isShortRandom accepts what is too short for LooksRandom, such as 482913 or x7k2p9, but not sha256 or utf8mb4.
func isShortRandom(value []byte) bool {
	short := len(value) >= 6 && len(value) < 2*minPart
	return short && (all(value, isDigit) || compositionOf(value).words == 0 && countPieces(value) > 4)
}

// isRandomPassword reports whether value is as a password manager makes them: k7Q(x#9zR.
func isRandomPassword(value []byte) bool {
	if len(value) < 8 || all(value, isTokenByte) || !all(value, isLoginByte) || !some(value, isLower) || !some(value, isUpper) {
		return false
	}
	isSlot := among(value[0], "${%") && among(value[len(value)-1], "})%")
	if isSlot || compositionOf(value).words*4 > len(value) || contains(value, "://") || starts(value, "ENC[") {
		return false
	}
	signs := countSigns(value[1:])
	return (signs >= 2 || signs == 1 && some(value[1:], isDigit)) && !isNotation(value) && !isFiller(value)
}

// countSigns counts the kinds of signs in value that a name or a call does not have.
func countSigns(value []byte) (kinds int) {
	for _, kind := range [...]string{"!", "@", "#", "^", "~", "|", ";", "?", "=", "*", "%", "&", "$", "+", "<>", "/", "{}"} {
		if bytes.ContainsAny(value, kind) {
			kinds++
		}
	}
	if hasStrayBracket(value) {
		kinds++
	}
	return kinds
}

// hasStrayBracket reports whether a bracket is left open, or closes before it opens.
func hasStrayBracket(value []byte) bool {
	var depth [3]int
	for _, c := range value[:min(len(value), maxSample)] {
		if k := strings.IndexByte("([{)]}", c); k >= 0 {
			depth[k%3] += 1 - k/3*2
			if depth[k%3] < 0 {
				return true
			}
		}
	}
	return depth != [3]int{}
}

// changesCaseOften reports whether value has more pieces than any identifier of its length: kQ7xTb2M.
func changesCaseOften(value []byte) bool { return countPieces(value)*7 >= len(value)*2 }

func countPieces(text []byte) (count int) {
	for range pieces(text) {
		count++
	}
	return count
}

// looksChosen reports whether value is as a person makes a password under the usual rules: p@ss1 or Summer2024.
func looksChosen(value []byte) bool {
	if len(value) < 6 || !some(value, isLetter) || some(value, isBlank) || isTimestamp(value) {
		return false
	}
	if some(value[1:], isPasswordSymbol) {
		return some(value, isDigit) || some(value, isUpper) && some(value[1:len(value)-1], isPasswordSymbol)
	}
	if len(value) < 8 || !isUpper(value[0]) || !isMixed(value) || some(value, oneOf("/:(")) {
		return false
	}
	for piece := range pieces(value) {
		if len(piece) >= 2 && isDigit(piece[0]) && !wordList(" 16 32 64 128 224 256 384 512 ").has(piece) {
			return true
		}
	}
	return false
}

// isWordAndNumber accepts tiger42 and s3cr3t.
func isWordAndNumber(value []byte) bool {
	return len(value) >= 6 && all(value, isAlnum) && isLetter(value[0]) && some(value, isDigit) && !isTechnicalTerm(value)
}

// looksSecret reports whether value is a secret wherever a name of this strength is near.
func looksSecret(value []byte, st strength) bool {
	if st >= token && isShortToken(value) || st == password && looksChosen(value) {
		return true
	}
	return len(value) >= 16 && all(value, isTokenByte) && isGenerated(value)
}

// isShortToken accepts 10 or more random letters of both cases, which by chance may have no digit among them.
func isShortToken(value []byte) bool {
	if len(value) < 10 || !all(value, isAlnum) || !some(value, isUpper) || !some(value, isLower) {
		return false
	}
	return (some(value, isDigit) || changesCaseOften(value) && compositionOf(value).words == 0) && LooksRandom(value)
}

// isUnmistakable is a stricter looksSecret, for a value that no syntax ties to the name.
func isUnmistakable(value []byte, st strength) bool {
	if !looksSecret(value, st) {
		return false
	}
	isPath := some(value, is('.')) && !some(value, isUpper) // aws.auth#sigv4
	isName := some(value, is('.')) || !some(value, isLower) || compositionOf(value).words >= 12
	chosen := st == password && looksChosen(value) && (some(value, isPasswordSymbol) && !isPath || !isName)
	digits := bytes.TrimPrefix(value, []byte("0x"))
	isDigest := hasDigest(value) && (!all(digits, isHex) || len(digits) == 40) // a commit or an address
	random := changesCaseOften(value) && all(value, isTokenByte) && !isObjectID(value) && !isDigest && !endsInDate(value)
	return (chosen || random) && !isEmail(value) && !isNonSecret(value)
}

// endsInDate reports whether value is a dated name, as gpt-4o-2024-08-06 is.
func endsInDate(value []byte) bool {
	date := value[max(0, len(value)-len("-2024-08-06")):]
	return starts(date, "-20") && isTimestamp(date[1:])
}

// isMixed reports whether value has small letters, capitals and digits.
func isMixed(value []byte) bool {
	return some(value, isLower) && some(value, isUpper) && some(value, isDigit)
}

// isLoginPair reports whether value is user:password or user/password.
func isLoginPair(value []byte) bool {
	user := span(value, isDotted)
	if user == 0 || user == len(value) || !among(value[user], ":/") {
		return false
	}
	secret := value[user+1:]
	if looksChosen(secret) || !all(secret, isAlnum) || all(secret, isHex) {
		return looksChosen(secret)
	}
	return value[user] == '/' && len(secret) >= 8 && some(secret, isDigit) || len(secret) >= 10 && isGenerated(secret)
}

// isRunTogether reports whether value is several words with nothing between them, as no identifier is.
func isRunTogether(value []byte) bool {
	return len(value) >= 10 && all(value, isLower) && !inDictionary(value)
}

// isSeedPhrase reports whether value may be the 12 to 24 words that stand for a wallet's key.
func isSeedPhrase(value []byte) bool {
	words := bytes.Count(value, []byte(" ")) + 1
	hasShortWord := !allSegments(value, func(word []byte) bool { return len(word) >= 3 && all(word, isLower) })
	return words >= 12 && words%3 == 0 && !hasShortWord
}

func saysSuperSecret(value []byte) bool {
	const boasts wordList = ` supersecret super-secret super_secret topsecret top-secret verysecret mysecret s3cr3t `
	return boasts.any(value, containsFold)
}

// namesSecret reports whether value is the name of a secret, such as db.password, TOKEN_HEADER or PasswordError,
// and not a phrase that has such a word, such as secret_garden.
func namesSecret(value []byte) bool {
	if saysSuperSecret(value) || commonPasswords.has(value) {
		return false
	}
	if !some(value, isLower) && some(value, is('_')) || captions.has(value) {
		return true
	}
	last := lastPiece(value)
	for piece := range pieces(value) {
		isWhole := len(piece) == len(value) && len(piece) > len("credentials") // correcthorsepassword
		isCommon := wordList(" secret key pass salt pepper cookie seed pin pat ").has(piece) && &piece[0] != &last[0]
		endsLikeName := roleOf(last)&^qualifier != 0
		if wordStrength(piece, nil) > harmless && !isWhole && (!isCommon || endsLikeName || some(value, oneOf("./"))) {
			return true
		}
	}
	return false
}

// isMadeUp reports whether a finding in a test's source is too simple to be real: hunter2, test-token-1, 0123456789ab.
func isMadeUp(value []byte) bool {
	if len(value) < longValue && decodes(value, func(text []byte) bool { return isText(text) && isMadeUp(text) }) {
		return true
	}
	steps := 0 // bytes that repeat or count on
	for i := 1; i < len(value); i++ {
		if value[i]-value[i-1] <= 1 || i > 1 && value[i] == value[i-2] {
			steps++
		}
	}
	isRandom := hasRandomPart(value) || isShortRandom(value) || isRandomPassword(value)
	return steps*2 >= len(value) || !isRandom && (!looksChosen(value) || namesSecret(value))
}

// isExpression reports whether a value without quotes is source code: a call, an index or a chain of names.
func isExpression(value []byte) bool {
	code := bytes.TrimLeft(value, "&*!([]{@:-.<\\")
	head := code[:span(code, isWordByte)]
	if len(head) == 0 || isDigit(head[0]) {
		return len(code) == 0 || wordList(" << /( ").any(code[len(head):], startsFold) ||
			starts(code, "0x") && len(code) <= 21 && all(bytes.TrimRight(head[2:], "UL"), isHex)
	}
	n := span(code, func(c byte) bool { return isWordByte(c) || c == '.' || c == ':' })
	chain, members, rest := code[:n], code[len(head):n], code[n:]
	isRandomHead := len(head) > 2 && isMixed(head) && !isDigit(head[len(head)-1]) && compositionOf(head).words < 3
	ends := len(rest) == 0 || among(rest[0], ",;)")
	switch {
	case isCall(chain, rest), ends && len(head) < 12 && isMostlyWords(members): // b64.decode(raw), s3.secret
		return true
	case LooksRandom(chain) && some(chain, isDigit), isRandomHead: // kQ7xTb2M(w
		return false
	case len(rest) == 0: // &secret, cfg.pw
		dot := bytes.LastIndexAny(chain, ".:")
		hasMember := dot > 0 && dot+1 < len(chain) && !isDigit(chain[dot+1])
		return len(code) < len(value) && isWordy(chain) || hasMember && !LooksRandom(chain)
	case rest[0] == '=': // a.b=c
		return len(members) > 0 && isWordy(chain)
	case rest[0] == '?' && isMostlyWords(members), wordList(" -> ?. ?? !. !( ++ ").any(rest, startsFold): // user?.secret
		return len(head) > 2 && isWordy(head) && !all(value, isBase64) || rest[0] == '-' && !some(rest, isPasswordSymbol)
	case among(rest[0], "([{<"): // tokens[i+1], get("a"
		closes := some(rest, oneOf(")]}>\"',")) && !LooksRandom(value)
		isCode := len(rest) == 1 || closes || compositionOf(chain).words >= 3 || isWordy(rest[1:]) && all(chain, isLetter)
		return isCode && !some(rest, oneOf("!@#^~")) || isQuote(rest[min(1, len(rest)-1)])
	}
	return false
}

// isCall reports whether rest is arguments that leave no doubt that name is a function's.
func isCall(name, rest []byte) bool {
	if !starts(rest, "(") || !all(rest, func(c byte) bool { return isDotted(c) || among(c, "()[],") }) {
		return false
	}
	isName := some(name, oneOf("_.")) || all(name, isLower) && len(name) > 3 && (len(rest) <= 2 || !some(rest, isDigit))
	return starts(rest, "()") || isMostlyWords(rest) || isName && (!some(name, isDigit) || contains(rest, ")"))
}

func isMostlyWords(text []byte) bool { return compositionOf(text).words*2 > len(text) }
