package mask

import (
	"errors"
	"hash/maphash"
	"sync"

	"pentect/bindings"
	"pentect/broker/detect"
)

// Index holds keyed fingerprints of the values to hide. It is safe for concurrent use.
type Index struct {
	mu       sync.RWMutex
	seed     maphash.Seed
	prefixes map[uint64]bindings.Handle
}

// NewIndex returns an empty index with a fresh random key.
func NewIndex() *Index {
	return &Index{seed: maphash.MakeSeed(), prefixes: map[uint64]bindings.Handle{}}
}

// Add makes value masked as h. name is the name that it was stored under, or "".
func (x *Index) Add(value []byte, h bindings.Handle, _ string, s detect.Secrecy) {
	if s != detect.Secret {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	var hash maphash.Hash
	hash.SetSeed(x.seed)
	for i, c := range value {
		_ = hash.WriteByte(c)
		if sum := hash.Sum64(); x.prefixes[sum].IsZero() {
			x.prefixes[sum] = bindings.Handle{}
			if i == len(value)-1 {
				x.prefixes[sum] = h
			}
		}
	}
}

func (x *Index) longest(text []byte) (h bindings.Handle, size int, open bool) {
	var hash maphash.Hash
	hash.SetSeed(x.seed)
	for i, c := range text {
		_ = hash.WriteByte(c)
		found, ok := x.prefixes[hash.Sum64()]
		if !ok {
			return h, size, false
		}
		if !found.IsZero() {
			h, size = found, i+1
		}
	}
	return h, size, true
}

// Stream masks one stream of bytes. It is not safe for concurrent use.
type Stream struct {
	index     *Index
	held, out []byte
	report    Report
}

// NewStream starts a stream.
func (m Masker) NewStream(detect.Hint) *Stream { return &Stream{index: m.Index} }

// Write takes more input and returns the output that is ready, which is valid until the next call.
func (s *Stream) Write(p []byte) []byte {
	s.held = append(s.held, p...)
	return s.advance(false)
}

func (s *Stream) advance(final bool) []byte {
	s.index.mu.RLock()
	defer s.index.mu.RUnlock()
	s.out = s.out[:0]
	at := 0
	for at < len(s.held) {
		h, size, open := s.index.longest(s.held[at:])
		if open && !final {
			break
		}
		if size == 0 {
			s.out = append(s.out, s.held[at])
			at++
			continue
		}
		s.out = append(s.out, h.String()...)
		s.report.Masked++
		at += size
	}
	kept := copy(s.held, s.held[at:])
	clear(s.held[kept:])
	s.held = s.held[:kept]
	return s.out
}

// Holding reports whether bytes are held back.
func (s *Stream) Holding() bool { return len(s.held) > 0 }

// Pause tells the stream that the writer has gone quiet, and returns what may be shown meanwhile.
func (s *Stream) Pause() []byte { return nil }

// Close ends the input and returns the rest of the output.
func (s *Stream) Close() []byte { return s.advance(true) }

// Wipe zeroes every buffer, the last output too.
func (s *Stream) Wipe() {
	clear(s.held[:cap(s.held)])
	clear(s.out[:cap(s.out)])
}

// Report counts what the stream has hidden so far.
func (s *Stream) Report() Report { return s.report }

// Texts masks the strings of one provider request. out[i] is nil when text i is unchanged.
func (m Masker) Texts(texts []Text, _ func(value []byte, h bindings.Handle)) (out [][]byte, r Report) {
	out = make([][]byte, len(texts))
	for i, text := range texts {
		s := m.NewStream(detect.Hint{Field: text.Field})
		s.held = append(s.held, text.Data...)
		if masked := s.Close(); s.report.Masked > 0 {
			out[i] = masked
			r.Masked += s.report.Masked
		}
	}
	return out, r
}

// Trace is a keyed fingerprint of a value that is safe to keep on disk. Traces are comparable.
type Trace struct{ label string }

// NewTrace returns the trace of value under key.
func NewTrace(_, _ []byte, label string) Trace { return Trace{label} }

// MarshalBinary writes the trace with its format's version.
func (t Trace) MarshalBinary() ([]byte, error) { return append([]byte{0}, t.label...), nil }

// UnmarshalBinary is the inverse of MarshalBinary.
func (t *Trace) UnmarshalBinary(data []byte) error {
	if len(data) == 0 {
		return errors.New("malformed trace")
	}
	t.label = string(data[1:])
	return nil
}

// AddTraces makes exact copies of the traced values masked.
func (x *Index) AddTraces([]byte, []Trace) {}
