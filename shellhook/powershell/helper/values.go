package helper

import (
	"bytes"
	"path/filepath"
	"slices"

	"pentect/bindings"
	"pentect/broker"
	"pentect/broker/detect"
	"pentect/broker/mask"
	"pentect/broker/store"
)

func parseBindings(fields [][]byte) ([]bindings.Ref, error) {
	refs := make([]bindings.Ref, len(fields))
	for i, field := range fields {
		var ok bool
		if refs[i], ok = bindings.ParseVariable(string(field)); !ok {
			return nil, bindings.ErrNotRef
		}
	}
	return refs, nil
}

// check fails if one of the bindings is a handle's and cannot be injected.
func (s *Server) check(fields [][]byte) error {
	refs, err := parseBindings(fields)
	if err != nil {
		return err
	}
	reasons, err := s.client.Usable(slices.DeleteFunc(refs, bindings.Ref.IsNamed))
	if at := slices.IndexFunc(reasons, func(reason error) bool { return reason != nil }); at >= 0 {
		s.session.Refused("a reference cannot be injected")
		return reasons[at]
	}
	return err
}

// fetch takes a binding, a program and a channel. It answers with the value, or with nothing if an optional one is missing.
func (s *Server) fetch(fields [][]byte, optional bool) ([][]byte, error) {
	if len(fields) != 3 {
		return nil, errMalformed
	}
	refs, err := parseBindings(fields[:1])
	if err != nil {
		return nil, err
	}
	entries, err := s.client.Lookup(refs)
	if err != nil || (optional && entries[0].State != store.Live) {
		return nil, err
	}
	values, err := s.client.Fetch(refs, broker.Use{Program: filepath.Base(string(fields[1])), Channel: string(fields[2])})
	if err != nil {
		return nil, err
	}
	if entries[0].Secrecy != detect.Plain && len(values[0]) > 0 {
		s.fetched[string(values[0])] = entries[0]
	}
	return values, nil
}

// mask answers with the texts, masked. A weak value, which the broker hides only where the
// text around it says that it is a secret, is also hidden where it is the whole text.
func (s *Server) mask(fields [][]byte) ([][]byte, error) {
	texts := make([]mask.Text, len(fields))
	for i, field := range fields {
		texts[i].Data = field
	}
	masked, _, err := s.client.MaskTexts(texts, broker.MaskOptions{})
	for i := range masked {
		if entry, fetched := s.fetched[string(fields[i])]; fetched {
			masked[i] = []byte(entry.Handle.String())
		} else if masked[i] == nil {
			masked[i] = fields[i]
		}
	}
	return masked, err
}

// The letters that start a field of a "secret" request. The answer for each is plain or secret.
const (
	plain  = 'P'
	secret = 'S'
	// dynamic is an argument that was computed. It is secret if it holds a stored value or a copy of one.
	dynamic = 'D'
	// variable is what would stay in the environment. It is also secret if it holds a weak value.
	variable = 'V'
)

func (s *Server) secret(fields [][]byte) ([][]byte, error) {
	texts := make([]mask.Text, len(fields))
	for i, field := range fields {
		if len(field) == 0 {
			return nil, errMalformed
		}
		if field[0] == dynamic || field[0] == variable {
			texts[i].Data = field[1:]
		}
	}
	masked, _, err := s.client.MaskTexts(texts, broker.MaskOptions{StoredOnly: true})
	if err != nil {
		return nil, err
	}
	flags := make([][]byte, len(fields))
	for i, field := range fields {
		stored, err := s.hidesStored(field[1:], masked[i])
		if err != nil {
			return nil, err
		}
		flags[i] = []byte{plain}
		if field[0] == secret || stored || s.holdsFetched(texts[i].Data, field[0] == variable) {
			flags[i][0] = secret
		}
	}
	return flags, nil
}

// hidesStored reports whether masking took more out of text than a detector's guess, which
// a program would be given without Pentect too.
func (s *Server) hidesStored(text, masked []byte) (bool, error) {
	var refs []bindings.Ref
	for match := range bindings.FindHandles(masked) {
		if !bytes.Contains(text, masked[match.Start:match.End]) {
			refs = append(refs, match.Handle.Ref())
		}
	}
	if len(refs) == 0 {
		return false, nil
	}
	entries, err := s.client.Lookup(refs)
	return slices.ContainsFunc(entries, func(entry broker.Entry) bool { return entry.Source != store.SourceDetected }), err
}

func (s *Server) holdsFetched(text []byte, weakToo bool) bool {
	for value, entry := range s.fetched {
		if (weakToo || entry.Secrecy == detect.Secret) && bytes.Contains(text, []byte(value)) {
			return true
		}
	}
	return false
}
