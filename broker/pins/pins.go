// Package pins knows which of a session's values are tied to hosts, and what a command gets in their place.
//
// A pin is made on a name, and takes hold of each value that the name has. After `pentect pin TOKEN api.github.com`,
//
//	TOKEN, its handle, and another name with that value    give the stand-in
//	AUTH = "Bearer ${TOKEN}"                               gives "Bearer " and the stand-in
//	a part of the value, or its base64                     gives nothing
//
// The file has the name, so that a rotated key is pinned too, and a mark of each value, so that it is pinned in every
// session and under every name. A value that several pins hold goes only where all of them allow.
package pins

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"pentect/bindings"
	"pentect/broker/detect"
	"pentect/broker/identity"
	"pentect/broker/keep"
	"pentect/broker/mask"
	"pentect/broker/store"
	"pentect/internal/filestamp"
)

// Set is the pins as they bear on one session. It is safe for concurrent use.
type Set struct {
	stateDir            string
	markKey, standInKey identity.Key
	store               *store.Store
	masks               *mask.Index

	mu      sync.Mutex
	stamp   filestamp.Stamp
	current bool
	records Records
	// unreadable is why there are no records.
	unreadable error
	values     map[bindings.ID]*value
	// folders has Name.Folder for each folder that has been seen.
	folders map[string]string
	// searched is how many of stored have been searched for copies.
	searched int

	// seenMu is all that Observe takes, since the store calls it while holding its own lock.
	seenMu sync.Mutex
	marks  map[bindings.ID]markBytes
	byMark map[markBytes]bindings.Handle
	stored []bindings.Handle
	// vendors has the vendor's name for each value that is a known kind of key.
	vendors map[bindings.ID]string
}

// markBytes is a value's keyed fingerprint. A record has it in hex.
type markBytes [16]byte

// value is a pinned value of the session.
type value struct {
	handle  bindings.Handle
	standIn []byte
	weak    bool
	// finder knows this value alone.
	finder *mask.Index
	// holders are the pins on it. The first is the one that has its mark.
	holders []Record
}

// NewSet returns the pins of a state folder. It has stand-ins masked by masks.
func NewSet(stateDir string, key identity.Key, values *store.Store, masks *mask.Index) *Set {
	return &Set{
		stateDir: stateDir, markKey: key.Derive("pin marks"), standInKey: key.Derive("stand-ins"), store: values, masks: masks,
		folders: map[string]string{}, marks: map[bindings.ID]markBytes{}, byMark: map[markBytes]bindings.Handle{},
		vendors: map[bindings.ID]string{},
	}
}

// Observe is told of each of the session's values. stored is false for what a detector found.
func (s *Set) Observe(plain []byte, handle bindings.Handle, stored bool) {
	s.seenMu.Lock()
	defer s.seenMu.Unlock()
	if _, seen := s.marks[handle.ID]; seen {
		return
	}
	sum := keyedSum(s.markKey, plain)
	mark := markBytes(sum[:])
	s.marks[handle.ID], s.byMark[mark] = mark, handle
	if vendor := VendorOf(plain); vendor != nil {
		s.vendors[handle.ID] = vendor.Name
	}
	if stored {
		s.stored = append(s.stored, handle)
	}
}

func (s *Set) markOf(handle bindings.Handle) string {
	s.seenMu.Lock()
	defer s.seenMu.Unlock()
	mark, seen := s.marks[handle.ID]
	if !seen {
		return ""
	}
	return hex.EncodeToString(mark[:])
}

func (s *Set) marked(mark string) (bindings.Handle, bool) {
	s.seenMu.Lock()
	defer s.seenMu.Unlock()
	decoded, err := hex.DecodeString(mark)
	if err != nil || len(decoded) != len(markBytes{}) {
		return bindings.Handle{}, false
	}
	handle, ok := s.byMark[markBytes(decoded)]
	return handle, ok
}

// Exist reports whether the user may have any pin.
func (s *Set) Exist() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reload()
	return len(s.records) > 0 || s.unreadable != nil
}

func (s *Set) reload() {
	stamp := filestamp.Of(filepath.Join(s.stateDir, FileName))
	if !s.current || stamp != s.stamp {
		s.records, s.unreadable = Read(s.stateDir)
		s.stamp, s.current = stamp, stamp.Settled() && s.unreadable == nil
	}
}

// change applies an edit here, and to the file. If that cannot be written, the edit holds until the file changes.
func (s *Set) change(edit func(*Records)) error {
	edit(&s.records)
	err := Update(s.stateDir, edit)
	s.current = s.current && err != nil
	return err
}

func (s *Set) nameAt(address store.Address) Name {
	if _, known := s.folders[address.Dir]; !known && address.Dir != "" {
		s.folders[address.Dir] = keep.InMainWorktree(address.Dir)
	}
	return Name{s.folders[address.Dir], address.Profile, address.Name}
}

// Follow brings the pins up to date with the file, the view's manifests and the session's names.
// An error says that something could not be saved. The pins hold in this session all the same.
func (s *Set) Follow(view store.View) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.follow(view)
}

func (s *Set) follow(view store.View) error {
	s.reload()
	if s.unreadable != nil {
		return nil // Judge says so
	}
	err := s.followManifests(view)
	if len(s.records) == 0 {
		s.values = nil
		return err
	}
	err = errors.Join(err, s.followMoves())
	known := s.values
	s.values = map[bindings.ID]*value{}
	for _, record := range s.records {
		for _, mark := range record.Values {
			if handle, ok := s.marked(mark); ok {
				s.hold(handle, record, known)
			}
		}
	}
	for _, record := range s.records {
		for _, entry := range s.store.Named(record.Label) {
			if entry.Secrecy != detect.Plain && s.nameAt(entry.Address()) == record.Name {
				s.hold(entry.Handle, record, known)
			}
		}
	}
	return errors.Join(err, s.markValues(), s.markCopies())
}

// followManifests takes on the hosts of trusted manifests, except for a name that the user has pinned.
func (s *Set) followManifests(view store.View) (err error) {
	for _, m := range view.Manifests {
		for _, d := range m.Names {
			if d.Pin == nil {
				continue
			}
			name := s.nameAt(store.Address{Place: store.Place{Dir: m.Dir, Profile: view.Profile}, Name: d.Name})
			record := s.records.Of(name)
			if record == nil || record.Declared && (!record.Covers(*d.Pin) || !d.Pin.Covers(record.Pin)) {
				err = errors.Join(err, s.change(func(r *Records) { r.Set(name, *d.Pin, true) }))
			}
		}
	}
	return err
}

// followMoves takes a pin along when its project's folder was renamed, which the name's value gives away.
func (s *Set) followMoves() (err error) {
	for _, record := range slices.Clone(s.records) {
		for _, entry := range s.store.Named(record.Label) {
			name := s.nameAt(entry.Address())
			if s.records.Of(name) != nil || name.Profile != record.Profile || !slices.Contains(record.Values, s.markOf(entry.Handle)) {
				continue
			}
			if _, missing := os.Stat(record.Folder); record.Folder == "" || !errors.Is(missing, fs.ErrNotExist) {
				continue
			}
			err = errors.Join(err, s.change(func(r *Records) {
				if moved := r.Of(record.Name); moved != nil && r.Of(name) == nil {
					moved.Name = name
				}
			}))
		}
	}
	return err
}

// hold puts a value under a pin. One that has ended stays pinned if it was known before, for the sake of its copies.
func (s *Set) hold(handle bindings.Handle, record Record, known map[bindings.ID]*value) {
	v := s.values[handle.ID]
	if v == nil {
		v = known[handle.ID]
		if v == nil {
			v = s.learn(handle)
		}
		if v == nil {
			return
		}
		s.values[handle.ID], v.holders = v, nil
	}
	if Records(v.holders).Of(record.Name) == nil {
		v.holders = append(v.holders, record)
	}
}

// learn returns nil for a value that is empty or has ended.
func (s *Set) learn(handle bindings.Handle) *value {
	plain, entries, err := s.store.Fetch(store.View{}, []bindings.Ref{handle.Ref()})
	if err != nil || len(plain[0]) == 0 {
		return nil
	}
	defer store.Wipe(plain)
	v := &value{handle: entries[0].Handle, standIn: newStandIn(s.standInKey, plain[0]), finder: mask.NewIndex()}
	v.weak = entries[0].Secrecy == detect.Weak || detect.IsWord(plain[0])
	v.finder.Add(mask.Value{Bytes: plain[0], Handle: v.handle, Secrecy: max(entries[0].Secrecy, detect.Weak)})
	s.masks.AddStandIn(v.standIn, v.handle)
	s.searched = 0
	return v
}

// markValues gives each value to the first pin that holds it. A weak one gets no mark,
// or a password "postgres" would pin that word in every project.
func (s *Set) markValues() (err error) {
	for _, v := range s.values {
		mark := s.markOf(v.handle)
		if v.weak || s.records.owner(mark) != nil {
			continue
		}
		err = errors.Join(err, s.change(func(r *Records) {
			if record := r.Of(v.holders[0].Name); record != nil && r.owner(mark) == nil {
				record.Values = withMark(record.Values, mark)
			}
		}))
	}
	return err
}

// markCopies notes the stored values that have a pinned one inside, for a later session that has only them.
func (s *Set) markCopies() (err error) {
	if len(s.values) == 0 {
		return nil
	}
	s.seenMu.Lock()
	fresh := s.stored[s.searched:]
	s.searched = len(s.stored)
	s.seenMu.Unlock()
	for handles := range slices.Chunk(fresh, store.OpenedTogether) {
		live, plain := s.fetchLive(handles)
		for i, handle := range live {
			err = errors.Join(err, s.markCopy(handle, plain[i]))
		}
		store.Wipe(plain)
	}
	return err
}

// fetchLive returns the values of those handles that have not ended.
func (s *Set) fetchLive(handles []bindings.Handle) (live []bindings.Handle, plain [][]byte) {
	refs := make([]bindings.Ref, len(handles))
	for i, handle := range handles {
		refs[i] = handle.Ref()
	}
	plain, entries, err := s.store.Fetch(store.View{}, refs)
	if err == nil {
		return handles, plain
	}
	for i, entry := range entries {
		if entry.State == store.Live {
			live = append(live, handles[i])
		}
	}
	if len(live) == len(handles) {
		return nil, nil // the vault cannot open them, so no command gets them either
	}
	return s.fetchLive(live)
}

func (s *Set) markCopy(handle bindings.Handle, plain []byte) (err error) {
	mark := s.markOf(handle)
	for _, v := range s.values {
		owner := s.records.owner(s.markOf(v.handle))
		if owner == nil || v.handle.ID == handle.ID || slices.Contains(owner.Copies, mark) || !v.finder.HasCopyIn(plain) {
			continue
		}
		name := owner.Name
		err = errors.Join(err, s.change(func(r *Records) {
			if record := r.Of(name); record != nil {
				record.Copies = withMark(record.Copies, mark)
			}
		}))
	}
	return err
}
