package store

import (
	"slices"

	"pentect/bindings"
	"pentect/broker/identity"
	"pentect/internal/dotenv"
	"pentect/internal/filestamp"
)

// file is a dotenv file that names follow.
type file struct {
	path string
	// names are those that follow the file, by key.
	names map[string]*name
	// watched files have all their values stored, under a name where it is free.
	watched bool
	// imported files were named by the user, so no watched file overrides them.
	imported bool
	change
	// problem is why the last reading failed. The names then keep their values.
	problem error
}

// change tracks whether a file or folder needs another look.
type change struct {
	stamp   filestamp.Stamp
	current bool
}

func (c *change) unread() { c.current = false }

func (c *change) pending(path string) bool { return !c.current || filestamp.Of(path) != c.stamp }

// since reports whether path may differ from when since last returned true.
func (c *change) since(path string) bool {
	stamp := filestamp.Of(path)
	if c.current && stamp == c.stamp {
		return false
	}
	c.stamp, c.current = stamp, stamp.Settled()
	return true
}

func (s *Store) fileAt(path string) *file {
	if s.files[path] == nil {
		s.files[path] = &file{path: path, names: map[string]*name{}}
	}
	return s.files[path]
}

// FilesChanged reports whether Refresh has anything to read.
func (s *Store) FilesChanged() bool {
	s.lock()
	defer s.unlock()
	for path, f := range s.files {
		if f.pending(path) {
			return true
		}
	}
	for dir, watched := range s.folders {
		if watched.pending(dir) {
			return true
		}
	}
	return false
}

// Refresh reads the files that have changed, and returns the names that it bound anew. A file that
// is gone, or a key that is, takes no value away: users delete a file once it is imported.
func (s *Store) Refresh(key identity.Key) (stored []Entry) {
	s.lock()
	defer s.unlock()
	return s.refresh(key)
}

func (s *Store) refresh(key identity.Key) (stored []Entry) {
	s.scanFolders()
	var changed []*file
	for path, f := range s.files {
		if len(f.names) == 0 && !f.watched {
			delete(s.files, path)
		} else if f.since(path) {
			changed = append(changed, f)
		}
	}
	slices.SortFunc(changed, byPrecedence)
	for _, f := range changed {
		if f.problem = nil; f.stamp.Regular {
			stored = append(stored, s.reread(key, f)...)
		}
	}
	// A file may refer to a value that came from one after it.
	for _, f := range changed {
		if f.problem != nil && len(stored) > 0 {
			stored = append(stored, s.reread(key, f)...)
		}
	}
	return stored
}

func (s *Store) reread(key identity.Key, f *file) []Entry {
	pairs, readErr := dotenv.ReadFile(f.path)
	defer dotenv.Wipe(pairs)
	f.problem = readErr

	var additions []addition
	defer func() { wipeAdditions(additions) }()
	awaited := awaitedLabels(f)
	for _, pair := range pairs {
		n, formerLabel := f.names[pair.Key], ""
		if len(awaited) > 0 {
			id := bindings.NewID(key, pair.Value)
			if formerLabel = awaited[id]; n != nil && n.last.ID == id {
				formerLabel = n.last.Label
			}
		}
		if n == nil && !f.watched && formerLabel == "" || n != nil && s.holds(n, pair.Value) {
			continue
		}
		a, err := s.prepare(Item{Name: pair.Key, Value: pair.Value, Source: f.path}, Options{Classify: true})
		if err != nil {
			f.problem = err
			continue
		}
		// What a broken file seems to say is hidden, but no name is moved to it.
		a.named = readErr == nil && (n != nil || s.claim(f, a))
		a.file, a.formerLabel = f, formerLabel
		if n != nil {
			a.expires = n.expires
		}
		additions = append(additions, a)
	}
	entries, err := s.add(key, additions)
	if err != nil {
		f.problem = err
	}
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Name == "" })
}

// awaitedLabels returns the labels of the remembered handles that the file has not given back yet, by ID.
func awaitedLabels(f *file) map[bindings.ID]string {
	labels := map[bindings.ID]string{}
	for _, n := range f.names {
		if n.value == nil {
			labels[n.last.ID] = n.last.Label
		}
	}
	return labels
}

func (s *Store) holds(n *name, plain []byte) bool {
	return n.value != nil && n.value == s.valueOf(plain)
}

func (s *Store) valueOf(plain []byte) *value {
	sum := s.fingerprint(plain)
	s.valuesMu.Lock()
	defer s.valuesMu.Unlock()
	return s.byPrint[sum]
}
