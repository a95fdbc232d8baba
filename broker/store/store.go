// Package store holds a session's values, the names for them, and the files that names follow.
package store

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"pentect/bindings"
	"pentect/broker/identity"
	"pentect/broker/mask"
	"pentect/broker/vault"
	"pentect/internal/dotenv"
	"pentect/internal/fault"
)

// MaxEntries limits the values of a session, and also its names.
const MaxEntries = dotenv.MaxKeys

// ErrFull refuses what would take the store past MaxEntries.
var ErrFull = fault.New(fmt.Sprintf("the session would be past its limit of %d entries", MaxEntries),
	"use another --session, or start afresh with `pentect stop`")

// Observer is told of each value before anyone can fetch it, so that it is masked by then.
// It must not keep their bytes.
type Observer func(values ...mask.Value)

// Store is safe for concurrent use. Methods that may add a value take the key from which new IDs are made.
type Store struct {
	vault    *vault.Vault
	observe  Observer
	judge    Judge
	printKey identity.Key

	// mu is held through every method but Intern. It guards the fields down to valuesMu, and
	// each value's mutable fields except its aliases.
	mu sync.Mutex
	// names has each label's names, one for each place and tier.
	names     map[string][]*name
	nameCount int
	// built are the live names whose values are made from other names'.
	built           []*name
	stacks          []*stack // by rank
	folders         map[string]*folder
	nextExpiry      time.Time
	pointersChanged bool

	// valuesMu is all that Intern takes, since the masker calls it while the observer may be waiting for the masker.
	valuesMu   sync.Mutex
	byPrint    map[fingerprint]*value
	byID       map[bindings.ID]*value
	values     []*value
	foundBytes int
	history    history
}

// fingerprint identifies a value whatever the scope of IDs, which can change within a session.
type fingerprint [sha256.Size]byte

// New returns an empty store.
func New(v *vault.Vault, observe Observer, judge Judge) *Store {
	return &Store{
		vault: v, observe: observe, judge: judge, printKey: identity.Random(),
		names: map[string][]*name{}, folders: map[string]*folder{},
		byPrint: map[fingerprint]*value{}, byID: map[bindings.ID]*value{},
	}
}

func (s *Store) fingerprint(plain []byte) (sum fingerprint) {
	// A secret prefix is enough of a key, since fingerprints never leave the process.
	hash := sha256.New()
	hash.Write(s.printKey)
	hash.Write(plain)
	hash.Sum(sum[:0])
	return sum
}

// lock takes mu and lets what has expired die, so that no method sees it alive.
func (s *Store) lock() {
	s.mu.Lock()
	s.expire(time.Now())
	s.endOutdatedTemplates()
}

// Lookup describes each reference.
func (s *Store) Lookup(view View, refs []bindings.Ref) []Entry {
	s.lock()
	defer s.mu.Unlock()
	entries := make([]Entry, len(refs))
	for i, ref := range refs {
		_, entries[i] = s.find(view, ref)
	}
	return entries
}

// Describe is like Lookup, and for a handle also finds a name that holds its value.
func (s *Store) Describe(view View, ref bindings.Ref) Entry {
	s.lock()
	defer s.mu.Unlock()
	v, entry := s.find(view, ref)
	holders := s.holders(v)
	if entry.Name != "" || len(holders) == 0 {
		return entry
	}
	labelled := slices.IndexFunc(holders, func(n *name) bool { return n.Name == ref.Handle.Label })
	return holders[max(0, labelled)].describe()
}

// Fetch returns the values of all refs, for the caller to wipe, or none. It describes each in either case.
func (s *Store) Fetch(view View, refs []bindings.Ref) (plain [][]byte, entries []Entry, err error) {
	s.lock()
	defer s.mu.Unlock()
	return s.open(view, refs...)
}

// Fitting returns how many of the first refs have values of at most size bytes together.
func (s *Store) Fitting(view View, refs []bindings.Ref, size int) int {
	s.lock()
	defer s.mu.Unlock()
	for i, ref := range refs {
		if v, _ := s.find(view, ref); v != nil {
			if size -= v.sealed.Size(); size < 0 {
				return i
			}
		}
	}
	return len(refs)
}

// List describes the names that are live in any place or declared in the view, in order, and then the live values
// that have no name.
func (s *Store) List(view View) (entries []Entry) {
	s.lock()
	defer s.mu.Unlock()
	meant := map[string]*name{}
	for _, label := range s.labels(view) {
		n, entry := s.resolve(view, label)
		if entry.State == Live || entry.State == Pending || entry.State == Missing {
			meant[label], entries = n, append(entries, entry)
		}
	}
	for n := range s.allNames {
		here := meant[n.Name]
		if n.state == Live && n != here && (here == nil || here.Address != n.Address || here.value != n.value) {
			entry := n.describe()
			entry.Elsewhere = true
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, compareEntries)
	s.valuesMu.Lock()
	defer s.valuesMu.Unlock()
	for _, v := range s.values {
		if v.names == 0 && v.effectiveState() == Live {
			entries = append(entries, v.describe())
		}
	}
	return entries
}

func (s *Store) labels(view View) []string {
	labels := slices.Collect(maps.Keys(s.names))
	for _, m := range view.Manifests {
		for _, d := range m.Names {
			labels = append(labels, d.Name)
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// compareEntries puts what a name means here before what it means elsewhere.
func compareEntries(a, b Entry) int {
	if a.Name != b.Name || a.Elsewhere && b.Elsewhere {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Profile, b.Profile), cmp.Compare(a.Dir, b.Dir))
	}
	if a.Elsewhere {
		return 1
	}
	return -1
}

// CountLive returns how many names and values can be injected.
func (s *Store) CountLive() (names, values int) {
	s.lock()
	defer s.mu.Unlock()
	for n := range s.allNames {
		if n.state == Live {
			names++
		}
	}
	s.valuesMu.Lock()
	defer s.valuesMu.Unlock()
	for _, v := range s.values {
		if v.effectiveState() == Live {
			values++
		}
	}
	return names, values
}

// Len returns the number of values, including those that are only masked.
func (s *Store) Len() int {
	s.valuesMu.Lock()
	defer s.valuesMu.Unlock()
	return len(s.values)
}

func (s *Store) open(view View, refs ...bindings.Ref) (plain [][]byte, entries []Entry, err error) {
	sealed := make([]vault.Sealed, len(refs))
	entries = make([]Entry, len(refs))
	for i, ref := range refs {
		var v *value
		v, entries[i] = s.find(view, ref)
		if entries[i].State == Live {
			sealed[i] = v.sealed
		} else if err == nil {
			err = entries[i].Err(ref)
		}
	}
	if err == nil {
		plain, err = s.vault.Open(sealed...)
	}
	return plain, entries, err
}

func (s *Store) find(view View, ref bindings.Ref) (*value, Entry) {
	n, v, entry := s.findName(view, ref)
	if n != nil {
		v = n.value
	}
	return v, entry
}

// findName returns the name that ref means, or the value of a handle.
func (s *Store) findName(view View, ref bindings.Ref) (*name, *value, Entry) {
	if ref.IsNamed() {
		n, entry := s.resolve(view, ref.Name)
		return n, nil, entry
	}
	v := s.byHandle(ref.Handle)
	var wants []Want
	if v == nil || v.state == Expired || v.state == Replaced {
		// The name of its label may get the value back, from a source or by a template.
		_, named := s.resolve(view, ref.Handle.Label)
		v, wants = s.byHandle(ref.Handle), named.Wants
	}
	if v == nil {
		// A name that ends in sixteen digits reads like a handle's binding.
		if n, entry := s.resolve(view, ref.Handle.Label+"_"+ref.Handle.ID.String()); n != nil {
			return n, nil, entry
		}
		return nil, nil, Entry{State: Unknown, Wants: wants}
	}
	s.passToSuccessors(v)
	entry := v.describe()
	if entry.State != Live {
		entry.Wants = wants
	}
	if at := slices.IndexFunc(s.names[ref.Handle.Label], func(n *name) bool { return n.value == v }); at >= 0 {
		entry.Secrecy = v.secrecyAs(s.names[ref.Handle.Label][at].setting)
	}
	return nil, v, entry
}

func (s *Store) byHandle(handle bindings.Handle) *value {
	s.valuesMu.Lock()
	defer s.valuesMu.Unlock()
	if v := s.byID[handle.ID]; v != nil && v.answersTo(handle.Label) {
		return v
	}
	return nil
}

// Wipe zeroes values.
func Wipe(values [][]byte) {
	for _, plain := range values {
		clear(plain)
	}
}
