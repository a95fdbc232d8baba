package detect

import (
	"bytes"
	"slices"
)

// subject is what a variable's name says that its value is.
type subject uint8

const (
	unknownSubject subject = iota
	choiceSubject          // CACHE_DRIVER: words, which need not be in the dictionary
	nameSubject            // DB_USER, S3_BUCKET: a name, which a hosting service may have generated
	hostSubject            // DB_HOST
	digestSubject          // GIT_SHA, IMAGE_TAG
	idSubject              // AWS_ACCOUNT_ID: an identifier of any shape
	numberSubject          // CACHE_TTL, CHAT_ID
	pathSubject            // CACHE_DIR
	formatSubject          // DATE_FORMAT, JAVA_OPTS: any punctuation
	captionSubject         // SITE_TITLE
)

// subjects goes by the last word of a name.
var subjects = [...]wordList{
	choiceSubject: ` model driver client store connection backend engine module provider adapter mailer charset
 encoding collation locale algorithm scope scopes origin origins from log level env environment mode type app service `,
	nameSubject: ` name names user username db database dbname schema table collection index bucket queue topic channel
 region zone location cluster namespace context project workspace org organization owner team tenant account group role
 profile instance stack stage repo repository branch prefix target port arn pguser pgdatabase `,
	hostSubject:   ` host hosts hostname domain domains server servers broker brokers registry addr address pghost `,
	digestSubject: ` sha commit revision rev ref tag version release image digest checksum `,
	numberSubject: ` ttl timeout interval size max min limit ms seconds bytes age expiry lifetime count id ids number
 epoch timestamp `,
	pathSubject:    ` path dir directory folder home root file sock socket pwd oldpwd tmpdir `,
	formatSubject:  ` format pattern regex glob options opts flags args cron schedule `,
	captionSubject: ` title description subject message label author `,
}

// publicIDs come before "id" in the name of one that grants nothing. APP_ID and SESSION_ID may be credentials.
const publicIDs wordList = ` account project tenant subscription org organization team zone client user group channel
 workspace instance vpc subnet distribution pool price product plan build run job pipeline deployment measurement
 tracking guild folder database template sender site ami cluster ga gtm analytics pixel `

// subjectOf judges a name by its last word, and by the word before "id" or "hash".
func subjectOf(name []byte) subject {
	var before, last []byte
	for word := range pieces(name) {
		if !isDigit(word[0]) && (last == nil || roleOf(word)&variant == 0) {
			before, last = last, word
		}
	}
	switch {
	case wordList(" id ids ").has(last) && publicIDs.has(before):
		return idSubject
	case equalFold(last, "hash") && wordList(" git commit build ").has(before):
		return digestSubject
	}
	for s, words := range subjects {
		if words.has(last) {
			return subject(s)
		}
	}
	return unknownSubject
}

// NamesAccount reports whether a variable holds the name of a user, a database or the like, which programs print freely.
func NamesAccount(name string) bool { return subjectOf([]byte(name)) == nameSubject }

// maxGeneratedName is the length of the longest random part that hosting services put in a name.
const maxGeneratedName = 20

// fits reports whether value has the shape that s calls for, even if it looks random.
func (s subject) fits(value []byte) bool {
	// An @ is left out, since user:password@host would fit.
	isName := all(value, func(c byte) bool { return isDotted(c) || among(c, "/:,") })
	switch s {
	case nameSubject:
		return isName && allSegments(value, isNamePart)
	case hostSubject:
		return isName && !contains(value, "/") && (isHostName(value) || allSegments(value, isNamePart))
	case digestSubject:
		image, digest, _ := bytes.Cut(value, []byte("@sha256:"))
		isLogin := contains(image, ":") && contains(image, "@")
		return !isLogin && all(digest, isHex) && all(image, func(c byte) bool { return isDotted(c) || among(c, "/:+@") }) &&
			allSegments(image, func(part []byte) bool { return isNamePart(part) || all(part, isHex) })
	case idSubject:
		return isName
	case numberSubject:
		return all(bytes.TrimPrefix(value, []byte("-")), isDigit) && len(value) <= len("18446744073709551615")
	case pathSubject:
		return isRooted(value) && allSegments(value, isPathPart)
	case formatSubject:
		return !contains(value, "@") && !hasRandomPart(value)
	case captionSubject:
		return isCaption(value)
	case unknownSubject, choiceSubject:
	}
	return false
}

// isNamePart accepts shopfront, MyShop2 and d8fj3k2l9sd0f, but not a token of both letter cases.
func isNamePart(part []byte) bool {
	oneCase := !some(part, isUpper) || !some(part, isLower)
	return oneCase && len(part) <= maxGeneratedName || !LooksRandom(part)
}

// isPathPart accepts a temporary folder's name and a digest, but not the token in /services/T1/B2/TOKEN.
func isPathPart(part []byte) bool {
	oneCase := !some(part, isUpper) || !some(part, isLower)
	return oneCase || len(part) < maxGeneratedName || !LooksRandom(part)
}

// hasLogin reports whether a variable has a user and a password, as in PROXY_USER=alice:wonderland, where its name
// calls for an account or a host. DB_HOST=db:5432, RUN_USER=www-data:www-data and an ARN have none.
func hasLogin(name string, value []byte) bool {
	const accounts wordList = ` user username login account admin host `
	isAccount := accounts.has(lastPiece([]byte(name))) ||
		hasPiece([]byte(name), " client ") && subjectOf([]byte(name)) == idSubject
	user, password, ok := bytes.Cut(value, []byte(":"))
	if !ok || len(user) == 0 || some(value, oneOf("/,[ ")) || contains(password, ":") || !isAccount {
		return false
	}
	return len(password) >= minLoginPassword && !all(password, isDigit) && !bytes.Equal(user, password)
}

// minLoginPassword leaves root:wheel and db:http alone.
const minLoginPassword = 6

// hasSecretOption reports whether a variable such as MYSQL_ARGS has what would be a finding after its program's name.
func hasSecretOption(name string, value []byte) bool {
	if subjectOf([]byte(name)) != formatSubject {
		return false
	}
	for word := range pieces([]byte(name)) {
		command := slices.Concat(bytes.ToLower(word), []byte(" "), value)
		found := hasFinding(command)
		clear(command)
		if found {
			return true
		}
	}
	return false
}

// isHostName accepts db.c9akciq32xyz.rds.amazonaws.com, with a port or in a list.
func isHostName(value []byte) bool {
	return contains(value, ".") && all(value, func(c byte) bool { return isLower(c) || isDigit(c) || among(c, ".-_:,") })
}

func isRooted(value []byte) bool {
	onDrive := len(value) > 2 && isLetter(value[0]) && starts(value[1:], `:\`)
	return onDrive || wordList(" / ./ ../ ~/ ").any(value, startsFold)
}

// isCaption accepts words in any language, with the punctuation of a sentence.
func isCaption(value []byte) bool {
	return all(value, func(c byte) bool { return isAlnum(c) || !isASCII(c) || among(c, " .,:;!?'&()-") }) &&
		!hasRandomPart(value)
}

func hasRandomPart(value []byte) bool {
	return !allSegments(value, func(part []byte) bool { return !LooksRandom(part) })
}

// isColourOrPhone accepts #ff8800 and +1 555 0100.
func isColourOrPhone(value []byte) bool {
	rest := value[1:]
	isColour := value[0] == '#' && all(rest, isHex) && (len(rest) == 3 || len(rest) == 6 || len(rest) == 8)
	return isColour || value[0] == '+' && len(rest) <= 20 && all(rest, oneOf("0123456789 ()-"))
}

// isSentenceCase tells "Welcome to the shop" from a passphrase, which has no such small words or no capital.
func isSentenceCase(value []byte) bool {
	if !isUpper(value[0]) || !contains(value, " ") {
		return false
	}
	hasStopWord := !allSegments(value, func(word []byte) bool { return !isStopWord(word) })
	return hasStopWord && isCaption(value)
}

// isPlainAddress accepts a URL that has nothing random but its host's name, and no user.
func isPlainAddress(value []byte) bool {
	_, rest, isURL := bytes.Cut(value, []byte("://"))
	host, path, _ := bytes.Cut(rest, []byte("/"))
	if endsFold(host, ".amazonaws.com") {
		path = bytes.TrimLeft(path, "0123456789") // a queue's URL has the account's ID
	}
	return isURL && isHostName(host) && (len(path) == 0 || isSetting(path, true))
}

// allSegments reports whether ok holds for each run of letters and digits.
func allSegments(value []byte, ok func([]byte) bool) bool {
	for len(value) > 0 {
		size := span(value, isAlnum)
		if size > 0 && !ok(value[:size]) {
			return false
		}
		value = value[min(size+1, len(value)):]
	}
	return true
}

// isSetting reports whether every part of value is a word, a small number or an abbreviation, joined
// as in a host name, a path, a URL without credentials or a list. With named, its name says as much.
func isSetting(value []byte, named bool) bool {
	_, address, _ := bytes.Cut(bytes.TrimSuffix(value, []byte(">")), []byte(" <"))
	if isTimestamp(value) || (isEmail(value) || named && isEmail(address)) && !LooksRandom(value) {
		return true
	}
	_, rest, isURL := bytes.Cut(value, []byte("://"))
	joiners := "-_./:, *\\~"
	if named {
		joiners += `=[]()"`
	}
	if isURL {
		authority, _, _ := bytes.Cut(rest, []byte("/"))
		if at := bytes.LastIndexByte(authority, '@'); at >= 0 && !IsWord(authority[:at]) {
			return false
		}
		joiners += "?=&+#@"
	}
	if !all(value, func(c byte) bool { return isAlnum(c) || among(c, joiners) }) || !named && mayBePassword(value) {
		return false
	}
	located := named || isURL || some(value, oneOf("./"))
	segments, numbers, unknown := 0, 0, 0
	for segment := range bytes.FieldsFuncSeq(value, func(r rune) bool { return !isAlnum(byte(r)) }) {
		segments++
		if all(segment, isDigit) {
			numbers += len(segment)
		}
		if !isSettingPart(segment, located) {
			return false
		}
		if len(segment) > 2 && !all(segment, isDigit) && compositionOf(segment).words == 0 {
			unknown++
		}
	}
	isShort := numbers <= 10 && unknown <= 1 && (segments <= 3 || some(value, oneOf(",:")))
	return isShort || located && (unknown <= 2 || !LooksRandom(value))
}

// mayBePassword reports whether value is a word with a number after it, or four words with dots between and no domain's end.
func mayBePassword(value []byte) bool {
	if all(value, isAlnum) {
		return isLetter(value[0]) && some(value, isDigit) && (span(value, isLetter) >= 5 || isMixed(value))
	}
	last := lastPiece(value)
	return bytes.Count(value, []byte(".")) >= 3 && all(value, func(c byte) bool { return isLetter(c) || c == '.' }) &&
		len(last) > 3 && !wordList(" local internal cloud ").has(last)
}

// isSettingPart judges one run of letters and digits. In a host name or a path, a word may have a number in it.
func isSettingPart(segment []byte, located bool) bool {
	if all(segment, isDigit) {
		return len(segment) <= 5 || len(segment) <= 10 && endsFold(segment, "000") || located && len(segment) == 8
	}
	if len(segment) <= 3 || len(segment) <= 5 && (pieceLen(segment) == len(segment) || isQuantity(segment)) {
		return true
	}
	count := 0
	for piece := range pieces(segment) {
		count++
		switch {
		case isDigit(piece[0]):
			if len(piece) > 2 || !located && len(segment) > 6 {
				return false
			}
		case len(piece) > 2 && !inDictionary(piece) && !pronounceable(piece):
			return false
		}
	}
	return count <= 2 || compositionOf(segment).other <= 2 && count == 3
}

// isQuantity reports whether text is a number and a unit, or the like: 512Mi, 30s, utf8.
func isQuantity(text []byte) bool {
	digits := span(text, isDigit)
	return digits > 0 && all(text[digits:], isLetter) || all(text[span(text, isLetter):], isDigit)
}
