package broker

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unicode"

	"pentect/bindings"
	"pentect/broker/identity"
	"pentect/internal/fault"
)

const (
	restoredVersion = 1
	// maxRestored bounds the texts, and also the uploads, that are remembered. The oldest go first.
	maxRestored = 10_000
)

// restoredFile is what a session's gateways must know of earlier requests, whichever broker served them.
// It is stored in an identity.SealedFile as the JSON of restoredRecords.
type restoredFile struct {
	open sync.Once
	file *identity.SealedFile
	key  identity.Key
	// served is set when a gateway first connects.
	served atomic.Bool

	mu      sync.Mutex
	records restoredRecords
	// bySize spares most texts their fingerprint.
	bySize   map[int][]restoredText
	traced   map[bindings.Handle]bool
	tracedAt uint64
}

type restoredRecords struct {
	Texts   []restoredText
	Uploads []string
}

// restoredText is a text into which a gateway put values, known only by its size and its HMAC.
type restoredText struct {
	Size        int
	Fingerprint []byte
	Steps       []Undo
}

// restorations reads the file on first use, since most sessions never have a gateway.
func (c *call) restorations() *restoredFile {
	r := &c.restored
	r.open.Do(func() {
		r.key, r.traced = c.key.Derive("restored"), map[bindings.Handle]bool{}
		var content []byte
		var err error
		if r.file, err = c.key.SealedFile(c.dirs.State, "restored", restoredVersion, c.session); err == nil {
			content, err = r.file.Read()
		}
		if err == nil && content != nil {
			err = json.Unmarshal(content, &r.records)
		}
		c.warn(err)
		r.index()
	})
	return r
}

// behind reports whether the index has learnt values since the stored ones were traced.
func (r *restoredFile) behind(revision uint64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.tracedAt != revision
}

func (r *restoredFile) index() {
	r.bySize = map[int][]restoredText{}
	for _, text := range r.records.Texts {
		r.bySize[text.Size] = append(r.bySize[text.Size], text)
	}
}

func (r *restoredFile) fingerprint(text []byte) []byte {
	mac := hmac.New(sha256.New, r.key)
	mac.Write(text)
	return mac.Sum(nil)
}

// find returns the newest steps for exactly this text.
func (r *restoredFile) find(text []byte) []Undo {
	candidates := r.bySize[len(text)]
	if len(candidates) == 0 {
		return nil
	}
	fingerprint := r.fingerprint(text)
	for _, candidate := range slices.Backward(candidates) {
		if bytes.Equal(candidate.Fingerprint, fingerprint) {
			return candidate.Steps
		}
	}
	return nil
}

// trimmed returns the bounds of text without the white space around it, which clients often drop.
func trimmed(text []byte) (start, end int) {
	end = len(bytes.TrimRightFunc(text, unicode.IsSpace))
	return end - len(bytes.TrimLeftFunc(text[:end], unicode.IsSpace)), end
}

func (r *restoredFile) remember(text []byte, steps []Undo) error {
	if start, end := trimmed(text); start <= steps[0].Start && steps[len(steps)-1].End <= end {
		text = text[start:end]
		for i := range steps {
			steps[i].Start, steps[i].End = steps[i].Start-start, steps[i].End-start
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(text) == 0 || slices.Equal(r.find(text), steps) {
		return nil
	}
	return r.save(restoredRecords{append(r.records.Texts, restoredText{len(text), r.fingerprint(text), steps}), r.records.Uploads})
}

// undo returns what the provider sent, or nil if nothing was restored in text.
func (r *restoredFile) undo(text []byte) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	offset, steps := 0, r.find(text)
	if start, end := trimmed(text); steps == nil && end-start < len(text) {
		offset, steps = start, r.find(text[start:end])
	}
	if steps == nil {
		return nil
	}
	original, at := make([]byte, 0, len(text)), 0
	for _, step := range steps {
		original = append(append(original, text[at:offset+step.Start]...), step.Text...)
		at = offset + step.End
	}
	return append(original, text[at:]...)
}

func (r *restoredFile) trust(id string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.save(restoredRecords{r.records.Texts, append(r.records.Uploads, id)})
}

func (r *restoredFile) trusts(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Contains(r.records.Uploads, id)
}

// save takes on new records only once they are on disk.
func (r *restoredFile) save(records restoredRecords) error {
	records.Texts = records.Texts[max(0, len(records.Texts)-maxRestored):]
	records.Uploads = records.Uploads[max(0, len(records.Uploads)-maxRestored):]
	content, err := json.Marshal(records)
	if err == nil {
		err = r.file.Write(content)
	}
	if err != nil {
		return fault.WithHint(fmt.Errorf("cannot record what the gateway restored: %w", err), "make room on the disk, or make the folder writable")
	}
	r.records = records
	r.index()
	return nil
}
