package store

import (
	"cmp"
	"slices"
	"time"

	"pentect/bindings"
	"pentect/broker/detect"
	"pentect/broker/vault"
)

func (s *Store) allNames(yield func(*name) bool) {
	for _, names := range s.names {
		for _, n := range names {
			if !yield(n) {
				return
			}
		}
	}
}

func (s *Store) at(tier tier, address Address) *name {
	for _, n := range s.names[address.Name] {
		if n.tier == tier && n.Place == address.Place {
			return n
		}
	}
	return nil
}

// occupant returns the name that the user's own would replace at an address: the one there, or the whole session's.
func (s *Store) occupant(address Address) *name {
	return cmp.Or(s.at(tierSession, address), s.at(tierSession, Address{Place{Profile: address.Profile}, address.Name}))
}

// bind points the addition's name at v, whose count of names already includes it.
func (s *Store) bind(a addition, v *value) Entry {
	n := &name{
		Address: a.address, tier: a.tier, origin: a.origin, inputs: a.inputs,
		value: v, state: Live, last: v.handle, source: a.Source, expires: a.expires, stack: a.stack, key: a.Name,
	}
	if a.secrecy == detect.Plain {
		// A setting shows its own label: DEBUG=1 and RETRIES=1 have one value by chance.
		n.last.Label, n.setting = n.Name, true
	}
	old := s.at(a.tier, a.address)
	if a.tier == tierSession {
		old = s.occupant(a.address)
	}
	var displaced string
	if was := cmp.Or(old, s.at(tierKept, a.address)); was != nil && was.value != nil && was.value != v && was.source != n.source {
		displaced = was.source
	}
	samePointer := old != nil && old.samePointer(n)
	if samePointer {
		old.stack = nil
	}
	if old != nil {
		s.replace(old, v)
	}
	s.pointersChanged = s.pointersChanged || (n.stack != nil && !samePointer)
	s.setName(n)
	s.succeed(n, old)
	entry := n.describe()
	entry.Displaced = displaced
	return entry
}

func (n *name) samePointer(other *name) bool {
	return n.stack == other.stack && n.source == other.source && n.key == other.key &&
		n.last == other.last && n.expires.Equal(other.expires)
}

// fail leaves a key's name following its stack, with no value and the reason why.
func (s *Store) fail(st *stack, key, source string, problem error) {
	n := &name{Address: st.address(bindings.Label(key)), state: Unknown, problem: problem, source: source, expires: st.expires, stack: st, key: key}
	if old := s.occupant(n.Address); old != nil {
		n.last = old.last
		if old.stack == st {
			n.expires = old.expires
		}
		if old.samePointer(n) {
			old.stack = nil
		}
		s.replace(old, nil)
	} else {
		s.pointersChanged = true
	}
	s.setName(n)
}

// replace ends a name that is about to get another value, or none.
func (s *Store) replace(n *name, successor *value) {
	if n.value != nil {
		n.value.successor = successor
	}
	s.remove(n, Replaced)
}

// remove ends a name, and leaves its address free.
func (s *Store) remove(n *name, why State) {
	s.release(n, why)
	s.names[n.Name] = slices.DeleteFunc(s.names[n.Name], func(other *name) bool { return other == n })
	s.nameCount--
}

// setName adds a name at an address that is free.
func (s *Store) setName(n *name) {
	s.names[n.Name] = append(s.names[n.Name], n)
	s.nameCount++
	if st := n.stack; st != nil {
		st.names[n.Name], st.used = n, true
		delete(st.passed, n.Name)
	}
	if len(n.inputs) > 0 {
		s.built = append(s.built, n)
	}
	s.noteExpiry(n.expires)
}

// release ends a name, and its value too unless another name holds it.
func (s *Store) release(n *name, why State) {
	if v := n.value; v != nil {
		n.former = v
		if v.names--; v.names == 0 {
			s.kill(v, why)
		}
	}
	if st := n.stack; st != nil {
		delete(st.names, n.Name)
		st.passed[n.Name], s.pointersChanged = true, true
	}
	n.value, n.stack, n.problem, n.state = nil, nil, nil, why
}

func (s *Store) kill(v *value, why State) {
	s.vault.Erase(v.sealed)
	v.sealed, v.state = vault.Sealed{}, why
	s.noteEnded(v.handle.ID, why)
}

// holders returns the names that hold v, in order.
func (s *Store) holders(v *value) (names []*name) {
	for n := range s.allNames {
		if v != nil && n.value == v {
			names = append(names, n)
		}
	}
	slices.SortFunc(names, func(a, b *name) int { return cmp.Compare(a.Name, b.Name) })
	return names
}

// Forget drops a name, or a handle's value with all its names. It returns the handle of what the name had.
func (s *Store) Forget(view View, ref bindings.Ref) (bindings.Handle, error) {
	s.lock()
	defer s.mu.Unlock()
	n, v, entry := s.findName(view, ref)
	if n != nil {
		s.release(n, Forgotten)
		return entry.Handle, nil
	}
	if v == nil {
		return entry.Handle, entry.Err(ref)
	}
	for _, n := range s.holders(v) {
		s.release(n, Forgotten)
	}
	s.kill(v, Forgotten)
	return entry.Handle, nil
}

// Holders returns the names that hold a handle's value, in order.
func (s *Store) Holders(handle bindings.Handle) (labels []string) {
	s.lock()
	defer s.mu.Unlock()
	for _, n := range s.holders(s.byHandle(handle)) {
		labels = append(labels, n.Name)
	}
	return slices.Compact(labels)
}

// Named describes the live names of a label, in all places.
func (s *Store) Named(label string) (entries []Entry) {
	s.lock()
	defer s.mu.Unlock()
	for _, n := range s.names[label] {
		if n.state == Live {
			entries = append(entries, n.describe())
		}
	}
	return entries
}

// Origins returns the values that a handle's is a copy of, or that a template has built it from.
func (s *Store) Origins(handle bindings.Handle) (ids []bindings.ID) {
	s.lock()
	defer s.mu.Unlock()
	for next := []*value{s.byHandle(handle)}; len(next) > 0 && next[0] != nil; next = next[1:] {
		s.valuesMu.Lock()
		origins := slices.Clone(next[0].copyOf)
		s.valuesMu.Unlock()
		for _, n := range s.built {
			for _, input := range n.inputs {
				if n.value == next[0] && !input.setting {
					origins = append(origins, input.value)
				}
			}
		}
		for _, v := range origins {
			if v != nil && !slices.Contains(ids, v.handle.ID) {
				ids, next = append(ids, v.handle.ID), append(next, v)
			}
		}
	}
	return ids
}

// deadline returns when a time to live ends, or zero. It is by the wall clock, which goes on during a suspend.
func deadline(ttl time.Duration) time.Time {
	if ttl <= 0 {
		return time.Time{}
	}
	return time.Now().Add(ttl).Round(0)
}

func (s *Store) noteExpiry(at time.Time) {
	if !at.IsZero() && (s.nextExpiry.IsZero() || at.Before(s.nextExpiry)) {
		s.nextExpiry = at
	}
}

func (s *Store) expire(now time.Time) {
	if s.nextExpiry.IsZero() || now.Before(s.nextExpiry) {
		return
	}
	s.nextExpiry = time.Time{}
	for n := range s.allNames {
		switch {
		case n.expires.IsZero() || (n.state != Live && n.state != Unknown):
		case now.Before(n.expires):
			s.noteExpiry(n.expires)
		default:
			s.release(n, Expired)
		}
	}
}
