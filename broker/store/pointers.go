package store

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"pentect/bindings"
)

// PointersVersion is the version of the stored pointers.
const PointersVersion = 1

// pointers say where names' values can be read again. They are stored as JSON in an identity.SealedFile,
// and hold no secret. Version 0.1.0 stored an array of namePointer instead.
type pointers struct {
	Stacks []stackPointer `json:"stacks"`
	historyPointer
}

type stackPointer struct {
	Files     []string                   `json:"files"`
	Dir       string                     `json:"dir"`
	Profile   string                     `json:"profile,omitempty"`
	Rank      int                        `json:"rank"`
	Whole     bool                       `json:"whole,omitempty"`
	Expires   time.Time                  `json:"expires,omitzero"`
	Names     []namePointer              `json:"names"`
	Passed    []string                   `json:"passed,omitempty"`
	Variables map[string]variablePointer `json:"variables,omitempty"`
}

type namePointer struct {
	File    string          `json:"file"`
	Key     string          `json:"key"`
	Handle  bindings.Handle `json:"handle,omitzero"`
	Expires time.Time       `json:"expires,omitzero"`
	// Watched is how 0.1.0 said that a launcher found the file, and the user never imported it.
	Watched bool `json:"watched,omitempty"`
}

// variablePointer has the value of a plain setting, and of a secret only that there was one.
type variablePointer struct {
	Set    bool   `json:"set,omitempty"`
	Value  []byte `json:"value,omitempty"`
	Secret bool   `json:"secret,omitempty"`
}

func (p variablePointer) equal(other variablePointer) bool {
	return p.Set == other.Set && p.Secret == other.Secret && bytes.Equal(p.Value, other.Value)
}

// PointersChanged reports whether Pointers would return something else than it last did.
func (s *Store) PointersChanged() bool {
	s.lock()
	defer s.mu.Unlock()
	return s.pointersChanged
}

// Pointers returns what Restore needs to bring back the names that follow files, or nil if there are none.
func (s *Store) Pointers() ([]byte, error) {
	s.lock()
	defer s.mu.Unlock()
	s.pointersChanged = false
	var all pointers
	for _, st := range s.stacks {
		worthKeeping := len(st.names) > 0 || st.imported() && !st.finished()
		if worthKeeping && slices.ContainsFunc(st.layers, (*layer).followed) {
			all.Stacks = append(all.Stacks, st.pointer())
		}
	}
	if len(all.Stacks) == 0 && !s.history.whole {
		return nil, nil
	}
	all.historyPointer = s.historyPointer()
	return json.Marshal(all)
}

func (st *stack) pointer() stackPointer {
	p := stackPointer{Files: st.paths(), Dir: st.place.Dir, Profile: st.place.Profile, Rank: st.rank, Expires: st.expires, Variables: st.environment.remembered}
	if st.imported() { // a folder is watched only while a launcher asks for it
		p.Whole, p.Passed = st.whole, slices.Collect(maps.Keys(st.passed))
	}
	for _, n := range st.names {
		p.Names = append(p.Names, namePointer{File: n.source, Key: n.key, Handle: n.last, Expires: n.expires})
	}
	return p
}

// Restore makes the pointers' names known. They get their values when Refresh reads the files.
// root is the folder of the session's project, or "".
func (s *Store) Restore(root string, content []byte) error {
	s.lock()
	defer s.mu.Unlock()
	if bytes.HasPrefix(content, []byte("[")) {
		return s.restoreNames(root, content)
	}
	var all pointers
	if err := json.Unmarshal(content, &all); err != nil {
		return err
	}
	s.restoreHistory(all.historyPointer)
	for _, p := range all.Stacks {
		st := s.addStack(newStack(Place{p.Dir, p.Profile}, p.Rank, p.Files...))
		st.whole, st.expires, st.environment.remembered = p.Whole, p.Expires, p.Variables
		for _, label := range p.Passed {
			st.passed[label] = true
		}
		for name, variable := range p.Variables {
			if !variable.Secret {
				st.environment.learn(s.vault, Variable{name, variable.Value, variable.Set})
			}
		}
		for _, n := range p.Names {
			s.restoreName(st, n)
		}
	}
	return nil
}

// restoreNames reads the pointers of 0.1.0, which had one value for each name. Each goes on serving the whole project.
func (s *Store) restoreNames(root string, content []byte) error {
	var names []namePointer
	if err := json.Unmarshal(content, &names); err != nil {
		return err
	}
	for _, n := range names {
		if n.Watched {
			s.restoreName(s.watchedStack(filepath.Split(n.File)), n)
		} else {
			s.restoreName(s.stackFor(Place{Dir: root}, n.File, ""), n)
		}
	}
	return nil
}

func (s *Store) restoreName(st *stack, p namePointer) {
	address := st.address(bindings.Label(p.Key))
	if s.at(tierSession, address) == nil {
		s.setName(&name{Address: address, state: Unknown, last: p.Handle, source: p.File, expires: p.Expires, stack: st, key: p.Key})
	}
}
