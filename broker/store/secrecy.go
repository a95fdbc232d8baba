package store

import (
	"bytes"
	"path/filepath"
	"slices"

	"pentect/broker/detect"
	"pentect/broker/mask"
	"pentect/broker/vault"
)

// Judge knows what a value's secrecy depends on besides its own name and shape. mask.Index is one.
type Judge interface {
	AddFolder(path string)
	InFolderPath(value []byte) bool
	HasSecretIn(value []byte) bool
	IsDeclaredPlain(value []byte) bool
	IsStandIn(value []byte) bool
	Reclaim(value []byte)
}

// secrecyOf grades one value. Without classify, the user has said that it is a secret.
func (s *Store) secrecyOf(item Item, classify bool) detect.Secrecy {
	if filepath.IsAbs(item.Source) {
		s.judge.AddFolder(filepath.Dir(item.Source))
	}
	secrecy := detect.Secret
	if classify {
		secrecy = detect.Classify(item.Name, item.Value)
	}
	if secrecy == detect.Secret && (detect.IsTrivial(item.Value) || s.judge.InFolderPath(item.Value)) {
		return detect.Weak
	}
	return secrecy
}

// weakenAccountNames grades a password as weak if it is also the name of its user or database.
func weakenAccountNames(additions []addition) {
	var accounts [][]byte
	for _, a := range additions {
		if a.secrecy == detect.Plain && detect.NamesAccount(a.Name) && !detect.LooksRandom(a.Value) {
			accounts = append(accounts, a.Value)
		}
	}
	for _, account := range accounts[:min(len(accounts), maxAccounts)] {
		for i, a := range additions {
			if a.secrecy == detect.Secret && bytes.Equal(a.Value, account) {
				additions[i].secrecy = detect.Weak
			}
		}
	}
}

// maxAccounts keeps weakenAccountNames linear.
const maxAccounts = 64

// announce has each value masked. The secrets go first, since a setting that has one in it is a secret too.
func (s *Store) announce(additions []addition, values []*value) {
	weakenAccountNames(additions)
	secrets := make([]mask.Value, 0, len(additions))
	for i, a := range additions {
		if a.secrecy != detect.Plain {
			secrets = append(secrets, s.grade(a, values[i]))
		}
	}
	s.observe(secrets...)
	for i := range additions {
		a := &additions[i]
		if a.secrecy != detect.Plain {
			continue
		}
		if s.judge.HasSecretIn(a.Value) {
			a.secrecy = detect.Secret
		}
		s.observe(s.grade(*a, values[i]))
	}
}

// grade raises the secrecy of a's value to a's, and returns what the observer is told.
func (s *Store) grade(a addition, v *value) mask.Value {
	v.secrecy, v.declaredPlain = max(v.secrecy, a.secrecy), s.judge.IsDeclaredPlain(a.Value)
	return mask.Value{Bytes: a.Value, Handle: v.handle, Name: a.Name, Secrecy: v.secrecyAs(a.secrecy == detect.Plain)}
}

// secrecyAs returns the secrecy of v under one name. DB_USER=postgres stays a setting beside DB_PASSWORD=postgres.
func (v *value) secrecyAs(setting bool) detect.Secrecy {
	if setting && v.secrecy == detect.Weak {
		return detect.Plain
	}
	return v.effectiveSecrecy()
}

func (v *value) effectiveSecrecy() detect.Secrecy {
	if v.declaredPlain {
		return detect.Plain
	}
	return v.secrecy
}

// Regrade applies a change in what the judge takes as declared plain to the values that are stored.
func (s *Store) Regrade() error {
	s.lock()
	defer s.mu.Unlock()
	retired := false
	err := s.eachOpen(func(v *value, plain []byte) {
		if declared := s.judge.IsDeclaredPlain(plain); declared != v.declaredPlain {
			v.declaredPlain, retired = declared, retired || declared
			s.observe(mask.Value{Bytes: plain, Handle: v.handle, Secrecy: v.effectiveSecrecy()})
		}
	})
	if err != nil || !retired {
		return err
	}
	return s.eachOpen(func(_ *value, plain []byte) { s.judge.Reclaim(plain) })
}

// OpenedTogether is how many values to open at once on a way through all of them. Neighbours share a page, which is slow to open.
const OpenedTogether = 64

// eachOpen visits the values that are not erased.
func (s *Store) eachOpen(visit func(v *value, plain []byte)) error {
	s.valuesMu.Lock()
	live := slices.DeleteFunc(slices.Clone(s.values), func(v *value) bool { return v.state != Live })
	s.valuesMu.Unlock()
	for values := range slices.Chunk(live, OpenedTogether) {
		sealed := make([]vault.Sealed, len(values))
		for i, v := range values {
			sealed[i] = v.sealed
		}
		plain, err := s.vault.Open(sealed...)
		if err != nil {
			return err
		}
		for i, v := range values {
			visit(v, plain[i])
		}
		Wipe(plain)
	}
	return nil
}
