package store

import (
	"maps"

	"pentect/bindings"
)

// history is what the next broker needs to know of values that have ended. An old conversation still has them, and
// when it is resumed they are found and get their old handles. Those must not send a key that has been rotated.
type history struct {
	// ended says why each value ended. valuesMu guards it.
	ended map[bindings.ID]State
	// earlier are the values that names without a file had under the last broker.
	earlier map[Address]bindings.ID
	// whole is set once the session has had a conversation. Until then only the names of files leave anything on disk.
	whole bool
}

// historyPointer is a history as the pointers keep it.
type historyPointer struct {
	Ended map[bindings.ID]State `json:"ended,omitempty"`
	Held  []heldPointer         `json:"held,omitempty"`
	Whole bool                  `json:"whole_history,omitempty"`
}

type heldPointer struct {
	ID      bindings.ID `json:"id"`
	Dir     string      `json:"dir"`
	Profile string      `json:"profile,omitempty"`
	Name    string      `json:"name"`
}

// KeepWholeHistory has the pointers say from now on which value each name had, also one that follows no file.
func (s *Store) KeepWholeHistory() {
	s.lock()
	defer s.mu.Unlock()
	s.pointersChanged = s.pointersChanged || !s.history.whole
	s.history.whole = true
}

func (s *Store) noteEnded(id bindings.ID, why State) {
	s.valuesMu.Lock()
	defer s.valuesMu.Unlock()
	if s.history.ended == nil {
		s.history.ended = map[bindings.ID]State{}
	}
	if len(s.history.ended) >= MaxEntries {
		for some := range s.history.ended {
			delete(s.history.ended, some)
			break
		}
	}
	s.history.ended[id], s.pointersChanged = why, true
}

// succeed ends the value that n's name had under the last broker, if n has another and no name holds that one.
func (s *Store) succeed(n, old *name) {
	id, known := s.history.earlier[n.Address]
	delete(s.history.earlier, n.Address)
	if old != nil && old.former == nil && !old.last.IsZero() {
		id, known = old.last.ID, true
	}
	s.pointersChanged = s.pointersChanged || s.history.whole && n.stack == nil
	if !known || id == n.last.ID {
		return
	}
	s.valuesMu.Lock()
	v := s.byID[id]
	s.valuesMu.Unlock()
	switch {
	case v == nil:
		s.noteEnded(id, Replaced)
	case v.state == Live && v.names == 0 && v.source == SourceDetected:
		s.kill(v, Replaced)
	}
}

func (s *Store) historyPointer() historyPointer {
	p := historyPointer{Whole: s.history.whole}
	held := maps.Collect(maps.All(s.history.earlier))
	for n := range s.allNames {
		if p.Whole && n.stack == nil && n.state == Live && !n.setting {
			held[n.Address] = n.last.ID
		}
	}
	for address, id := range held {
		p.Held = append(p.Held, heldPointer{id, address.Dir, address.Profile, address.Name})
	}
	s.valuesMu.Lock()
	defer s.valuesMu.Unlock()
	p.Ended = maps.Clone(s.history.ended)
	return p
}

func (s *Store) restoreHistory(p historyPointer) {
	s.history.whole, s.history.earlier = p.Whole, map[Address]bindings.ID{}
	for _, held := range p.Held {
		s.history.earlier[Address{Place{held.Dir, held.Profile}, held.Name}] = held.ID
	}
	for id, why := range p.Ended {
		s.noteEnded(id, why)
	}
	s.pointersChanged = false
}
