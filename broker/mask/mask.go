// Package mask replaces secrets in a stream of bytes by their handles.
//
// The Index keeps keyed fingerprints in place of values, and a scan asks it one byte at a time whether a secret can go on
// that way. So one search finds a value however it is escaped, wrapped or encoded. With "s3cr3t/Xk29dkQ7pLm4" stored:
//
//	text        GET /?k=s3cr3t%2FXk29dkQ7pLm4 200
//	prefilter   finds the n-gram "s3cr3t/X" once %2F is decoded, so the s is a candidate (candidates.go)
//	walk        reads on from there, tries %2F as three bytes and as "/", and reaches the pattern's end (walk.go)
//	output      GET /?k=<<KEY_ENCODED_85268c441f88c284>> 200 (replace.go)
//
// The terms, for that value:
//
//	pattern   what is hidden as a whole: the value, or for a URL also its password (parts.go, patterns.go)
//	window    16 bytes in a row of it, such as "r3t/Xk29dkQ7pLm4". A match of windows alone is a piece
//	filler    a byte that quoting or wrapping may add, such as a space, a quote or a line break
//	n-gram    4 or 8 bytes in a row, fillers left out: `s3 cr"3t/X` has the n-gram "s3cr3t/X"
//	run       base64 or hex digits in a row, which are decoded and scanned in turn (radix.go)
//	partial   a match that the end of the text cuts off, such as "s3cr3". A Stream holds it back (pause.go)
//	fragment  8 bytes in a row in any letter case, which count only in a command's arguments (search.go)
package mask

import (
	"pentect/bindings"
	"pentect/broker/detect"
)

// Marker hides a secret that the store has no room for. It cannot be resolved.
const Marker = detect.Marker

// MaxSpan is the most bytes that one handle stands for.
const MaxSpan = 256 << 10

// Store gives handles to the bytes that the masker takes out.
type Store interface {
	// Intern returns the handle of exactly these bytes, and stores them if they
	// are new. The same bytes always give the same handle. copyOf lists the stored
	// values that the bytes are an encoded, partial or merged copy of, and is empty
	// for a detector's finding. ok is false when the store is full.
	// Intern keeps neither slice, and does not call Index.Add.
	Intern(value []byte, label string, copyOf []bindings.Handle) (h bindings.Handle, ok bool)
}

// Finder finds secrets that nobody stored. See detect.Scanner for the contract.
type Finder interface {
	Scan(window []byte, from int, final bool) (found []detect.Finding, settled int)
}

// HarmlessFinder is a Finder that knows when a pause can show some of what it has left unsettled.
type HarmlessFinder interface {
	// Harmless returns how many bytes after the last Scan's settled give nothing away.
	Harmless() int
}

// Masker is the setting in which streams and texts are masked.
type Masker struct {
	Index *Index
	Store Store
	// NewFinder is nil when the detectors are off.
	NewFinder func(detect.Hint) Finder
	// WarnOnly counts findings without hiding them. Stored values are still hidden.
	WarnOnly bool
	// Placed, if not nil, is told of each handle that is put in, and of the last PlaceSize bytes of output before it.
	Placed func(h bindings.Handle, before []byte)
	// Overwrite, if not nil, hides each span in place of a handle, so that the output has the input's length.
	// Store is not used then.
	Overwrite func(span []byte)
}

// PlaceSize is how much of the text before a handle tells its place.
const PlaceSize = 96

// Report counts what was hidden and found. It holds no value.
type Report struct {
	Masked   int            `json:"masked"`             // replaced spans
	Findings map[string]int `json:"findings,omitempty"` // the detectors' findings by label
	Learned  int            `json:"learned,omitempty"`  // how far this masking raised Index.Revision
}

// Text is one string of a provider request, and the name of the field that holds it.
type Text struct {
	Field string
	Data  []byte
}
