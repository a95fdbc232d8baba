package store

import (
	"pentect/broker/identity"
	"pentect/internal/dotenv"
	"pentect/internal/textfile"
)

// maxPasses is how often a change may pass from one stack to another before that counts as a circle.
const maxPasses = 16

// FilesChanged reports whether Refresh has anything to do.
func (s *Store) FilesChanged() bool {
	s.lock()
	defer s.mu.Unlock()
	for _, st := range s.stacks {
		if s.outdated(st) {
			return true
		}
		for _, l := range st.layers {
			if l.followed() && l.pending(l.source) {
				return true
			}
		}
	}
	for dir, watched := range s.folders {
		if watched.pending(dir) {
			return true
		}
	}
	return false
}

// Refresh brings the names that follow files up to date, and returns those that it bound anew.
func (s *Store) Refresh(key identity.Key) (stored []Entry) {
	s.lock()
	defer s.mu.Unlock()
	return s.refresh(key)
}

func (s *Store) refresh(key identity.Key) (stored []Entry) {
	s.scanFolders()
	s.dropFinished()
	for _, st := range s.stacks {
		for _, l := range st.layers {
			if l.followed() && l.since(l.source) {
				s.reread(key, st, l)
			}
		}
	}
	for pass, again := 1, true; again; pass++ {
		again = false
		for _, st := range s.stacks {
			if s.outdated(st) {
				again = true
				stored = append(stored, s.follow(key, st, pass > maxPasses)...)
			}
		}
	}
	return stored
}

func (s *Store) outdated(st *stack) bool {
	for ref, was := range st.sources {
		if s.findLive(st.view(), ref) != was {
			return true
		}
	}
	for want, was := range st.fetched {
		if s.fetched(want) != was {
			return true
		}
	}
	return st.stale
}

// reread never opens a named pipe, which would keep every command waiting. Clients send a pipe's text.
func (s *Store) reread(key identity.Key, st *stack, l *layer) {
	if !l.stamp.Regular {
		l.problem = nil
		if l.gone() && !st.imported() && l.text != nil { // an imported file may have been deleted to be rid of the plaintext
			s.dropText(l)
			st.stale = true
		}
		return
	}
	text, err := textfile.Read(l.source, dotenv.MaxFileSize)
	defer clear(text)
	if err != nil {
		l.problem = err
		return
	}
	s.take(key, st, l, text)
}

// take gives a layer new text. What a broken text seems to say is hidden, but no name moves to it.
func (s *Store) take(key identity.Key, st *stack, l *layer, text []byte) {
	s.setText(st, l, text)
	if l.problem == nil {
		return
	}
	pairs, _ := dotenv.Parse(text) // the error is the layer's problem
	defer dotenv.Wipe(pairs)
	var additions []addition
	for _, pair := range pairs {
		ours := st.whole || st.names[labelOf(pair)] != nil
		if ours && !mayHoldReference(pair.Value) && (pair.Err == nil || mayBeSecret(pair)) {
			additions = s.appendPair(additions, pair, l.source)
		}
	}
	defer wipeAdditions(additions)
	_, st.full = s.add(key, additions)
}

// follow evaluates a stack and moves its names. In a circle, a name that would change fails instead.
func (s *Store) follow(key identity.Key, st *stack, circle bool) (stored []Entry) {
	e := s.newEvaluation(key, st)
	defer e.close()
	e.circle = circle
	st.stale = false
	st.full = e.run()
	if st.full != nil {
		return nil
	}
	stored, st.full = e.commit()
	return stored
}
