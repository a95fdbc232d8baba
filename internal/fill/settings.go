package fill

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var propertyValue = quoting{escape: '\\', numeric: fourDigits, alsoRead: []string{`\=`, `\:`, `\#`, `\!`, `\ `}}

// scanProperties reads Java's .properties.
func scanProperties(d *document) {
	for at := d.skip(0, " \t\r\n"); at < len(d.shape); at = d.skip(at, " \t\r\n") {
		if d.shape[at] == '#' || d.shape[at] == '!' {
			at = d.comment(at, "\n")
			continue
		}
		end := d.find(at, "\n")
		d.each(at, end, "a properties file", spellProperty)
		at = end
	}
}

// scanINI admits what the dialects of INI all take as it is. They have no quotes or escapes in common.
func scanINI(d *document) {
	d.each(0, len(d.shape), "an INI file, whose readers do not agree on it", func(h Hole) ([]byte, bool) {
		special := bytes.ContainsAny(h.Value, "\"'`\\$#;") || needsEscapes(h.Value)
		return h.Value, !special && len(bytes.TrimSpace(h.Value)) == len(h.Value)
	})
}

// spellProperty writes only ASCII, since such a file may be read as Latin-1 or as UTF-8.
func spellProperty(h Hole) (ascii []byte, ok bool) {
	spelled, ok := propertyValue.spell(h)
	for at, r := range string(spelled) {
		switch {
		case at == 0 && strings.ContainsRune(" =:", r):
			ascii = append(ascii, '\\', byte(r))
		case r < utf8.RuneSelf:
			ascii = append(ascii, byte(r))
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				ascii = fmt.Appendf(ascii, fourDigits, unit)
			}
		}
	}
	return ascii, ok
}
