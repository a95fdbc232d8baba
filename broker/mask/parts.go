package mask

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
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
	if secrecy == detect.Word {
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
	a.document(text, harmless, verbatim)
	if trimmed := trimSpace(text); len(trimmed) < len(text) {
		a.document(trimmed, max(0, harmless-span(text, isSpace)), verbatim)
	}
}

// structure adds the secret parts of a JSON document, key file or URL, and returns how much comes before the first.
func (a adder) structure(text []byte, depth int) (harmless int, ok bool) {
	trimmed := trimSpace(text)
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
	if detect.IsWord(text) {
		a.word(text)
	} else if _, ok := a.structure(text, depth+1); !ok {
		a.opaque(text, depth+1)
	}
}

// opaque adds text of no known format, and whatever can be made out in it.
func (a adder) opaque(text []byte, depth int) {
	a.secret(text)
	if depth > maxPartDepth {
		return
	}
	text = trimSpace(text)
	a.decodedBase64(text, depth)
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

func isLogin(text []byte) bool {
	return len(text) > 0 && all(text, func(c byte) bool { return isWord(c) || c == '-' || c == '.' || c == '@' })
}

// isLoginPassword tells user:password from host:port, image:tag and the like.
func isLoginPassword(text []byte) bool {
	return isGenerated(text) && !bytes.ContainsAny(text, ": \n")
}

// decodedBase64 adds what text decodes to, if that is text: a key file or a
// login is often stored in base64, and decoded by the script that uses it.
func (a adder) decodedBase64(text []byte, depth int) {
	text = bytes.TrimRight(text, "=")
	if len(text) < minPlainToken || !all(text, func(c byte) bool { return isBase64(c) || isBreak(c) }) {
		return
	}
	alphabet := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		alphabet = base64.RawURLEncoding
	}
	decoded := make([]byte, alphabet.DecodedLen(len(text)))
	defer wipe(decoded)
	size, err := alphabet.Decode(decoded, text)
	if err == nil && all(decoded[:size], func(c byte) bool { return ' ' <= c && c <= '~' || isSpace(c) }) {
		a.part(decoded[:size], depth)
	}
}

func isJSON(text []byte) bool {
	text = trimSpace(text)
	return len(text) > 0 && (text[0] == '{' || text[0] == '[') && json.Valid(text)
}

// jsonParts adds the values of secret fields, and those that look generated.
// If there is none, it is not known which value is the secret, and all are added.
func (a adder) jsonParts(text []byte, depth int) (harmless int) {
	harmless = len(text)
	for _, doubtful := range []bool{false, true} {
		eachJSONValue(text, func(at int, value []byte, secretField bool) {
			if _, ok := a.structure(value, depth+1); ok {
				harmless = min(harmless, at)
			} else if secretField || len(value) >= windowSize && isGenerated(value) && !bytes.ContainsAny(value, "@ ") ||
				doubtful && detect.Classify("", value) == detect.Secret {
				a.part(value, depth)
				harmless = min(harmless, at)
			}
		})
		if harmless < len(text) {
			return harmless
		}
	}
	return 1
}

// eachJSONValue visits the decoded strings and the numbers of valid JSON. A
// library decoder would leave copies of them in buffers that cannot be wiped.
func eachJSONValue(text []byte, visit func(at int, value []byte, secretField bool)) {
	decoded := make([]byte, 0, len(text))
	defer wipe(decoded)
	secretField := false
	for at := 0; at < len(text); {
		switch c := text[at]; {
		case c == '"':
			value, end := decodeOnce(decoded, text, at+1, '\\', '"')
			if rest := trimSpace(text[end+1:]); len(rest) > 0 && rest[0] == ':' {
				secretField = detect.SecretField(value) || detect.SecretField(bytes.TrimSuffix(value, []byte("s")))
			} else {
				visit(at, value, secretField)
			}
			at = end + 1
		case isDigit(c):
			size := span(text[at:], isDigit)
			if size >= minTelling && secretField {
				visit(at, text[at:at+size], true)
			}
			at += size
		default:
			secretField = secretField && c != '}'
			at++
		}
	}
}

// decodeOnce appends text[at:], up to a stop byte, with one layer of the escapes that start with lead decoded.
func decodeOnce(dst, text []byte, at int, lead, stop byte) (decoded []byte, end int) {
	for at < len(text) && text[at] != stop {
		r := reading{symbol: symbol(text[at]), end: at + 1}
		if text[at] == lead {
			if escape, ok := (source{text: text}).unescape(lead, at+1); ok {
				r = escape
			}
		}
		dst, at = r.symbol.appendTo(dst), r.end
	}
	return dst, at
}

const (
	armourBegin = "-----BEGIN "
	armourEnd   = "-----END "
	armourRule  = "-----"
)

func isArmoured(text []byte) bool {
	_, rest, ok := bytes.Cut(text, []byte(armourBegin))
	return ok && bytes.Contains(rest, []byte(armourEnd))
}

// armouredParts adds the body of each PEM or PGP block, and any text around the blocks.
func (a adder) armouredParts(text []byte, depth int) (harmless int) {
	for rest := text; ; {
		outside, block, ok := bytes.Cut(rest, []byte(armourBegin))
		if outside = trimSpace(outside); len(outside) >= minToken {
			a.opaque(outside, maxPartDepth)
		}
		if !ok {
			return harmless
		}
		_, block, _ = bytes.Cut(block, []byte(armourRule))
		if len(rest) == len(text) && len(outside) == 0 {
			harmless = len(text) - len(block) + span(block, isSpace)
		}
		body, block, _ := bytes.Cut(block, []byte(armourEnd))
		a.armouredBody(body, depth)
		_, rest, _ = bytes.Cut(block, []byte(armourRule))
	}
}

func (a adder) armouredBody(escaped []byte, depth int) {
	// A key on one line of a dotenv file has \n for its line breaks.
	body, _ := decodeOnce(make([]byte, 0, len(escaped)), escaped, 0, '\\', 0)
	defer wipe(body)
	body = trimSpace(body)
	for {
		header, rest, ok := bytes.Cut(body, []byte("\n"))
		if !ok || !bytes.Contains(header, []byte(": ")) {
			break
		}
		body = rest
	}
	a.reflowed(body, "", true)
	a.reflowed(body, " ", false)
	for line := range bytes.FieldsSeq(body) {
		if minTelling <= len(line) && len(line) <= windowSize {
			a.token(line, false)
		}
	}
}

func isURL(text []byte) bool {
	scheme := span(text, func(c byte) bool { return isAlnum(c) || c == '+' || c == '-' || c == '.' || c == ':' })
	return scheme > 2 && isLetter(text[0]) && bytes.HasPrefix(text[scheme-1:], []byte("://")) && !bytes.ContainsAny(text, "\r\n")
}

// urlParts adds a URL's password, and the tokens in its user name, path and query.
func (a adder) urlParts(text []byte, depth int) (harmless int) {
	at := bytes.Index(text, []byte("://")) + len("://")
	harmless = len(text)
	add := func(start, end int) {
		harmless = min(harmless, start)
		a.part(text[start:end], depth)
		decoded, _ := decodeOnce(make([]byte, 0, end-start), text[:end], start, '%', 0)
		defer wipe(decoded)
		if len(decoded) < end-start {
			a.part(decoded, depth)
		}
	}
	if end := userInfoEnd(text, at); end > at {
		user, _, hasPassword := bytes.Cut(text[at:end], []byte(":"))
		if len(user) >= windowSize && isGenerated(user) || !hasPassword && isGenerated(user) {
			add(at, at+len(user))
		}
		if hasPassword {
			add(at+len(user)+1, end)
		}
		at = end
	}
	inSegment := func(c byte) bool { return c != '/' && c != '?' && c != '#' && c != ';' && c != '&' }
	at += span(text[at:], inSegment)
	path := at
	for inQuery := false; at < len(text); {
		inQuery = inQuery || text[at] != '/'
		start := at + 1
		at = start + span(text[start:], func(c byte) bool { return inSegment(c) || inQuery && c == '/' })
		secretField := false
		if name, _, ok := bytes.Cut(text[start:at], []byte("=")); ok && inQuery {
			start, secretField = start+len(name)+1, detect.SecretField(name)
		}
		if secretField || isGenerated(text[start:at]) {
			add(start, at)
		}
	}
	if harmless == len(text) {
		// Nothing looks secret, so whatever follows the host may be.
		return min(len(text), path+1)
	}
	return harmless
}

// userInfoEnd returns the offset of the @ that ends the user and password at
// text[at:], or -1. People paste passwords with @, / and ? in them unescaped.
func userInfoEnd(text []byte, at int) int {
	authority := span(text[at:], func(c byte) bool { return c != '/' && c != '?' && c != ';' })
	_, afterColon, hasColon := bytes.Cut(text[at:at+authority], []byte(":"))
	if !hasColon || len(afterColon) > 0 && all(afterColon, isDigit) {
		return at + bytes.LastIndexByte(text[at:at+authority], '@')
	}
	first := bytes.IndexByte(text[at:], '@')
	if first < 0 {
		return -1
	}
	// An @ in a query is not the one, unless no other is left.
	end := len(text)
	if query := bytes.LastIndexByte(text, '?'); query > at+first && bytes.IndexByte(text[at+first:query], '/') >= 0 {
		end = query
	}
	return bytes.LastIndexByte(text[:end], '@')
}
