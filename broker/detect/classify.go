package detect

import "bytes"

// Classify judges an imported dotenv or environment value. It is a secret if its name says so (DB_PASSWORD), or
// its shape (a vendor's token, a URL with a password, random text). A name that says what else it is, such as
// GIT_SHA, excuses random text of the fitting shape. What may be a credential is Secret.
func Classify(name string, value []byte) Secrecy {
	st := strengthOf([]byte(name))
	if name == "PWD" || name == "OLDPWD" {
		st = harmless
	}
	switch {
	case len(bytes.TrimSpace(value)) == 0, equalFold(value, "null"):
		return Plain
	case st < password && (isSwitch(value) || isFilePath(value) || isPublicKey(value)):
		return Plain
	case st >= token, st == likely && !all(value, isDigit):
		return GradeWord(value)
	case isCode(name, st, value), len(value) > maxValue, !isPlainSetting(name, value):
		return Secret
	case hasFinding(value), hasLogin(name, value), hasSecretOption(name, value):
		return Secret
	}
	return Plain
}

// GradeWord returns Weak for a secret that is an ordinary word, and else Secret.
func GradeWord(value []byte) Secrecy {
	if IsWord(value) {
		return Weak
	}
	return Secret
}

// GradeFinding returns Secret for a detected value that looks generated, and else Weak. A finding may be wrong,
// and a name such as oauth2 or client_credentials would then be hidden in every text that follows.
func GradeFinding(value []byte) Secrecy {
	value = value[:min(len(value), maxValue)]
	if LooksRandom(value) || hasRandomPart(value) || isShortRandom(value) || isRandomPassword(value) || looksChosen(value) {
		return Secret
	}
	return Weak
}

// IsTrivial reports whether value is too short or too common to hide wherever it appears, whoever calls it a secret.
func IsTrivial(value []byte) bool {
	value = bytes.TrimSpace(value)
	return len(value) <= 3 || wordList(" true false null none ").has(value)
}

// isCode reports whether value is a number that opens something, as in ADMIN_CODE=4821.
func isCode(name string, st strength, value []byte) bool {
	if !all(value, isDigit) {
		return false
	}
	named := st > harmless || wordList(" code codes combination ").has(lastPiece([]byte(name)))
	return named && len(value) >= 4 && subjectOf([]byte(name)) != numberSubject && !hasPiece([]byte(name), " port ") ||
		hasPiece([]byte(name), " cvv cvc ")
}

// isPlainSetting judges a value by its shape, under a name that is not a secret's. A detector's finding overrides it.
func isPlainSetting(name string, value []byte) bool {
	s := subjectOf([]byte(name))
	if isSetting(value, s != unknownSubject && s != numberSubject) {
		return true
	}
	if all(value, isDigit) && len(value) <= 12 && hasPiece([]byte(name), quantities) {
		return true
	}
	if mentionsSecret(name) && name != "PWD" && name != "OLDPWD" {
		return false
	}
	if s.fits(value) && !hasPiece([]byte(name), sensitiveWords) {
		return true
	}
	return isSentenceCase(value) || isColourOrPhone(value) || isPlainAddress(value) || isPublishableKey(value)
}

// sensitiveWords keep the end of a name from excusing its value, as in KEY_PROD_DB and CARD_NUMBER.
const sensitiveWords wordList = ` key card bank iban passport recovery `

const quantities wordList = ` ttl timeout interval size max min limit ms seconds bytes age expiry lifetime count `

// mentionsSecret reports whether any word of name is a secret's, as in PASSWORD_HASH, ACCESS_KEY_ID or WEBHOOK_URL.
func mentionsSecret(name string) bool {
	var before []byte
	for word := range pieces([]byte(name)) {
		if wordStrength(word, before) >= token || wordList(" webhook hook session private ").has(word) {
			return true
		}
		before = word
	}
	return false
}

func isSwitch(value []byte) bool {
	return wordList(" true false yes no on off 0 1 none enabled disabled ").has(value)
}

func isFilePath(value []byte) bool {
	if !wordList(" / ./ ../ ~/ ").any(value, startsFold) || len(value) > maxValue {
		return false
	}
	base := value[bytes.LastIndexByte(value, '/'):]
	return some(base, is('.')) && isSetting(value, false) && !hasFinding(value)
}

// isPublicKey reports whether value is only SSH public keys, or only certificates and public keys in PEM.
func isPublicKey(value []byte) bool {
	value = bytes.TrimSpace(value)
	isSSH := wordList(" ssh-rsa ssh-ed25519 ssh-dss ecdsa-sha2- ").any(value, startsFold) && contains(value, " AAAA")
	isPEM := wordList(" certificate----- public ").any(bytes.TrimPrefix(value, []byte(pemBegin)), startsFold) &&
		starts(value, pemBegin) && bytes.HasSuffix(value, []byte("-----"))
	return (isSSH || isPEM) && !contains(value, "PRIVATE") && !hasFinding(value)
}

// isPublishableKey reports whether value is a vendor's key that is made to be sent to browsers.
func isPublishableKey(value []byte) bool {
	return wordList(" pk_live_ pk_test_ sb_publishable_ ").any(value, startsFold) && all(value, isURLSafe)
}

// hasFinding reports whether the built-in rules find a secret in value.
func hasFinding(value []byte) bool {
	d := Detector{anchors: defaultAnchors()}
	found, _ := d.NewScanner(Hint{}).Scan(value, 0, true)
	return len(found) > 0
}
