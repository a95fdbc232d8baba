package fill

import (
	"slices"

	"pentect/internal/urlpart"
)

// encodeURLs percent-encodes the values that are a part of a URL. The format's own escaping comes on top of that.
func (d *document) encodeURLs() {
	for i, h := range d.holes {
		part := urlpart.Between(d.shape[:h.Start], d.shape[h.End:])
		isReady := h.Origin == Verbatim || h.Origin == Found && (part == urlpart.Path || urlpart.IsEncoded(h.Value))
		if part != urlpart.None && !isReady {
			d.holes[i].Value = part.Encode(h.Value)
		}
	}
}

// URL returns text with its holes filled. A value is percent-encoded where it is a part of a URL, and is otherwise as it is.
// The error is an *Error, for a password that a connection string would cut short.
func URL(text []byte, holes []Hole) ([]byte, error) {
	d := &document{text: text, holes: slices.Clone(holes), shape: shapeOf(text, holes), filled: make([]bool, len(holes))}
	d.encodeURLs()
	d.checkConnectionStrings()
	if d.err != nil {
		return nil, d.err
	}
	filled, done := []byte{}, 0
	for _, h := range d.holes {
		filled = append(append(filled, text[done:h.Start]...), h.Value...)
		done = h.End
	}
	return append(filled, text[done:]...), nil
}
