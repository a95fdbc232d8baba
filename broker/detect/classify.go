package detect

import "bytes"

// Classify judges an imported dotenv or environment value. Anything doubtful is Secret.
func Classify(name string, value []byte) Secrecy {
	st := strengthOf([]byte(name))
	if name == "PWD" || name == "OLDPWD" {
		st = harmless
	}
	switch {
	case len(bytes.TrimSpace(value)) == 0, equalFold(value, "null"), st < password && (isSwitch(value) || isFilePath(value)):
		return Plain
	case st >= token || st == likely && !all(value, isDigit):
		if IsWord(value) {
			return Word
		}
		return Secret
	case all(value, isDigit) && (len(value) >= 4 && (st > harmless || codeNames.has(lastPiece([]byte(name)))) || names(name, " cvv cvc ")):
		return Secret
	case isSetting(value, settingNames.has(lastPiece([]byte(name)))), all(value, isDigit) && len(value) <= 12 && names(name, quantities):
		return Plain
	}
	return Secret
}

const (
	quantities wordList = ` ttl timeout interval size max min limit ms seconds bytes age expiry lifetime count `
	codeNames  wordList = ` code codes combination `
	// settingNames end the name of a value that is the name of something, and so need not be in the dictionary.
	settingNames wordList = ` host hosts hostname domain region zone bucket model version driver client store connection backend engine
 module provider adapter mailer queue charset encoding collation locale algorithm scope scopes origin origins name title from log level
 env environment mode type format options opts image tag database schema cluster namespace project `
)

// names reports whether name has one of the words in it.
func names(name string, words wordList) bool {
	for word := range pieces([]byte(name)) {
		if words.has(word) {
			return true
		}
	}
	return false
}

func isSwitch(value []byte) bool {
	return wordList(" true false yes no on off 0 1 none enabled disabled ").has(value)
}

func isFilePath(value []byte) bool {
	return wordList(" / ./ ../ ~/ ").any(value, startsFold) && some(value[bytes.LastIndexByte(value, '/'):], is('.')) && isSetting(value, false)
}

// isSetting reports whether every part of value is a word, a small number or an abbreviation, joined
// as in a host name, a path, a URL without credentials or a list. With named, its name says as much.
func isSetting(value []byte, named bool) bool {
	if len(value) > maxValue || hasFinding(value) {
		return false
	}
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
		if segments++; all(segment, isDigit) {
			numbers += len(segment)
		}
		if !isSettingPart(segment, located) {
			return false
		}
		if len(segment) > 2 && !all(segment, isDigit) && textureOf(segment).wordy == 0 {
			unknown++
		}
	}
	return located && (unknown <= 2 || !LooksRandom(value)) || numbers <= 10 && unknown <= 1 && (segments <= 3 || some(value, oneOf(",:")))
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

// isSettingPart judges one run of letters and digits. In a host name or a path, a name need not be in the dictionary.
func isSettingPart(segment []byte, located bool) bool {
	if all(segment, isDigit) {
		return len(segment) <= 5 || len(segment) <= 10 && bytes.HasSuffix(segment, []byte("000")) || located && len(segment) == 8
	}
	if len(segment) <= 3 || len(segment) <= 5 && (pieceLen(segment) == len(segment) || isQuantity(segment)) {
		return true
	}
	count := 0
	for piece := range pieces(segment) {
		switch count++; {
		case isDigit(piece[0]):
			if len(piece) > 2 || !located && len(segment) > 6 {
				return false
			}
		case len(piece) > 2 && !inDictionary(piece) && (!located || !pronounceable(piece)):
			return false
		}
	}
	return count <= 2 || textureOf(segment).odd <= 2 && count == 3
}

// isQuantity reports whether text is a number and a unit, or the like: 512Mi, 30s, utf8.
func isQuantity(text []byte) bool {
	digits := span(text, isDigit)
	return digits > 0 && all(text[digits:], isLetter) || all(text[span(text, isLetter):], isDigit)
}

// hasFinding reports whether the built-in rules find a secret in value.
func hasFinding(value []byte) bool {
	d := Detector{anchors: defaultAnchors()}
	found, _ := d.NewScanner(Hint{}).Scan(value, 0, true)
	return len(found) > 0
}
