package store

import (
	"maps"
	"slices"
	"time"

	"pentect/bindings"
)

// File is the text of a dotenv file.
type File struct {
	// Source is the absolute path at which the broker can read the file again, or else a description that is no path.
	Source string
	Text   []byte `json:"-"`
}

// Import is what `pentect import` stores.
type Import struct {
	// Files become a stack, in which a later one overrides an earlier one.
	Files []File
	// Variables are those that the files may refer to.
	Variables []Variable `json:"-"`
	// Items override the files.
	Items []Item
	TTL   time.Duration
}

// Import stores everything or nothing, and describes each name.
func (s *Store) Import(view View, request Import) ([]Entry, error) {
	s.lock()
	defer s.mu.Unlock()
	place := view.homeOfStack(request.Files)
	entries, err := s.importAt(view, place, request)
	if err != nil {
		return nil, err
	}
	// After `import api/.env web/.env` the later file wins at the root, but each folder has its own.
	done := []Place{place}
	for _, file := range request.Files {
		own := view.homeOf(file.Source)
		if slices.Contains(done, own) || Within(place.Dir, own.Dir) {
			continue
		}
		done = append(done, own)
		part := Import{Variables: request.Variables, TTL: request.TTL}
		part.Files = slices.DeleteFunc(slices.Clone(request.Files), func(f File) bool { return !Within(own.Dir, view.homeOf(f.Source).Dir) })
		_, _ = s.importAt(view, own, part) // files that cannot be read apart from the others are one program's
	}
	return entries, nil
}

func (s *Store) importAt(view View, place Place, request Import) ([]Entry, error) {
	st, former := s.importedStack(place, request)
	e := s.newEvaluation(view.Key, st)
	defer e.close()
	e.given = len(request.Files)
	addresses, err := s.prepareImport(view, e, request)
	var bound []Entry
	if err == nil {
		bound, err = e.commit()
	}
	if err != nil {
		s.abandon(st, former, e.given)
		return nil, err
	}
	if len(st.layers) > 0 {
		s.supersede(former, st)
	}
	displaced := map[string]string{}
	for _, entry := range bound {
		if entry.Displaced != "" && st.layerOf(entry.Displaced) == nil {
			displaced[entry.Name] = entry.Displaced
		}
	}
	entries := bound[:0]
	for _, address := range addresses {
		entry := s.at(tierSession, address).describe()
		entry.Displaced = displaced[address.Name]
		entries = append(entries, entry)
	}
	return entries, nil
}

// importedStack returns the stack for a request, and the one whose place it takes, if any.
// That is the stack of the same files, or the one that ends in .env when .env.local is imported after it.
func (s *Store) importedStack(place Place, request Import) (st, former *stack) {
	var sources []string
	for _, file := range request.Files {
		sources = append(sources, file.Source)
	}
	st = newStack(place, s.nextRank(), sources...)
	st.whole, st.expires = true, deadline(request.TTL)
	if len(sources) == 0 || !st.top().followed() {
		return st, nil
	}
	for _, former := range s.stacks {
		below := former.paths()
		if rest := len(below) - len(sources); rest >= 0 && slices.Equal(below[rest:], sources) {
			below = below[:rest]
		}
		extends := len(below) > 0 && below[len(below)-1]+".local" == sources[0] && former.whole
		if former.imported() && former.place == place && (len(below) == 0 || extends && st.expires.IsZero() && former.expires.IsZero()) {
			st.inherit(former, len(below))
			return st, former
		}
	}
	return st, nil
}

// inherit gives st the names of former, and its first layers.
func (st *stack) inherit(former *stack, layers int) {
	st.layers = slices.Concat(former.layers[:layers], st.layers)
	st.names, st.passed, st.used = maps.Clone(former.names), maps.Clone(former.passed), former.used
	st.environment = environment{known: maps.Clone(former.environment.known), remembered: former.environment.remembered}
	for _, n := range st.names {
		n.stack = st
	}
}

// prepareImport evaluates the request, and returns the addresses of its names in order.
func (s *Store) prepareImport(view View, e *evaluation, request Import) ([]Address, error) {
	st := e.stack
	given := st.layers[len(st.layers)-e.given:]
	for i, l := range given {
		s.setText(st, l, request.Files[i].Text)
		if l.problem != nil {
			return nil, l.problem
		}
	}
	for _, variable := range request.Variables {
		st.environment.learn(s.vault, variable)
	}
	if err := e.run(); err != nil {
		return nil, err
	}
	for _, f := range e.failures {
		if e.givenKeys[bindings.Label(f.key)] {
			return nil, f.err
		}
	}
	addresses := make([]Address, 0, len(e.givenLabels)+len(request.Items))
	for _, label := range e.givenLabels {
		addresses = append(addresses, st.address(label))
	}
	fromItems := map[Address]bool{}
	for _, item := range request.Items {
		a, err := s.prepare(view, item, Options{Classify: true})
		if err != nil {
			return nil, err
		}
		a.expires, a.address.Place = st.expires, st.place
		if len(given) == 0 {
			a.address = s.locate(view, a.address.Name).Address
		}
		if !e.givenKeys[a.address.Name] && !fromItems[a.address] {
			addresses = append(addresses, a.address)
		}
		fromItems[a.address] = true
		e.additions = append(e.additions, a)
	}
	return addresses, nil
}

// abandon undoes importedStack.
func (s *Store) abandon(st, former *stack, given int) {
	for _, l := range st.layers[len(st.layers)-given:] {
		s.dropText(l)
	}
	for _, n := range st.names {
		n.stack = former
	}
}

func (s *Store) supersede(former, st *stack) {
	if former != nil {
		for _, l := range former.layers {
			if !slices.Contains(st.layers, l) {
				s.dropText(l)
			}
		}
		s.stacks = slices.DeleteFunc(s.stacks, func(other *stack) bool { return other == former })
	}
	st.stale = false
	s.addStack(st)
	s.pointersChanged = true
}

// stackFor returns the stack that a name is to follow once its value has been written to the file at path.
// That is the file's own, unless another file there overrides the key.
func (s *Store) stackFor(place Place, path, label string) *stack {
	for _, st := range s.stacks {
		l, n := st.layerOf(path), st.names[label]
		if l != nil && st.imported() && st.place == place && st.expires.IsZero() && (l == st.top() || n != nil && n.source == path) {
			l.unread()
			return st
		}
	}
	return s.addStack(newStack(place, s.nextRank(), path))
}
