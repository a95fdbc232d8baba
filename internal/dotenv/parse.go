// Package dotenv reads and writes .env files.
//
// Reading has two steps. Scan finds a file's assignments, and an Expander fills in their references:
//
//	.env        PORT=3000
//	            URL=http://localhost:${PORT}
//	.env.local  PORT=4000
//
// gives URL=http://localhost:4000. Where the common readers disagree, the package takes
// the reading that does not shorten a secret, so pa$word and a#b stay as they are.
package dotenv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"pentect/internal/textfile"
)

const (
	// MaxFileSize limits a file, and also the sum of its values once they are expanded.
	MaxFileSize = 16 << 20
	// MaxValueSize limits any value that Pentect stores.
	MaxValueSize = 256 << 10
	// MaxKeys limits a file's assignments to what a session can hold.
	MaxKeys = 100_000

	blanks        = " \t"
	byteOrderMark = "\ufeff"
)

// Pair is a key of one file and its last value there, which stands on the lines from Line to EndLine.
type Pair struct {
	Key           string
	Value         []byte
	Line, EndLine int
	// File is the file's position among those that were expanded together.
	File int
	// Overridden is set when a later file has the key too.
	Overridden bool
	// Secret is set when a secret went into Value.
	Secret bool
	// Err says why the value cannot be expanded. Value is then the text as written.
	Err error
}

// SyntaxError names a line and never quotes it, since it may hold a secret.
type SyntaxError struct {
	File  string
	Line  int
	Cause error
}

func (e *SyntaxError) Error() string {
	if e.File == "" {
		return fmt.Sprintf("line %d: %v", e.Line, e.Cause)
	}
	return fmt.Sprintf("%s, line %d: %v", e.File, e.Line, e.Cause)
}

func (e *SyntaxError) Unwrap() error { return e.Cause }

// File is a file's assignments as they are written.
type File struct {
	name        string
	text        []byte // with LF for every line ending
	assignments []assignment
}

type assignment struct {
	key string
	// text is what stands between the quotes. quote is 0 if there are none.
	text          []byte
	quote         byte
	line, endLine int
	// start and end are the place of the value, with its quotes, in the File's text.
	start, end int
	// lost is set in a File that Lost made.
	lost bool
}

// Scan reads decoded text, which errors call name. After a *SyntaxError it goes on with
// the next line and still returns the file, so that what can be read can be hidden.
func Scan(text []byte, name string) (*File, error) {
	ending := "\r\n"
	if bytes.IndexByte(text, '\n') < 0 {
		ending = "\r"
	}
	file := &File{name: name, text: bytes.ReplaceAll(text, []byte(ending), []byte("\n"))}
	file.assignments = make([]assignment, 0, min(MaxKeys, bytes.Count(file.text, []byte("\n")))+1)
	s := scanner{file: file, rest: file.text, line: 1}
	var first error
	for len(s.rest) > 0 && len(file.assignments) <= MaxKeys {
		line := s.line
		if err := s.statement(); err != nil && first == nil {
			first = &SyntaxError{name, line, err}
		}
		s.advance(min(len(s.currentLine())+1, len(s.rest)))
	}
	return file, first
}

// Lost stands in for a file that is known to have had keys, and cannot be read now.
// They, and the values that refer to them, get an error instead of an earlier file's value.
func Lost(name string, keys []string) *File {
	file := &File{name: name}
	for _, key := range keys {
		file.assignments = append(file.assignments, assignment{key: key, lost: true})
	}
	return file
}

// Keys returns the key of each assignment, in order.
func (f *File) Keys() []string {
	keys := make([]string, len(f.assignments))
	for i, a := range f.assignments {
		keys[i] = a.key
	}
	return keys
}

// Wipe zeroes the file's copy of the text.
func (f *File) Wipe() { clear(f.text) }

// Parse returns the pairs of one decoded file, with nothing outside it to refer to. A reference that
// cannot be filled in shows only in its pair's Err. Like Scan, it can return pairs together with an error.
func Parse(text []byte) ([]Pair, error) { return parse(text, "") }

func parse(text []byte, name string) ([]Pair, error) {
	file, err := Scan(text, name)
	defer file.Wipe()
	expander := NewExpander([]*File{file}, emptyScope{})
	defer expander.Wipe()
	pairs := expander.Pairs()
	for _, pair := range pairs {
		if errors.Is(pair.Err, errValueTooLarge) || errors.Is(pair.Err, errTotalTooLarge) {
			err = cmp.Or(err, pair.Err)
		}
	}
	return pairs, err
}

// Read is Parse for a source that errors call name.
func Read(r io.Reader, name string) ([]Pair, error) {
	text, err := textfile.ReadText(r, MaxFileSize, name)
	if err != nil {
		return nil, err
	}
	defer clear(text)
	return parse(text, name)
}

// ReadFile is Parse for the file at path.
func ReadFile(path string) ([]Pair, error) {
	text, err := textfile.Read(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	defer clear(text)
	return parse(text, path)
}

// Wipe zeroes the values of pairs.
func Wipe(pairs []Pair) {
	for _, pair := range pairs {
		clear(pair.Value)
	}
}
