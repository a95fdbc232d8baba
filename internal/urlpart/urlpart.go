// Package urlpart tells in which part of a URL a value stands, and percent-encodes it for that part.
package urlpart

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

// Part is a place in a URL. In the examples, H stands for the value.
type Part int

const (
	// None is outside a URL, or where a value is likely to be several parts: https://H, https://host/?H.
	None Part = iota
	// Login is a user with a password: https://H@host.
	Login
	// Credential is one of the two: https://user:H@host.
	Credential
	// Path is any number of segments: https://host/H.
	Path
	// Parameter is a value in the query or the fragment: https://host/?key=H.
	Parameter
)

// ends are the bytes that no URL has, in any format.
const ends = " \t\r\n\"'`<>\\"

// maxContext bounds the look around a value, so that a long text with many values takes linear time.
const maxContext = 2048

// Between returns the part in which a value stands that has this text before and after it.
func Between(before, after []byte) Part {
	before, after = before[max(0, len(before)-maxContext):], after[:min(len(after), maxContext)]
	before = before[bytes.LastIndexAny(before, ends)+1:]
	// In a list of URLs, or one in another's query, the last counts.
	scheme := bytes.LastIndex(before, []byte("://"))
	if scheme < 0 {
		return None
	}
	before = before[scheme+len("://"):]
	path := bytes.IndexAny(before, "/?#")
	if path >= 0 {
		return afterHost(before[path:])
	}
	switch next := bytes.IndexAny(after, ends+"/?#@;"); {
	case next < 0 || after[next] != '@':
		return None
	case len(before) == 0 && next == 0:
		return Login
	}
	return Credential
}

func afterHost(before []byte) Part {
	query := bytes.ContainsAny(before, "?#")
	switch {
	case bytes.ContainsAny(before, ";|)"):
		return None
	case query && bytes.ContainsRune(before[bytes.LastIndexAny(before, "?#&"):], '='):
		return Parameter
	case query, bytes.ContainsRune(before, ','):
		return None
	}
	return Path
}

// Encode returns a copy of value that means value in the part.
func (p Part) Encode(value []byte) []byte {
	kept := "_-."
	switch p {
	case None:
		return bytes.Clone(value)
	case Login:
		kept += ":"
	case Path:
		kept += "/:@+=,"
	case Credential, Parameter:
	}
	encoded := make([]byte, 0, len(value)*len("%00")) // growing would leave copies of a secret behind
	for _, c := range value {
		isAlnum := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if isAlnum || strings.IndexByte(kept, c) >= 0 {
			encoded = append(encoded, c)
		} else {
			encoded = fmt.Appendf(encoded, "%%%02X", c)
		}
	}
	return encoded
}

// IsEncoded reports whether text has escapes such as %40, and nothing that would end a part of a URL.
func IsEncoded(text []byte) bool {
	parts := bytes.Split(text, []byte("%"))
	for _, part := range parts[1:] {
		if len(part) < 2 || len(bytes.Trim(part[:2], "0123456789abcdefABCDEF")) > 0 {
			return false
		}
	}
	return len(parts) > 1 && !bytes.ContainsAny(text, ends+"?#@")
}

// WrittenPath returns a parsed URL's path as it was written. EscapedPath does not, if that was not all escaped.
func WrittenPath(u *url.URL) string { return cmp.Or(u.RawPath, u.EscapedPath()) }
