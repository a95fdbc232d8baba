package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pentect/broker/identity"
)

// folder is one whose dotenv files are all watched, those that appear later too.
type folder struct{ change }

// Watch stores the values of dir's .env* files, now and whenever they change. pipes are the texts of those
// that are named pipes. It returns the names that it bound, and what is wrong with the files.
func (s *Store) Watch(key identity.Key, dir string, pipes ...File) (stored []Entry, problems []string) {
	s.lock()
	defer s.mu.Unlock()
	s.folders[dir] = new(folder)
	s.scanFolders()
	for _, st := range s.stacks {
		for _, pipe := range pipes {
			if l := st.layerOf(pipe.Source); l != nil && !st.imported() {
				l.since(l.source)
				s.take(key, st, l, pipe.Text)
			}
		}
	}
	stored = s.refresh(key)
	for _, st := range s.stacks {
		// direnv's file is a shell script, of which only the plain assignments can be read.
		if !st.imported() && st.place.Dir == dir && filepath.Base(st.top().source) != ".envrc" {
			problems = append(problems, st.problems()...)
		}
	}
	slices.Sort(problems)
	return stored, slices.Compact(problems)
}

func (st *stack) problems() (problems []string) {
	unread := []error{st.full}
	for _, l := range st.layers {
		unread = append(unread, l.problem)
	}
	for _, err := range unread {
		if err != nil {
			problems = append(problems, fmt.Sprintf("a value may stay visible: %v", err))
		}
	}
	if st.problem != nil && !errors.Is(st.problem, errNotAsked) {
		problems = append(problems, fmt.Sprintf("a key has no value: %v", st.problem))
	}
	return problems
}

func (s *Store) scanFolders() {
	for dir, watched := range s.folders {
		if !watched.since(dir) {
			continue
		}
		children, _ := os.ReadDir(dir) // a folder that is gone has no files
		for _, child := range children {
			if !IsDotenvName(child.Name()) || child.IsDir() {
				continue
			}
			if st := s.watchedStack(dir, child.Name()); !st.whole {
				st.whole, st.stale = true, true
				st.top().unread()
			}
		}
	}
}

// watchedStack returns the stack in which frameworks read a file: .env.local overrides .env, and
// .env.test.local overrides .env.test, which overrides .env.
func (s *Store) watchedStack(dir, name string) *stack {
	names, rank := []string{".env", name}, rankOtherFiles
	if name == ".env" || name == ".env.local" {
		names, rank = []string{".env", ".env.local"}, rankDefaultFiles
	} else if shared, isLocal := strings.CutSuffix(name, ".local"); isLocal {
		names = []string{".env", shared, name}
	}
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	for _, st := range s.stacks {
		if st.rank == rank && slices.Equal(st.paths(), paths) {
			return st
		}
	}
	return s.addStack(newStack(Place{Dir: filepath.Clean(dir)}, rank, paths...))
}

// IsDotenvName reports whether a file of this name holds a project's real settings, not an example or an editor's swap file.
func IsDotenvName(name string) bool {
	suffix, ok := strings.CutPrefix(strings.ToLower(name), ".env")
	words := strings.FieldsFunc(suffix, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
	return ok && !slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"example", "sample", "template", "tpl", "dist", "schema", "swp", "swo"}, word)
	})
}
