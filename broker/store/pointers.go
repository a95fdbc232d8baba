package store

import (
	"time"

	"pentect/bindings"
)

// PointersVersion is the version of the stored list of pointers.
const PointersVersion = 1

// Pointer says where a name's value can be read again. The list is stored as a JSON
// array in an identity.SealedFile.
type Pointer struct {
	File    string          `json:"file"`
	Key     string          `json:"key"`
	Handle  bindings.Handle `json:"handle"`
	Expires time.Time       `json:"expires,omitzero"`
	// Watched is set when a launcher found the file, and the user never imported it.
	Watched bool `json:"watched,omitempty"`
}

// PointersChanged reports whether Pointers would return something else than it last did.
func (s *Store) PointersChanged() bool {
	s.lock()
	defer s.unlock()
	return s.pointersChanged
}

// Pointers returns one for each name that follows a file.
func (s *Store) Pointers() (pointers []Pointer) {
	s.lock()
	defer s.unlock()
	s.pointersChanged = false
	for _, f := range s.files {
		for key, n := range f.names {
			pointers = append(pointers, Pointer{f.path, key, n.last, n.expires, !f.imported})
		}
	}
	return pointers
}

// Restore makes the pointers' names known. They get their values when Refresh reads the files.
func (s *Store) Restore(pointers []Pointer) {
	s.lock()
	defer s.unlock()
	for _, p := range pointers {
		f := s.fileAt(p.File)
		f.imported = !p.Watched
		s.setName(bindings.Label(p.Key), &name{state: Unknown, last: p.Handle, source: p.File, expires: p.Expires, file: f, key: p.Key})
	}
}
