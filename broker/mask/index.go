package mask

import (
	"encoding/binary"
	"hash/maphash"
	"sync"
	"sync/atomic"

	"pentect/bindings"
	"pentect/broker/detect"
)

// Index holds keyed fingerprints of the values to hide, and never a value in the clear.
// It is safe for concurrent use, and running streams see later additions.
type Index struct {
	revision atomic.Uint64

	mu sync.RWMutex
	hasher
	prefilter *prefilter
	nodes     table[uint32] // the prefixes of patterns, and every other question with a yes or no
	ngrams    table[uint32] // to their roles
	windows   table[uint64] // to the entry that each is from
	fragments table[uint64] // to a fragmentEntry
	public    table[uint32] // the fragments of plain settings, to 1 while that holds
	patterns  map[uint64]patternEnd
	exact     map[uint64]entryID
	entries   []entry
	deferred  deferrals
	traces    []*traceSet
	folders   []string

	plainKey   traceKey
	plainMarks map[PlainMark]bool
	hasRetired bool

	// Shortcuts that save lookups.
	firsts    [256]uint8 // for a byte, the kinds that can start with it, as bits
	tiny      [256]bool  // the first bytes of patterns too short for an n-gram
	endSizes  uint64     // a bit for the length of each pattern, modulo 64
	hasTiny   bool
	hasBinary bool // some pattern is not ASCII

	// For judging how rare a short match is.
	startCount, hexStartCount, windowCount, hexWindowCount int
	newWindowStarts                                        []uint32 // empty between additions

	shortBytes, longBytes, markerBytes int // of found values
	// valuesWithEnds counts the values that addEnds has added.
	valuesWithEnds int
}

// entryID is a position in Index.entries.
type entryID int32

const noEntry entryID = -1

// entryBits is enough for the store's limit and the budgets above.
const entryBits = 22

type entry struct {
	handle  bindings.Handle // zero if the store was full
	secrecy detect.Secrecy
	found   bool // by a detector
	standIn bool
	// startsAnother is set for a finding that is the start of a longer value.
	startsAnother bool
	size          int
}

type patternEnd struct {
	entry    entryID
	verbatim bool // only a byte-for-byte copy counts
	part     bool // of its entry's value, as a URL's password is
}

// role is a set of things that an n-gram is the first of.
type role uint32

const (
	startsPattern role = 1 << iota
	startsWindow
	startsTail   // the rest of a token whose first few bytes may be on the line above
	startsBase64 // a pattern too short to make a stretch when encoded
	startsHex
	roleBits = iota
)

func (x *Index) rolesOf(ngram uint64) role {
	roles, ok := x.ngrams.get(x.of(domainNgram, ngram))
	if !ok {
		return 0
	}
	return role(roles)
}

func (x *Index) addRole(ngram uint64, r role) {
	slot, _ := x.ngrams.insert(x.of(domainNgram, ngram))
	*slot |= uint32(r)
}

// NewIndex returns an empty index with a new random key.
func NewIndex() *Index {
	x := &Index{hasher: newHasher(), patterns: map[uint64]patternEnd{}, exact: map[uint64]entryID{}}
	x.prefilter = newPrefilter(x.of(domainNgram, 1<<63))
	x.windows.dataBits, x.ngrams.dataBits = entryBits, roleBits
	x.fragments.dataBits, x.public.dataBits = entryBits+needBits, 1
	x.deferred.scrambled, x.deferred.samples.dataBits = map[entryID][]byte{}, entryBits
	return x
}

// Revision goes up by one with each addition that can change what is masked.
func (x *Index) Revision() uint64 { return x.revision.Load() }

// lookup returns the entry of exactly value.
func (x *Index) lookup(value []byte) (entryID, entry) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if id, ok := x.exact[x.ofBytes(value)]; ok {
		return id, x.entries[id]
	}
	return noEntry, entry{}
}

func (x *Index) handleOf(id entryID) bindings.Handle {
	if id == noEntry {
		return bindings.Handle{}
	}
	return x.entryOf(id).handle
}

// noteHandle records that h is genuine, so that no stored value is looked for in it.
func (x *Index) noteHandle(h bindings.Handle) {
	if !h.IsZero() {
		x.nodes.add(x.ofLabel(h.Label))
		x.nodes.add(x.ofHandle(h))
	}
}

func (x *Index) ofLabel(label string) uint64 {
	return x.of(domainLabel, maphash.String(x.seed, label))
}

func (x *Index) ofHandle(h bindings.Handle) uint64 {
	return x.extend(x.of(domainHandle, x.ofLabel(h.Label)), binary.BigEndian.Uint64(h.ID[:]))
}

// ofName is the same for DB_PASSWORD, db-password and dbPassword.
func (x *Index) ofName(name []byte) uint64 {
	sum := x.salts[domainName]
	for _, c := range name {
		if isAlnum(c) {
			sum = x.extend(sum, uint64(c|0x20))
		}
	}
	return sum
}
