// Package bindings defines the names by which a secret is referred to:
// handles, labels and binding variables. It never sees a store.
package bindings

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"iter"
)

const (
	idDigits = 16

	// MaxHandleLen is the length of a handle with the longest label.
	MaxHandleLen = len("<<_>>") + MaxLabelLen + idDigits
)

// ID identifies a value: the first 64 bits of its HMAC-SHA-256 under the identity key.
type ID [idDigits / 2]byte

// NewID returns the ID of value under key.
func NewID(key, value []byte) ID {
	mac := hmac.New(sha256.New, key)
	mac.Write(value)
	return ID(mac.Sum(nil))
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ID) UnmarshalText(text []byte) error {
	if len(text) != idDigits {
		return hex.ErrLength
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// Handle stands in for a value. It is written <<LABEL_0123456789abcdef>>.
type Handle struct {
	Label string
	ID    ID
}

func (h Handle) String() string { return string(h.Append(make([]byte, 0, MaxHandleLen))) }

// Append adds the handle to text as it is written.
func (h Handle) Append(text []byte) []byte {
	text = append(append(append(text, "<<"...), h.Label...), '_')
	return append(hex.AppendEncode(text, h.ID[:]), ">>"...)
}

// Binding returns the name of the variable that refers to the same value.
func (h Handle) Binding() string { return Prefix + h.body() }

// Ref returns the reference to exactly this handle's value.
func (h Handle) Ref() Ref { return Ref{Handle: h} }

// byName is the ID of a handle that stands for the name in its label. Nobody would write it as an example, as they might zeros.
var byName = ID{'b', 'y', ' ', 'n', 'a', 'm', 'e', '!'}

// AsHandle returns a handle whose Referent is r. make gets that for $(PENTECT_TOKEN), so that the name is looked up
// where the recipe runs.
func (r Ref) AsHandle() Handle {
	if r.IsNamed() {
		return Handle{Label: r.Name, ID: byName}
	}
	return r.Handle
}

// Referent is Ref for a handle in a command, where it may stand for a name.
func (h Handle) Referent() Ref {
	if h.ID == byName {
		return Named(h.Label)
	}
	return h.Ref()
}

// IsZero reports whether h is no handle at all.
func (h Handle) IsZero() bool { return h.Label == "" }

func (h Handle) body() string { return h.Label + "_" + h.ID.String() }

// MarshalText writes the handle as users see it, and the zero handle as nothing.
func (h Handle) MarshalText() ([]byte, error) {
	if h.IsZero() {
		return nil, nil
	}
	return []byte(h.String()), nil
}

// UnmarshalText is the inverse of MarshalText.
func (h *Handle) UnmarshalText(text []byte) error {
	handle, size := HandleAt(text)
	if size != len(text) {
		return errors.New("malformed handle")
	}
	*h = handle
	return nil
}

// HandleAt returns the handle that text starts with and its length, which is 0 if there is none.
func HandleAt(text []byte) (Handle, int) {
	rest, ok := bytes.CutPrefix(text[:min(len(text), MaxHandleLen)], []byte("<<"))
	if !ok {
		return Handle{}, 0
	}
	end := 0
	for end < len(rest) && isWordByte(rest[end]) {
		end++
	}
	if !bytes.HasPrefix(rest[end:], []byte(">>")) {
		return Handle{}, 0
	}
	handle, ok := parseBody(rest[:end])
	if !ok {
		return Handle{}, 0
	}
	return handle, end + len("<<>>")
}

// CouldStartHandle reports whether more bytes could turn all of text into one handle.
func CouldStartHandle(text []byte) bool {
	rest, ok := bytes.CutPrefix(text, []byte("<<"))
	if !ok {
		return string(text) == "<"
	}
	if len(text) >= MaxHandleLen {
		return false
	}
	if body, closing := bytes.CutSuffix(rest, []byte(">")); closing {
		_, ok := parseBody(body)
		return ok
	}
	label := 0
	for label < len(rest) && isLabelByte(rest[label]) {
		label++
	}
	if len(rest) > 0 && !isUpper(rest[0]) {
		return false
	}
	if label == len(rest) {
		return true
	}
	cut := bytes.LastIndexByte(rest[:label], '_')
	return cut > 0 && len(rest)-cut-1 <= idDigits && isLowerHex(rest[cut+1:])
}

// Match is a handle and its place in a text.
type Match struct {
	Handle     Handle
	Start, End int
}

// FindHandles yields every handle in text, from left to right.
func FindHandles(text []byte) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		for at := 0; ; {
			skip := bytes.Index(text[at:], []byte("<<"))
			if skip < 0 {
				return
			}
			at += skip
			handle, size := HandleAt(text[at:])
			if size > 0 && !yield(Match{handle, at, at + size}) {
				return
			}
			at += max(size, 1)
		}
	}
}

// parseBody parses LABEL_0123456789abcdef.
func parseBody(body []byte) (Handle, bool) {
	cut := len(body) - idDigits - 1
	if cut < 1 || body[cut] != '_' || !isLowerHex(body[cut+1:]) || !IsLabel(string(body[:cut])) {
		return Handle{}, false
	}
	handle := Handle{Label: string(body[:cut])}
	_, err := hex.Decode(handle.ID[:], body[cut+1:])
	return handle, err == nil
}

func isLowerHex(digits []byte) bool {
	for _, c := range digits {
		if !isDigit(c) && (c < 'a' || c > 'f') {
			return false
		}
	}
	return true
}
