package egress

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"pentect/broker/detect"
	"pentect/broker/mask"
)

// filler overwrites an echo that no stand-in fits. It is a digit in base64, base32 and hex, and plain text elsewhere.
const filler = 'A'

// echoes hides the values that have been swapped, in whatever spelling a server sends them back.
//
// An echo is always replaced by as many bytes as it had. So Content-Length, ranges, and the lengths inside protobuf,
// git's packets and other binary formats stay right, and the proxy need not know those formats.
type echoes struct {
	*sentValues
	// report, if not nil, is told of each echo. exact says that the client got just what it had written.
	report func(exact bool)
}

// sentValues is what the echoes of all responses share.
type sentValues struct {
	index   func() *mask.Index
	streams sync.Pool

	mu sync.RWMutex
	// These have what the client wrote for each value and Basic login that the server got.
	standIns, logins map[string]string
	hasWeak          bool
}

func newEchoes() *echoes {
	sent := &sentValues{index: sync.OnceValue(mask.NewIndex), standIns: map[string]string{}, logins: map[string]string{}}
	return &echoes{sentValues: sent}
}

func (e *echoes) reportingTo(report func(exact bool)) *echoes { return &echoes{e.sentValues, report} }

// expect hides value from now on, also in responses that have begun. An ordinary word is hidden only where it stands as
// a password, or every page that has the word would be damaged.
func (e *echoes) expect(value []byte, standIn string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, ok := e.standIns[string(value)]; ok {
		return
	}
	secrecy := detect.GradeWord(value)
	if detect.IsTrivial(value) {
		secrecy = detect.Weak
	}
	e.hasWeak = e.hasWeak || secrecy == detect.Weak
	e.standIns[string(value)] = standIn
	e.index().Add(mask.Value{Bytes: value, Secrecy: secrecy})
}

// expectLogin notes a Basic login. The masker finds any value in base64 by itself, except for an ordinary word.
func (e *echoes) expectLogin(login, written string) {
	const maxLogins = 64
	e.mu.Lock()
	if len(e.logins) < maxLogins {
		e.logins[login] = written
	}
	hasWeak := e.hasWeak
	e.mu.Unlock()
	if hasWeak {
		e.expect([]byte(login), written)
	}
}

// overwrite gives a plain copy its stand-in, so that a link to a next page or a cookie works when it is sent back.
// A piece of a value, such as the rest of one whose first bytes a pause has let out, gets that piece of the stand-in.
// That is not exact, since the piece may be a part of something else.
func (e *echoes) overwrite(echo []byte) (exact bool) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if standIn := e.standIns[string(echo)]; len(standIn) == len(echo) {
		copy(echo, standIn)
		return true
	}
	if overwritePiece(echo, e.logins) {
		return true
	}
	if !overwritePiece(echo, e.standIns) {
		copy(echo, bytes.Repeat([]byte{filler}, len(echo)))
	}
	return false
}

// overwritePiece reports whether echo is a piece of a text that was sent, and then makes it what the client wrote there.
func overwritePiece(echo []byte, writtenFor map[string]string) bool {
	for sent, written := range writtenFor {
		if at := strings.Index(sent, string(echo)); at >= 0 && len(written) == len(sent) {
			copy(echo, written[at:])
			return true
		}
	}
	return false
}

// echoStream is a masker that is used again, for one response after another.
type echoStream struct {
	*mask.Stream
	report func(exact bool)
}

func (e *echoes) newStream() *echoStream {
	stream, ok := e.streams.Get().(*echoStream)
	if !ok {
		stream = new(echoStream)
		stream.Stream = mask.Masker{Index: e.index(), Overwrite: func(echo []byte) {
			exact := e.overwrite(echo)
			if stream.report != nil {
				stream.report(exact)
			}
		}}.NewStream(detect.Hint{})
	}
	stream.report = e.report
	return stream
}

// mask overwrites the echoes in a whole text, and returns it.
func (e *echoes) mask(text []byte) []byte {
	stream := e.newStream()
	done := 0
	for chunk := range slices.Chunk(text, bufferSize) {
		done += copy(text[done:], stream.Write(chunk))
	}
	copy(text[done:], stream.Close())
	e.streams.Put(stream)
	return text
}

// maskHeader masks the values, and removes a header whose name has an echo.
func (e *echoes) maskHeader(header http.Header) {
	if len(header) == 0 {
		return
	}
	names := slices.AppendSeq(make([]string, 0, len(header)), maps.Keys(header))
	text := make([]byte, 0, 1024)
	for _, name := range names {
		text = append(append(text, name...), ": "...)
		for _, value := range header[name] {
			text = append(append(text, value...), '\n')
		}
	}
	e.mask(text)
	for _, name := range names {
		values := header[name]
		if string(text[:len(name)]) != name || e.isInName(name) {
			delete(header, name)
		}
		text = text[len(name)+len(": "):]
		for i, value := range values {
			if string(text[:len(value)]) != value {
				values[i] = string(text[:len(value)])
			}
			text = text[len(value)+len("\n"):]
		}
	}
}

// isInName reports whether a header's name, whose letter case HTTP does not keep, has a value that is too long to be
// there by chance.
func (e *echoes) isInName(name string) bool {
	const minLength = 16
	e.mu.RLock()
	defer e.mu.RUnlock()
	for value := range e.standIns {
		if len(value) >= minLength && len(name) >= len(value) && strings.Contains(strings.ToLower(name), strings.ToLower(value)) {
			return true
		}
	}
	return false
}
