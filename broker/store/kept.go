package store

import (
	"bytes"
	"fmt"
	"slices"

	"pentect/broker/detect"
	"pentect/broker/identity"
	"pentect/broker/vault"
	"pentect/internal/fault"
)

// Kept is a value of the encrypted store, under its name.
type Kept struct {
	Address
	Value []byte `json:"-"`
	// Judged lets the name and the value's shape say that it is a plain setting. Otherwise it is hidden.
	Judged bool `json:",omitempty"`
}

// KeptProject is all that the encrypted store has for one project.
type KeptProject struct {
	Root              string
	Current, Previous []Kept
}

// LoadKept makes the project's kept names match the encrypted store, and has their predecessors masked. A name that
// was forgotten stays so until its value changes. At the addresses in prefer, the store overrides all that the session did.
func (s *Store) LoadKept(key identity.Key, project KeptProject, prefer []Address) error {
	s.lock()
	defer s.mu.Unlock()
	for _, address := range prefer {
		if n := s.at(tierKept, address); n != nil && n.state != Live {
			s.remove(n, n.state)
		}
	}
	present := make(map[Address]bool, len(project.Current))
	additions := make([]addition, 0, len(project.Current))
	for _, kept := range project.Current {
		present[kept.Address] = true
		if !s.hasKept(kept) {
			a := s.keptAddition(kept)
			a.named, a.tier, a.origin = true, tierKept, project.Root
			additions = append(additions, a)
		}
	}
	if _, err := s.add(key, additions); err != nil {
		return err
	}
	for _, n := range slices.Collect(s.allNames) {
		if n.tier == tierKept && n.origin == project.Root && !present[n.Address] {
			s.remove(n, Forgotten)
		}
	}
	for _, address := range prefer {
		if n := s.occupant(address); n != nil {
			s.remove(n, Replaced)
		}
	}
	return s.maskPredecessors(key, project.Previous)
}

// hasKept reports whether the name has this value already, or had it when it was forgotten.
func (s *Store) hasKept(kept Kept) bool {
	n := s.at(tierKept, kept.Address)
	if n == nil || n.setting && !kept.Judged {
		return false
	}
	v := s.valueOf(kept.Value)
	return v != nil && (n.value == v || n.former == v)
}

func (s *Store) keptAddition(kept Kept) addition {
	item := Item{Name: kept.Name, Value: kept.Value, Source: SourceKept}
	return addition{Item: item, address: kept.Address, secrecy: s.secrecyOf(item, kept.Judged)}
}

// maskPredecessors leaves each value dead, so that a handle in an old conversation does not send the old key.
func (s *Store) maskPredecessors(key identity.Key, predecessors []Kept) error {
	var additions []addition
	for _, kept := range predecessors {
		if s.valueOf(kept.Value) == nil {
			additions = append(additions, s.keptAddition(kept))
		}
	}
	if _, err := s.add(key, additions); err != nil {
		return err
	}
	for _, a := range additions {
		s.kill(s.valueOf(a.Value), Replaced)
	}
	return nil
}

// Keeping says what becomes of a value that the user stores at an address.
type Keeping int

// The kinds of Keeping.
const (
	KeptOnRequest Keeping = iota
	// KeptByDefault is for a name that is kept already, or that a manifest declares as living in the encrypted store.
	KeptByDefault
	// KeptNever is for a name whose manifest gives it a value in another way, so that a kept one would not count.
	KeptNever
)

// Keeping answers for each name of a place.
func (s *Store) Keeping(view View, place Place, names []string) []Keeping {
	s.lock()
	defer s.mu.Unlock()
	answers := make([]Keeping, len(names))
	for i, name := range names {
		address := Address{place, name}
		d, declared := view.declaration(address.Dir, address.Name)
		switch {
		case declared && !d.IsKept() && !d.Setting && d.dir == address.Dir:
			answers[i] = KeptNever
		case declared && d.IsKept(), s.at(tierKept, address) != nil:
			answers[i] = KeptByDefault
		}
	}
	return answers
}

// OpenToKeep returns the values that the names at the addresses have now, for the caller to wipe.
func (s *Store) OpenToKeep(addresses []Address) ([]Kept, error) {
	s.lock()
	defer s.mu.Unlock()
	values, sealed := make([]Kept, len(addresses)), make([]vault.Sealed, len(addresses))
	for i, address := range addresses {
		n := s.at(tierSession, address)
		if kept := s.at(tierKept, address); n == nil || kept != nil && kept.precedence() < n.precedence() {
			n = kept
		}
		if n == nil || n.state != Live {
			return nil, fault.New(address.Name+" has no value to keep", "`pentect set --keep "+address.Name+"` takes one")
		}
		// What the user stored as a secret stays one, however ordinary it looks.
		typed := n.source == SourceSet || n.source == SourceAsk || n.tier == tierKept && !n.setting
		values[i] = Kept{Address: address, Judged: !typed && (n.setting || n.value.secrecy != detect.Secret)}
		sealed[i] = n.value.sealed
	}
	plain, err := s.vault.Open(sealed...)
	for i := range plain {
		values[i].Value = plain[i]
	}
	return values, err
}

// DescribeKept describes the kept name at each address.
func (s *Store) DescribeKept(addresses []Address) []Entry {
	s.lock()
	defer s.mu.Unlock()
	entries := make([]Entry, len(addresses))
	for i, address := range addresses {
		entries[i] = Entry{Name: address.Name, Place: address.Place, State: Unknown}
		if n := s.at(tierKept, address); n != nil {
			entries[i] = n.describe()
		}
	}
	return entries
}

// CompareKept returns an error unless each kept name has exactly that value.
func (s *Store) CompareKept(values []Kept) error {
	s.lock()
	defer s.mu.Unlock()
	sealed := make([]vault.Sealed, len(values))
	for i, kept := range values {
		n := s.at(tierKept, kept.Address)
		if n == nil || n.state != Live {
			return fmt.Errorf("the store does not have %s", kept.Name)
		}
		sealed[i] = n.value.sealed
	}
	plain, err := s.vault.Open(sealed...)
	defer Wipe(plain)
	for i := range plain {
		if !bytes.Equal(plain[i], values[i].Value) {
			return fmt.Errorf("the store has another value for %s", values[i].Name)
		}
	}
	return err
}

// sessionOnly reports whether the name's value ends with the broker.
func (n *name) sessionOnly() bool {
	if n.tier != tierSession || n.state != Live {
		return false
	}
	if n.stack == nil || n.orphan {
		return true
	}
	l := n.stack.layerOf(n.source)
	return l == nil || !l.followed() || l.gone()
}
