package mask

import (
	"bytes"
	"encoding/base64"
	"sync"

	"pentect/broker/detect"
)

// maxPartDepth is how deep one format is looked for inside another.
const maxPartDepth = 4

// builtinRules finds the secret in a stored connection string or config file.
var builtinRules = sync.OnceValue(func() *detect.Detector {
	d, _ := detect.New(detect.Options{})
	return d
})

// value adds a stored value: the whole, and the parts of it that are secret by themselves.
func (a adder) value(text []byte, secrecy detect.Secrecy) {
	if secrecy == detect.Weak {
		a.word(trimSpace(text))
		return
	}
	harmless, structured := a.structure(text, 0)
	if !structured {
		a.opaque(text, 0)
		return
	}
	// A key file that is not copied exactly keeps its armour.
	verbatim := isArmoured(text) && !isJSON(text)
	trimmed := trimSpace(text)
	isPadded := len(trimmed) < len(text) // white space at its ends would match any run of it
	a.document(text, harmless, verbatim || isPadded)
	if isPadded {
		a.inPart = true
		a.document(trimmed, max(0, harmless-span(text, isSpace)), verbatim)
	}
}

// structure adds the secret parts of a JSON document, key file or URL, and returns how much comes before the first.
func (a adder) structure(text []byte, depth int) (harmless int, ok bool) {
	trimmed := trimSpace(text)
	a.inPart = true
	switch {
	case depth > maxPartDepth:
		return 0, false
	case isJSON(trimmed):
		harmless = a.jsonParts(trimmed, depth)
	case isArmoured(trimmed):
		harmless = a.armouredParts(trimmed, depth)
	case isURL(trimmed):
		harmless = a.urlParts(trimmed, depth)
	default:
		return 0, false
	}
	return span(text, isSpace) + harmless, true
}

// part adds something that stands as a secret inside a value.
func (a adder) part(text []byte, depth int) {
	if len(trimSpace(text)) == 0 {
		return
	}
	a.inPart = true
	if detect.IsWord(text) || a.inFolderPath(text) {
		a.word(text)
		return
	}
	_, structured := a.structure(text, depth+1)
	if !structured {
		a.opaque(text, depth+1)
	}
}

// opaque adds text of no known format, and whatever can be made out in it.
func (a adder) opaque(text []byte, depth int) {
	a.secret(text)
	if depth > maxPartDepth {
		return
	}
	text, a.inPart = trimSpace(text), true
	// A key file or a login is often stored in base64, and decoded by the script that uses it.
	decoded := decodedText(text)
	a.part(decoded, depth)
	wipe(decoded)
	if at := bytes.IndexAny(text, "=: \n"); at < 0 || all(text[at:], func(c byte) bool { return c == '=' }) {
		return
	}
	found, _ := builtinRules().NewScanner(detect.Hint{}).Scan(text, 0, true)
	for _, f := range found {
		if f.End-f.Start < len(text) {
			a.part(text[f.Start:f.End], depth)
		}
	}
	if user, password, ok := bytes.Cut(text, []byte(":")); ok && isLogin(user) && isLoginPassword(password) {
		a.part(password, depth)
	}
	if bytes.IndexByte(text, '\n') >= 0 {
		for field := range bytes.FieldsSeq(text) {
			if len(field) <= windowSize && isGenerated(field) {
				a.token(field, false)
			}
		}
	}
}

// isGenerated reports whether text is long and random enough to hide without knowing what it is.
func isGenerated(text []byte) bool { return len(text) >= minToken && detect.LooksRandom(text) }

func inLogin(c byte) bool      { return isWord(c) || c == '-' || c == '.' || c == '@' }
func isLogin(text []byte) bool { return len(text) > 0 && all(text, inLogin) }

// isLoginPassword tells user:password from host:port, image:tag and the like.
func isLoginPassword(text []byte) bool {
	return isGenerated(text) && !bytes.ContainsAny(text, ": \n")
}

// decodedText returns what base64 decodes to, for the caller to wipe, or nil unless that is text.
func decodedText(text []byte) []byte {
	text = bytes.TrimRight(text, "=")
	if len(text) < minPlainToken || !all(text, func(c byte) bool { return isBase64(c) || isBreak(c) }) {
		return nil
	}
	alphabet := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		alphabet = base64.RawURLEncoding
	}
	decoded := make([]byte, alphabet.DecodedLen(len(text)))
	size, err := alphabet.Decode(decoded, text)
	if err != nil || !all(decoded[:size], func(c byte) bool { return ' ' <= c && c <= '~' || isSpace(c) }) {
		wipe(decoded)
		return nil
	}
	return decoded[:size]
}
