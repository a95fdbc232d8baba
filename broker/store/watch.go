package store

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pentect/broker/identity"
)

// folder is one whose dotenv files are all watched, those that appear later too.
type folder struct{ change }

// Watch stores the values of dir's .env* files, now and whenever they change. It returns
// the names that it bound, and what is wrong with the files that it could not read whole.
func (s *Store) Watch(key identity.Key, dir string) (stored []Entry, problems []error) {
	s.lock()
	defer s.unlock()
	s.folders[dir] = new(folder)
	stored = s.refresh(key)
	for path, f := range s.files {
		// direnv's file is a shell script, of which only the plain assignments can be read.
		if f.problem != nil && filepath.Dir(path) == dir && filepath.Base(path) != ".envrc" {
			problems = append(problems, f.problem)
		}
	}
	return stored, problems
}

func (s *Store) scanFolders() {
	for dir, watched := range s.folders {
		if !watched.since(dir) {
			continue
		}
		children, _ := os.ReadDir(dir) // a folder that is gone has no files
		for _, child := range children {
			if !IsDotenvName(child.Name()) {
				continue
			}
			if f := s.fileAt(filepath.Join(dir, child.Name())); !f.watched {
				f.watched = true
				f.unread()
			}
		}
	}
}

// IsDotenvName reports whether a file of this name holds a project's real settings, not an example or an editor's swap file.
func IsDotenvName(name string) bool {
	suffix, ok := strings.CutPrefix(strings.ToLower(name), ".env")
	words := strings.FieldsFunc(suffix, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	return ok && !slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"example", "sample", "template", "tpl", "dist", "schema", "swp", "swo"}, word)
	})
}

// claim reports whether a watched file's key gets its name. It does if the name is free, or
// follows a file of the same folder that frameworks let this one override. A value that is
// dead stays so.
func (s *Store) claim(f *file, a addition) bool {
	if v := s.valueOf(a.Value); !f.watched || (v != nil && v.state != Live) {
		return false
	}
	n := s.names[a.label]
	if n == nil {
		return true
	}
	rival := n.file
	if rival == nil || rival.imported || filepath.Dir(rival.path) != filepath.Dir(f.path) || precedence(f) >= precedence(rival) {
		return false
	}
	// The overridden value is still in its file, so its handle has to go on working.
	if n.value != nil {
		n.value.names--
		n.value = nil
	}
	return true
}

func byPrecedence(a, b *file) int {
	return cmp.Or(cmp.Compare(precedence(a), precedence(b)), strings.Compare(a.path, b.path))
}

// precedence is lower for a file that overrides others.
func precedence(f *file) int {
	switch filepath.Base(f.path) {
	case ".env.local":
		return 0
	case ".env":
		return 1
	}
	return 2
}
