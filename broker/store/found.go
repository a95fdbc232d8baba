package store

import (
	"bytes"
	"slices"

	"pentect/bindings"
	"pentect/broker/detect"
	"pentect/broker/identity"
)

const (
	// maxFoundBytes keeps a stream full of large secrets from filling the memory.
	maxFoundBytes = 256 << 20
	// maxFoundAliases does the same for one secret under ever new field names.
	maxFoundAliases = 16
)

// Intern returns the handle of bytes that the masker took out of a text, and stores them if they
// are new. It gives no name, revives nothing, and does not call the observer. See mask.Store.
func (s *Store) Intern(key identity.Key, plain []byte, label string, copyOf []bindings.Handle) (bindings.Handle, bool) {
	sum, label := s.fingerprint(plain), bindings.Label(label)
	s.valuesMu.Lock()
	defer s.valuesMu.Unlock()
	if v := s.byPrint[sum]; v != nil {
		if len(v.aliases) < maxFoundAliases {
			v.addAlias(label)
		}
		return v.handle, true
	}
	if len(s.values) >= MaxEntries || len(plain) > MaxValueSize || s.foundBytes+len(plain) > maxFoundBytes {
		return bindings.Handle{}, false
	}
	s.foundBytes += len(plain)
	v := s.register(key, plain, sum, label)
	v.sealed, v.state, v.source, v.secrecy = s.vault.Seal(plain), Live, SourceDetected, detect.GradeFinding(plain)
	if why, ended := s.history.ended[v.handle.ID]; ended {
		v.state = why // its sealed copy is never opened
	}
	for _, handle := range copyOf {
		if original := s.byID[handle.ID]; original != nil && !slices.Contains(v.copyOf, original) {
			v.source, v.copyOf = SourceCopy, append(v.copyOf, original)
		}
	}
	return v.handle, true
}

// passToSuccessors keeps a part of a replaced value alive while the new value has it too,
// as a URL has its password after only the host has changed.
func (s *Store) passToSuccessors(part *value) {
	for i, original := range part.copyOf {
		current := original
		for current.state == Replaced && current.successor != nil {
			current = current.successor
		}
		if current == original || current.state != Live || part.state != Live {
			continue
		}
		plain, err := s.vault.Open(current.sealed, part.sealed)
		if err == nil && bytes.Contains(plain[0], plain[1]) {
			part.copyOf[i] = current
		}
		Wipe(plain)
	}
}
