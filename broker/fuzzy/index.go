package fuzzy

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"maps"
	"sync"

	"pentect/bindings"
	"pentect/broker/detect"
)

const (
	// A value with a shorter skeleton would match all over any screen.
	minSkeleton = 4
	// Values up to this length are also looked for in base64, as Kubernetes shows them.
	maxEncoded = 256
)

// Index keeps the stored values encrypted, under a key of its own. Few sessions ever search it, so adding one only
// appends. A search indexes the text, which is small, and runs the values' skeletons past it.
//
// The zero Index is empty. It is safe for concurrent use.
type Index struct {
	mu     sync.Mutex
	key    cipher.Block
	sealer cipher.Stream
	values []sealedValue // in the order of the key stream
	// known has an ID once its value is stored. It is false while the value is declared plain.
	known map[bindings.ID]bool
}

type sealedValue struct {
	handle bindings.Handle
	text   []byte
}

// entry describes a skeleton.
type entry struct {
	handle  bindings.Handle
	random  bool // unlike words, so a worse reading still identifies it
	encoded bool // the skeleton is not that of the handle's own value
}

// Add makes the index find value. Weak ones are left to the detectors, and a plain one is found no more.
func (x *Index) Add(value []byte, h bindings.Handle, secrecy detect.Secrecy) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if wanted, stored := x.known[h.ID]; stored {
		x.known[h.ID] = secrecy == detect.Secret || wanted && secrecy == detect.Weak
		return
	}
	if secrecy != detect.Secret {
		return
	}
	if x.key == nil {
		x.key, x.known = newKey(), map[bindings.ID]bool{}
		x.sealer = keyStream(x.key)
	}
	sealed := sealedValue{h, make([]byte, len(value))}
	x.sealer.XORKeyStream(sealed.text, value)
	x.values, x.known[h.ID] = append(x.values, sealed), true
}

// Find returns for each text the places where it shows a stored value or a long piece of one, in order.
func (x *Index) Find(texts [][]byte) [][]Match {
	x.mu.Lock()
	key, values, wanted := x.key, x.values, maps.Clone(x.known)
	x.mu.Unlock()
	if len(values) == 0 {
		return make([][]Match, len(texts))
	}
	s := newSearch(bytes.Join(texts, []byte("\n")))
	defer s.wipe()
	opener := keyStream(key)
	for _, sealed := range values {
		value := make([]byte, len(sealed.text))
		opener.XORKeyStream(value, sealed.text)
		if wanted[sealed.handle.ID] {
			s.lookForValue(value, sealed.handle)
		}
		clear(value)
	}
	return share(s.matches(), texts)
}

func (s *search) lookForValue(value []byte, h bindings.Handle) {
	s.lookForText(value, entry{handle: h, random: detect.LooksRandom(value[:min(len(value), 64)])})
	if len(value) >= 8 && len(value) <= maxEncoded {
		var buffer [maxEncoded/3*4 + 4]byte
		s.lookForText(base64.RawStdEncoding.AppendEncode(buffer[:0], value), entry{handle: h, random: true, encoded: true})
		clear(buffer[:])
	}
}

func (s *search) lookForText(text []byte, e entry) {
	// Room is made first, so that no append leaves a copy behind.
	skeleton := appendSkeleton(make([]byte, 0, len(text)), text)
	defer clear(skeleton)
	if len(skeleton) >= minSkeleton {
		s.look(skeleton, e)
	}
}

// share hands matches in the joined texts back to each text. A value may run from one page to the next.
func share(matches []Match, texts [][]byte) [][]Match {
	shares := make([][]Match, len(texts))
	first, offset := 0, 0
	for _, m := range matches {
		for m.Start > offset+len(texts[first]) {
			first, offset = first+1, offset+len(texts[first])+1
		}
		for i, at := first, offset; at < m.End; i, at = i+1, at+len(texts[i])+1 {
			part := m
			if part.Start, part.End = max(m.Start-at, 0), min(m.End-at, len(texts[i])); part.Start < part.End {
				shares[i] = append(shares[i], part)
			}
		}
	}
	return shares
}

func newKey() cipher.Block {
	var key [32]byte
	_, _ = rand.Read(key[:])
	block, _ := aes.NewCipher(key[:]) // fails only on a wrong key size
	return block
}

func keyStream(key cipher.Block) cipher.Stream {
	return cipher.NewCTR(key, make([]byte, aes.BlockSize))
}
