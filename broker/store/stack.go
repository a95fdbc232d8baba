package store

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"pentect/bindings"
	"pentect/broker/vault"
	"pentect/internal/dotenv"
	"pentect/internal/filestamp"
)

// stack is a list of dotenv files that are read as one, and the names that follow it. `import .env .env.local`
// makes one, and so does a launcher for a folder's files. Its values are a function of the files' texts, the
// variables that they refer to and the stored values that they refer to. When one of those changes, the stack
// is evaluated again.
type stack struct {
	// layers are in rising order: a later one overrides an earlier one.
	layers []*layer
	// place is that of the stack's names.
	place Place
	// rank decides which of two stacks of one place gets a name. The lower wins.
	rank int
	// whole stacks have all their values stored, and a new key gets its name. Others only update their names.
	whole   bool
	expires time.Time

	// names are those that follow the stack, by label.
	names map[string]*name
	// passed are the keys, by label, whose names went elsewhere or were forgotten. An imported stack never takes them back.
	passed map[string]bool
	// used is set once the stack has had a name.
	used bool

	environment environment
	// sources are the stored values that the last evaluation asked for. One that was not live is nil.
	sources map[bindings.Ref]*value
	// fetched are the sources' values that it asked for, likewise.
	fetched map[Want]*name
	// overriding are the labels that more than one layer has.
	overriding map[string]bool
	// problem is the first thing that the last evaluation could not expand, and full why it could store nothing.
	problem, full error
	stale         bool
}

// The ranks of watched stacks. Those of imported ones are negative, and the newest has the lowest.
const (
	rankDefaultFiles = 1
	rankOtherFiles   = 2
)

func (st *stack) imported() bool { return st.rank < 0 }

func (st *stack) address(label string) Address { return Address{st.place, label} }

// view is that in which the stack's files refer to names.
func (st *stack) view() View { return View{Place: st.place, blind: true} }

func (st *stack) top() *layer { return st.layers[len(st.layers)-1] }

func (st *stack) paths() []string {
	paths := make([]string, len(st.layers))
	for i, l := range st.layers {
		paths[i] = l.source
	}
	return paths
}

func (st *stack) layerOf(source string) *layer {
	for _, l := range st.layers {
		if l.source == source {
			return l
		}
	}
	return nil
}

// layer is one file of a stack.
type layer struct {
	// source is the file's absolute path or, for a pipe, a description that is no path.
	source string
	change
	// text is the last text that could be read whole, or nil. It is kept since users delete a file once it is
	// imported, and what was built from the file still has to follow its other sources.
	text *vault.Sealed
	sum  fingerprint
	// scanned is the text as an evaluation needs it, and is set only until that has ended.
	scanned *dotenv.File
	// problem is why the last reading failed.
	problem error
}

func (l *layer) followed() bool { return filepath.IsAbs(l.source) }

func (l *layer) gone() bool { return l.followed() && l.current && l.stamp == filestamp.Stamp{} }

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

func newStack(place Place, rank int, sources ...string) *stack {
	st := &stack{place: place, rank: rank, names: map[string]*name{}, passed: map[string]bool{}, stale: true}
	for _, source := range sources {
		st.layers = append(st.layers, &layer{source: source})
	}
	return st
}

// nextRank returns the rank of an import that overrides all before it.
func (s *Store) nextRank() int {
	if len(s.stacks) == 0 {
		return -1
	}
	return min(s.stacks[0].rank, 0) - 1
}

func (s *Store) addStack(st *stack) *stack {
	byRank := func(a, b *stack) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.top().source, b.top().source))
	}
	at, _ := slices.BinarySearchFunc(s.stacks, st, byRank)
	s.stacks = slices.Insert(s.stacks, at, st)
	return st
}

// dropFinished drops the stacks that no name follows and none will.
func (s *Store) dropFinished() {
	s.stacks = slices.DeleteFunc(s.stacks, func(st *stack) bool {
		if !st.finished() {
			return false
		}
		for _, l := range st.layers {
			s.dropText(l)
		}
		s.vault.Erase(st.environment.sealed()...)
		s.pointersChanged = s.pointersChanged || !st.used
		return true
	})
}

func (st *stack) finished() bool {
	switch {
	case len(st.names) > 0:
		return false
	case !st.whole:
		return true
	case !st.imported():
		return false
	}
	// A file that was imported empty waits for its first key.
	expired := !st.expires.IsZero() && time.Now().After(st.expires)
	return st.used || expired || !st.top().followed()
}

func (s *Store) dropText(l *layer) {
	if l.text != nil {
		s.vault.Erase(*l.text)
	}
	l.text, l.sum = nil, fingerprint{}
}

// setText makes text the layer's, unless it has a syntax error.
func (s *Store) setText(st *stack, l *layer, text []byte) {
	sum := s.fingerprint(text)
	if sum == l.sum {
		l.problem = nil
		return
	}
	file, err := dotenv.Scan(text, l.source)
	l.problem = err
	if err != nil {
		file.Wipe()
		return
	}
	s.dropText(l)
	l.text, l.sum, l.scanned = new(s.vault.Seal(text)), sum, file
	st.stale = true
}

// warning says why a name's value may not be what its files say now, or is "".
func (n *name) warning() string {
	st, label := n.stack, n.Name
	if st == nil {
		return ""
	}
	problem := st.full
	for _, l := range st.layers {
		problem = cmp.Or(problem, l.problem)
	}
	switch l := st.layerOf(n.source); {
	case problem != nil:
		return fmt.Sprintf("%s keeps its last value: %v", label, problem)
	case n.orphan:
		return fmt.Sprintf("%s keeps its last value, though %s no longer has it; `pentect forget %[1]s` drops it", label, n.source)
	case l != nil && l.gone() && st.overriding[label] && slices.ContainsFunc(st.layers, func(l *layer) bool { return !l.gone() }):
		return fmt.Sprintf("%s keeps its value from %s, which is gone; import the other files again to use theirs", label, n.source)
	case l != nil && l.gone() && n.state == Live:
		return n.source + " is gone, so this session has the last copy of its values; `pentect keep --all` keeps them"
	}
	return ""
}

// wants returns what a client can get for a name that follows a stack: its own source's value,
// and the names that the files refer to and that have none, since a manifest may declare them.
func (n *name) wants() (wants []Want) {
	if n.stack == nil {
		return nil
	}
	if unfetched, ok := errors.AsType[*unfetchedError](n.problem); ok {
		wants = append(wants, unfetched.want)
	}
	for ref, v := range n.stack.sources {
		if v == nil {
			wants = append(wants, Want{Kind: WantReferred, Address: n.stack.address(ref.Label())})
		}
	}
	return wants
}
