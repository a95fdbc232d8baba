package fill

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// quoting is one kind of string: how it is recognised, and how a value is written in it.
type quoting struct {
	// place names it in an error.
	place string

	open, close string
	// multiline says that it may go on past the end of a line.
	multiline bool
	// code opens an expression inside it, which a closing brace or parenthesis ends.
	code string
	// variables says that $name is expanded in it.
	variables bool
	// after, if not empty, has the bytes after which open starts a string at all.
	after string

	// escape is the escape character, if there is one. It goes before itself and before each of escaped.
	escape  byte
	escaped string
	// doubled are written twice, and refused cannot be written.
	doubled, refused string
	// replaced are pairs of a character and its spelling.
	replaced []string
	// alsoRead are the escapes that other writers use, and Pentect does not.
	alsoRead []string
	// numeric is the format of a character by its number. Without it, most control characters are refused.
	numeric string
	// bytewise says that numeric gives bytes and not characters.
	bytewise bool
	// binary says that any byte stands for itself unless it is listed above.
	binary bool
	// inertOnly admits only values that no syntax gives a meaning.
	inertOnly bool
}

var asItIs = quoting{binary: true}

// unsure is a place that is not understood well enough to escape anything in it.
func unsure(place string) *quoting { return &quoting{place: place, inertOnly: true} }

// isInert reports whether value is made only of the characters of tokens, base64 and host names.
func isInert(value []byte) bool {
	return !bytes.ContainsFunc(value, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.+/=:@,%", r)
	})
}

// isControl reports whether r is one that readers drop, refuse, or take for the end of a line.
func isControl(r rune) bool {
	return unicode.IsControl(r) || strings.ContainsRune("\u2028\u2029\ufeff\ufffe\uffff", r)
}

// spell returns the value as it is written inside q.
func (q *quoting) spell(h Hole) ([]byte, bool) {
	switch {
	case q.inertOnly:
		return h.Value, isInert(h.Value)
	case h.Origin == Found && q.isSpelled(h.Value):
		return h.Value, true
	case q.multiline && q.numeric == "" && bytes.HasPrefix(h.Value, []byte("\n")): // TOML, for one, drops it
		return nil, false
	}
	var spelled []byte
	done := 0
	for at := 0; at < len(h.Value); {
		other, size, ok := q.spellFirst(h.Value[at:])
		if !ok {
			return nil, false
		}
		if other != "" {
			spelled = append(append(spelled, h.Value[done:at]...), other...)
			done = at + size
		}
		at += size
	}
	if done == 0 {
		return h.Value, true
	}
	return append(spelled, h.Value[done:]...), true
}

// spellFirst returns how text's first character is written, or "" if as itself, and its size.
func (q *quoting) spellFirst(text []byte) (other string, size int, ok bool) {
	r, size := utf8.DecodeRune(text)
	for pair := range slices.Chunk(q.replaced, 2) {
		if pair[0] == string(text[:size]) {
			return pair[1], size, true
		}
	}
	named := strings.IndexRune("\n\r\t", r)
	switch {
	case strings.ContainsRune(q.refused, r):
		return "", size, false
	case q.escape != 0 && r == rune(q.escape), strings.ContainsRune(q.escaped, r):
		return string(q.escape) + string(r), size, true
	case strings.ContainsRune(q.doubled, r):
		return string(r) + string(r), size, true
	case q.binary:
		return "", size, true
	case q.numeric != "" && named >= 0:
		return string(q.escape) + "nrt"[named:named+1], size, true
	case q.bytewise && (r >= utf8.RuneSelf || isControl(r)):
		return fmt.Sprintf(q.numeric, text[0]), 1, true
	case r == utf8.RuneError && size == 1:
		return "", size, false
	case q.numeric != "" && isControl(r):
		return fmt.Sprintf(q.numeric, r), size, true
	}
	return "", size, !isControl(r) || r == '\t' || r == '\n' && q.multiline
}

// isSpelled reports whether text looks as if it came out of such a string: it has escapes, and nothing that lacks one.
func (q *quoting) isSpelled(text []byte) bool {
	escapes := 0
	for len(text) > 0 {
		size := q.escapeAt(text)
		if size > 0 {
			escapes++
		} else {
			other, plain, ok := q.spellFirst(text)
			if !ok || other != "" {
				return false
			}
			size = plain
		}
		text = text[size:]
	}
	return escapes > 0
}

// escapeAt returns the length of the escape that text starts with, or 0.
func (q *quoting) escapeAt(text []byte) int {
	for pair := range slices.Chunk(q.replaced, 2) {
		if bytes.HasPrefix(text, []byte(pair[1])) {
			return len(pair[1])
		}
	}
	for _, escape := range q.alsoRead {
		if bytes.HasPrefix(text, []byte(escape)) {
			return len(escape)
		}
	}
	switch {
	case len(text) < 2:
		return 0
	case text[0] == text[1] && strings.IndexByte(q.doubled, text[0]) >= 0:
		return 2
	case q.escape == 0 || text[0] != q.escape:
		return 0
	case text[1] == q.escape, strings.IndexByte(q.escaped, text[1]) >= 0:
		return 2
	case q.numeric != "" && strings.IndexByte("nrt/", text[1]) >= 0:
		return 2
	case q.numeric != "" && text[1] == 'u' && len(text) >= 6 && len(bytes.Trim(text[2:6], hexDigits)) == 0:
		return 6
	}
	return 0
}

const hexDigits = "0123456789abcdefABCDEF"

// actsOn reports whether the end of before would change the meaning of what follows it: an odd backslash would
// escape a value's first character, and the value would lengthen a $name.
func (q *quoting) actsOn(before []byte) bool {
	if q.variables && endsInVariable(before) {
		return true
	}
	return q.escape != 0 && (len(before)-len(bytes.TrimRight(before, string(q.escape))))%2 == 1
}

func endsInVariable(text []byte) bool {
	end := len(text)
	for end > max(0, len(text)-maxLookback) && isWordByte(text[end-1]) {
		end--
	}
	return end > 0 && text[end-1] == '$'
}

// breaksInnerQuotes reports whether a hole stands in quotes of a text inside the text, such as a script in a YAML
// block, and its value has what would end or change them. That inner text's language is not known.
func (d *document) breaksInnerQuotes(h Hole) bool {
	var open byte
	previous := byte(' ')
	for _, c := range d.lineBefore(h.Start) {
		switch {
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\'' && !isWordByte(previous)):
			open = c
		}
		previous = c
	}
	return open == '"' && bytes.ContainsAny(h.Value, "\"\\$`") || open == '\'' && bytes.ContainsRune(h.Value, '\'')
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}
