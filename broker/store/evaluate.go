package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"pentect/bindings"
	"pentect/broker/identity"
	"pentect/internal/dotenv"
	"pentect/internal/fault"
)

// evaluation works out what a stack's names should be. run changes no name, and commit moves them all.
type evaluation struct {
	Scope
	store *Store
	key   identity.Key
	stack *stack
	// given is how many of the top layers the user is importing. Their keys get their names, whoever had them.
	given int
	// circle is set when stacks keep changing each other's sources.
	circle bool

	expander *dotenv.Expander
	// keys are the spellings of the keys that win, and givenKeys those of the given layers, by label.
	keys      map[string]string
	givenKeys map[string]bool
	// givenLabels are the labels of givenKeys, in the order of the files.
	givenLabels []string
	// reflexive are the labels whose value asked for their own stored value, as in K=${PENTECT_K}.
	reflexive map[string]bool

	additions []addition
	failures  []failure
	// kept are the values that lose their name to an override. They are still in a file, so their handles go on working.
	kept []*value
}

// failure is a name whose value cannot be expanded.
type failure struct {
	key  string
	file int
	err  error
}

func labelOf(pair dotenv.Pair) string { return bindings.Label(pair.Key) }

func (s *Store) newEvaluation(key identity.Key, st *stack) *evaluation {
	e := &evaluation{store: s, key: key, stack: st, keys: map[string]string{}, givenKeys: map[string]bool{}, reflexive: map[string]bool{}}
	e.Variable = func(name string) ([]byte, error) { return st.environment.lookup(s.vault, name) }
	e.Stored = func(ref bindings.Ref) (dotenv.Value, error) {
		st.sources[ref] = s.findLive(st.view(), ref)
		return s.storedValue(st.view(), ref)
	}
	e.Fetched = e.fetchedValue
	return e
}

// unfetchedError is the problem of a name until a client has asked its source.
type unfetchedError struct{ want Want }

func (*unfetchedError) Error() string { return "the value has not been fetched from its source" }

func isUnfetched(err error) bool {
	_, ok := errors.AsType[*unfetchedError](err)
	return ok
}

func (e *evaluation) fetchedValue(file int, key, reference string) ([]byte, error) {
	want := FileWant(e.stack.layers[file].source, key, reference)
	n := e.store.fetched(want)
	e.stack.fetched[want] = n
	if n == nil {
		return nil, &unfetchedError{want}
	}
	return e.store.openOne(View{}, n.value.handle.Ref())
}

func (s *Store) findLive(view View, ref bindings.Ref) *value {
	v, entry := s.find(view, ref)
	if entry.State != Live {
		return nil
	}
	return v
}

func (s *Store) storedValue(view View, ref bindings.Ref) (dotenv.Value, error) {
	_, entry := s.find(view, ref)
	value, err := entry.Reference(ref)
	if err == nil {
		value.Text, err = s.openOne(view, ref)
	}
	return value, err
}

// Lookup gives a binding to one of the stack's own names the value that the name is about to get.
func (e *evaluation) Lookup(variable string) (dotenv.Value, error) {
	ref, _ := bindings.ParseVariable(variable)
	key, isKey := e.keys[ref.Name]
	if !isKey || !e.owns(ref.Name) {
		return e.Scope.Lookup(variable)
	}
	if !e.expander.Expanding(key) {
		return e.expander.Key(key)
	}
	if e.store.findLive(e.stack.view(), ref) == nil {
		return dotenv.Value{}, dotenv.ErrUnset
	}
	e.reflexive[ref.Name] = true
	return e.Scope.Lookup(variable)
}

// owns reports whether the stack's key of this label has its name, or is to get it.
func (e *evaluation) owns(label string) bool {
	st, n := e.stack, e.store.occupant(e.stack.address(label))
	switch {
	case e.givenKeys[label] || st.names[label] != nil:
		return true
	case !st.whole || st.imported() && st.passed[label]:
		return false
	}
	return n == nil || n.stack != nil && st.rank < n.stack.rank
}

func (e *evaluation) run() error {
	st := e.stack
	pairs, err := e.expand()
	if err != nil {
		return err
	}
	defer dotenv.Wipe(pairs)
	winners, overridden := e.winners(pairs), map[*value]bool{}
	for i, pair := range pairs {
		if winners[labelOf(pair)] != i && pair.Err == nil {
			overridden[e.store.valueOf(pair.Value)] = true
		}
	}
	awaited := awaitedLabels(st)
	e.additions = slices.Grow(e.additions, len(pairs))
	for i, pair := range pairs {
		label := labelOf(pair)
		wins := winners[label] == i
		named := wins && e.owns(label)
		if wins && !isUnfetched(pair.Err) {
			st.problem = cmp.Or(st.problem, pair.Err)
		}
		if n := e.store.occupant(st.address(label)); named && n != nil && n.value != nil {
			if overridden[n.value] || n.stack != st && !e.givenKeys[label] {
				e.kept = append(e.kept, n.value)
			}
		}
		e.plan(pair, named, awaited)
	}
	return nil
}

// expand returns the pairs of all layers, for the caller to wipe.
func (e *evaluation) expand() ([]dotenv.Pair, error) {
	defer e.dropTexts()
	st := e.stack
	files, err := e.files()
	if err != nil {
		return nil, err
	}
	st.sources, st.overriding, st.problem = map[bindings.Ref]*value{}, map[string]bool{}, nil
	st.fetched = map[Want]*name{}
	e.expander = dotenv.NewExpander(files, e)
	pairs := e.expander.Pairs()
	if st.environment.note(files, e.answers) {
		e.store.pointersChanged = true
	}
	return pairs, nil
}

// files returns the layers' texts, and notes their keys.
func (e *evaluation) files() (files []*dotenv.File, err error) {
	st := e.stack
	for i, l := range st.layers {
		if err := e.scan(l); err != nil {
			return nil, err
		}
		files = append(files, l.scanned)
		for _, key := range l.scanned.Keys() {
			label := bindings.Label(key)
			e.keys[label] = key
			if i >= len(st.layers)-e.given && !e.givenKeys[label] {
				e.givenKeys[label], e.givenLabels = true, append(e.givenLabels, label)
			}
		}
	}
	return files, nil
}

func (e *evaluation) scan(l *layer) error {
	if l.scanned != nil {
		return nil
	}
	if l.text == nil {
		l.scanned = dotenv.Lost(l.source, e.stack.lostKeys(l))
		return nil
	}
	text, err := e.store.vault.Open(*l.text)
	if err != nil {
		return err
	}
	defer Wipe(text)
	l.scanned, err = dotenv.Scan(text[0], l.source)
	return err
}

// lostKeys returns the remembered keys of a layer that this broker has never read. They must not fall to another layer.
func (st *stack) lostKeys(l *layer) (keys []string) {
	if l.gone() && !st.imported() {
		return nil
	}
	for _, n := range st.names {
		if n.source == l.source && n.value == nil {
			keys = append(keys, n.key)
		}
	}
	return keys
}

// winners returns the position of the pair that counts for each label. It marks one that has a rival in its own file.
func (e *evaluation) winners(pairs []dotenv.Pair) map[string]int {
	winners := make(map[string]int, len(pairs))
	for i, pair := range pairs {
		label := labelOf(pair)
		at, taken := winners[label]
		winners[label] = i
		switch other := pairs[at]; {
		case !taken:
		case other.File != pair.File:
			e.stack.overriding[label] = true
		case pair.Err == nil && (other.Err != nil || !bytes.Equal(other.Value, pair.Value)):
			cause := fmt.Sprintf("%s, lines %d and %d: both keys give the name %s, with different values",
				e.stack.layers[pair.File].source, other.Line, pair.Line, label)
			pairs[i].Err = fault.New(cause, "rename one of them, or pass the file with `pentect exec --env-file`")
		}
	}
	return winners
}

// plan decides what becomes of one pair. With named, its name is the stack's to move.
func (e *evaluation) plan(pair dotenv.Pair, named bool, awaited map[bindings.ID]string) {
	s, st := e.store, e.stack
	label, source := labelOf(pair), st.layers[pair.File].source
	if pair.Err != nil {
		if named {
			e.failures = append(e.failures, failure{pair.Key, pair.File, pair.Err})
		}
		if st.whole && mayBeSecret(pair) {
			e.additions = s.appendPair(e.additions, pair, source)
		}
		return
	}

	n, v := s.occupant(st.address(label)), s.valueOf(pair.Value)
	unchanged := n != nil && n.value != nil && n.value == v
	switch {
	case !named:
	case unchanged && e.reflexive[label]:
		return
	case unchanged && n.stack == st && n.source == source && !e.givenKeys[label]:
		return
	case !unchanged && (e.reflexive[label] || e.circle):
		err := &dotenv.SyntaxError{File: source, Line: pair.Line, Cause: errCircle}
		e.failures = append(e.failures, failure{pair.Key, pair.File, err})
		return
	case st.names[label] == nil && !e.givenKeys[label]:
		// Renaming a key does not bring back what the user ended.
		named = v == nil || v.state != Forgotten && v.state != Expired
	}

	formerLabel := e.formerLabel(pair, awaited)
	if !named && !st.whole && formerLabel == "" {
		return
	}
	count := len(e.additions)
	e.additions = s.appendPair(e.additions, pair, source)
	if len(e.additions) > count {
		a := &e.additions[count]
		a.named, a.stack, a.formerLabel, a.expires = named, st, formerLabel, st.expires
		a.address.Place = st.place
		if own := st.names[label]; own != nil && !e.givenKeys[label] {
			a.expires = own.expires
		}
	}
}

var errCircle = errors.New("the value is built from itself by way of a binding")

// appendPair adds an addition with no name for a pair, unless it is too large to be stored.
func (s *Store) appendPair(additions []addition, pair dotenv.Pair, source string) []addition {
	item := Item{Name: pair.Key, Value: pair.Value, Source: source}
	a, err := s.prepare(View{}, item, Options{Classify: !BuiltFromSecret(pair), Literal: true, Unnamed: true})
	if err != nil {
		return additions
	}
	return append(additions, a)
}

// mayBeSecret reports whether text that cannot be expanded has to be hidden as it is written,
// since a reader that expands nothing takes ab${cd}ef for a password.
func mayBeSecret(pair dotenv.Pair) bool {
	text := pair.Value
	onlyReference := bytes.HasPrefix(text, []byte("op://")) || bytes.HasPrefix(text, []byte("${")) && bytes.HasSuffix(text, []byte("}"))
	soonExpanded := errors.Is(pair.Err, errNotAsked) && bytes.Contains(text, []byte("${"))
	return len(text) > 0 && !onlyReference && !soonExpanded && !mayHoldReference(text)
}

// awaitedLabels returns the labels of the remembered handles that the files have not given back yet, by ID.
func awaitedLabels(st *stack) map[bindings.ID]string {
	labels := map[bindings.ID]string{}
	for _, n := range st.names {
		if n.value == nil {
			labels[n.last.ID] = n.last.Label
		}
	}
	return labels
}

// formerLabel returns the label that a pair's value had before the broker restarted, or "".
func (e *evaluation) formerLabel(pair dotenv.Pair, awaited map[bindings.ID]string) string {
	if len(awaited) == 0 {
		return ""
	}
	id := bindings.NewID(e.key, pair.Value)
	if n := e.stack.names[labelOf(pair)]; n != nil && n.last.ID == id {
		return n.last.Label
	}
	return awaited[id]
}

// commit stores the additions and returns the names that it bound.
func (e *evaluation) commit() ([]Entry, error) {
	s, st := e.store, e.stack
	for _, v := range e.kept {
		v.names++
	}
	defer func() {
		for _, v := range e.kept {
			v.names--
		}
	}()
	entries, err := s.add(e.key, e.additions)
	wipeAdditions(e.additions)
	e.additions = nil
	if err != nil {
		return nil, err
	}
	for _, f := range e.failures {
		st.environment.askAgain(f.err)
		s.fail(st, f.key, st.layers[f.file].source, f.err)
	}
	for label, n := range st.names {
		_, isKey := e.keys[label]
		n.orphan = !isKey && st.layerOf(n.source) != nil && (!st.imported() || st.layerOf(n.source).text != nil)
	}
	for label := range e.keys {
		if st.names[label] == nil && !st.passed[label] {
			st.passed[label], s.pointersChanged = true, s.pointersChanged || st.imported() && st.whole
		}
	}
	return slices.DeleteFunc(entries, func(entry Entry) bool { return entry.Name == "" }), nil
}

func (e *evaluation) close() {
	wipeAdditions(e.additions)
	e.Wipe()
	e.dropTexts()
}

func (e *evaluation) dropTexts() {
	if e.expander != nil {
		e.expander.Wipe()
		e.expander = nil
	}
	for _, l := range e.stack.layers {
		if l.scanned != nil {
			l.scanned.Wipe()
			l.scanned = nil
		}
	}
}

func (s *Store) valueOf(plain []byte) *value {
	sum := s.fingerprint(plain)
	s.valuesMu.Lock()
	defer s.valuesMu.Unlock()
	return s.byPrint[sum]
}
