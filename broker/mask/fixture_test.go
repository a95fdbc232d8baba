package mask

import (
	"bytes"
	"encoding/pem"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"pentect/bindings"
	"pentect/broker/detect"
)

const (
	password = `p@ss w/rd&"Q\z+=7781x`
	alnum    = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	symbols  = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ "
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func randomText(r *rand.Rand, alphabet string, size int) string {
	text := make([]byte, size)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

func randomBytes(r *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	return data
}

// randomKey returns a PEM block whose last line is short.
func randomKey(r *rand.Rand) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: randomBytes(r, 48*5+8)}))
}

func keyBody(key string) []string {
	lines := strings.Split(strings.TrimSpace(key), "\n")
	return lines[1 : len(lines)-1]
}

// session is a Store in plain memory, and the masker around it.
type session struct {
	Masker
	mu      sync.Mutex
	limit   int
	defers  bool
	handles map[string]bindings.Handle
	values  map[bindings.Handle]string
	copyOf  map[bindings.Handle][]bindings.Handle
}

func newSession() *session {
	s := &session{
		limit:   100_000,
		handles: map[string]bindings.Handle{},
		values:  map[bindings.Handle]string{},
		copyOf:  map[bindings.Handle][]bindings.Handle{},
	}
	s.Masker = Masker{Index: NewIndex(), Store: s}
	return s
}

func (s *session) Intern(value []byte, label string, copyOf []bindings.Handle) (bindings.Handle, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h, ok := s.handles[string(value)]; ok {
		return h, true
	}
	if len(s.handles) >= s.limit || len(value) > MaxSpan || !bindings.IsLabel(label) {
		return bindings.Handle{}, false
	}
	h := bindings.Handle{Label: label, ID: bindings.NewID([]byte("key"), value)}
	s.handles[string(value)], s.values[h], s.copyOf[h] = h, string(value), slices.Clone(copyOf)
	return h, true
}

// put stores value and returns its handle as text.
func (s *session) put(name, value string, secrecy detect.Secrecy) string {
	h, _ := s.Intern([]byte(value), name, nil)
	eager := eagerBytes
	if s.defers {
		eager = 0
	}
	s.Index.add([]Value{{[]byte(value), h, name, secrecy}}, eager)
	return h.String()
}

func (s *session) set(name, value string) string { return s.put(name, value, detect.Secret) }

func (s *session) fill(r *rand.Rand, count int, alphabet string) {
	for range count {
		s.set("FILLER", randomText(r, alphabet, 40))
	}
}

func (s *session) useDetectors() *session {
	d, _ := detect.New(detect.Options{})
	s.NewFinder = func(hint detect.Hint) Finder { return d.NewScanner(hint) }
	return s
}

// useMarks makes the detector one that finds what stands between « and ».
func (s *session) useMarks() *session {
	s.NewFinder = func(detect.Hint) Finder { return markFinder{} }
	return s
}

type markFinder struct{}

func (markFinder) Scan(window []byte, from int, final bool) (found []detect.Finding, settled int) {
	const open, closed = '\xab', '\xbb'
	for at := from; at < len(window); at++ {
		if at == 0 || window[at-1] != open {
			continue
		}
		size := bytes.IndexByte(window[at:], closed) - 1
		if size < 0 && !final {
			return found, at
		}
		if size > 0 && !bytes.Contains(window[at:at+size], []byte("<<")) {
			f := detect.Finding{Start: at, End: at + size, Label: "FOUND", Secrecy: detect.Secret}
			if all(window[f.Start:f.End], isLower) {
				f.Secrecy = detect.Weak
			}
			found, at = append(found, f), at+size
		}
	}
	return found, len(window)
}

// writes masks parts as one stream, with a pause after each if pause is set.
func (s *session) writes(pause bool, parts ...string) string {
	stream := s.NewStream(detect.Hint{})
	var out []byte
	for _, part := range parts {
		if out = append(out, stream.Write([]byte(part))...); pause {
			out = append(out, stream.Pause()...)
		}
	}
	return string(append(out, stream.Close()...))
}

func (s *session) mask(text string) string { return s.writes(false, text) }

func (s *session) resolve(masked string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var out strings.Builder
	at := 0
	for m := range bindings.FindHandles([]byte(masked)) {
		if value, ok := s.values[m.Handle]; ok {
			out.WriteString(masked[at:m.Start] + value)
			at = m.End
		}
	}
	return out.String() + masked[at:]
}

func chunks(text string, size int) (parts []string) {
	for part := range slices.Chunk([]byte(text), size) {
		parts = append(parts, string(part))
	}
	return parts
}

func randomCuts(r *rand.Rand, text string) (parts []string) {
	for len(text) > 0 {
		size := min(len(text), 1+r.IntN(1<<r.IntN(8)))
		parts, text = append(parts, text[:size]), text[size:]
	}
	return parts
}

var handlePattern = regexp.MustCompile(`<<[A-Z][A-Z0-9_]*_[0-9a-f]{16}>>`)

// shape returns masked with each handle as §.
func shape(masked string) string { return handlePattern.ReplaceAllString(masked, "§") }

// check masks text, and fails unless that is lossless, final and the same however text is cut.
func (s *session) check(t testing.TB, text string) string {
	t.Helper()
	masked := s.mask(text)
	if got, want := s.resolve(masked), s.resolve(text); got != want {
		t.Fatalf("round trip of %q\n gives %q", want, got)
	}
	if again := s.mask(masked); again != masked {
		t.Fatalf("masking %q twice:\n first %q\nsecond %q", text, masked, again)
	}
	for _, parts := range [][]string{chunks(text, 1+len(text)/300), randomCuts(seeded(uint64(len(text))), text)} {
		if got := s.writes(false, parts...); got != masked {
			t.Fatalf("cutting %q in %d:\nwhole %q\n  cut %q", text, len(parts), masked, got)
		}
	}
	if out, _ := s.Texts([]Text{{Data: []byte(text)}}, nil); out[0] == nil && masked != text || out[0] != nil && string(out[0]) != masked {
		t.Fatalf("masking %q:\nstream %q\n texts %q", text, masked, out[0])
	}
	return masked
}

func (s *session) expect(t *testing.T, text, want string) {
	t.Helper()
	if got := shape(s.check(t, text)); got != want {
		t.Errorf("masking %q\n got %q\nwant %q", text, got, want)
	}
}
