package mask

import (
	"slices"

	"pentect/bindings"
	"pentect/broker/detect"
	"pentect/broker/stack"
)

// What detectors find costs memory that nobody asked for, so it has budgets, in bytes of values.
const (
	windowBudget = 1 << 20 // past it, pieces of a found value are not matched
	// Past these, a found value is hidden only where it is found. Long values have
	// their own, so that a log full of JWTs leaves room for the next password.
	shortBudget  = 8 << 20
	longBudget   = 4 << 20
	markerBudget = 1 << 20 // for the values that the store had no room for

	maxShortValue = 128
)

// ParallelValues is the fewest values whose indexing is worth a second goroutine.
const ParallelValues = 64

// Value is one that the user has stored.
type Value struct {
	Bytes  []byte
	Handle bindings.Handle
	// Name is the name that it was stored under, or "".
	Name    string
	Secrecy detect.Secrecy
}

// Add makes each value masked as its handle. Many are added much faster together than one by one.
// A later Add of the same value can raise its secrecy, but not lower it. See SetPlainMarks for that.
func (x *Index) Add(values ...Value) { x.add(values, eagerBytes) }

// add defers what it can once it has indexed eager bytes.
func (x *Index) add(values []Value, eager int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	defer x.addWindowStarts()
	size := 0
	for _, v := range values {
		size += len(v.Bytes)
	}
	x.entries = slices.Grow(x.entries, len(values))
	x.deferred.samples.reserve(max(0, size-eager)/sampleDistance + len(values)/2)
	var fresh [][]byte
	var ids []entryID
	for _, v := range values {
		id, isNew := x.register(v.Bytes, v.Name, entry{handle: v.Handle, secrecy: v.Secrecy})
		if !isNew || eager <= 0 && x.deferValue(id, v.Bytes) {
			continue
		}
		fresh, ids, eager = append(fresh, v.Bytes), append(ids, id), eager-len(v.Bytes)
	}
	addAll := func(a adder) {
		a.reserve(fresh)
		for i, value := range fresh {
			a.id = ids[i]
			a.value(value, x.entries[a.id].secrecy)
		}
	}
	// The fragments are in a table of their own, so the two share nothing that they write.
	stack.Both(len(fresh) >= ParallelValues,
		func() { addAll(adder{Index: x, stored: true, withPatterns: true, withWindows: true}) },
		func() { addAll(adder{Index: x, stored: true, withFragments: true}) })
}

// addFound adds a value that a detector has found. It returns its entry, if it has one, and whether that is new.
func (x *Index) addFound(value []byte, h bindings.Handle, secrecy detect.Secrecy) (id entryID, fresh bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	id, fresh = x.register(value, "", entry{handle: h, secrecy: secrecy, found: true, startsAnother: x.isStartOfToken(value)})
	if fresh && (x.hasRoomForWindows() || !x.deferValue(id, value)) {
		x.addSpare(id, value)
	}
	return id, fresh
}

// isStartOfToken reports whether the index has a token that starts with text.
func (x *Index) isStartOfToken(text []byte) bool {
	sum, last := x.salts[kindToken], window{}
	for i, c := range text {
		sum, last = x.extend(sum, uint64(c)), last.push(c)
		if !x.nodes.has(sum) && !x.windowCovers(i+1, last) {
			return false
		}
	}
	return true
}

func (x *Index) hasRoomForWindows() bool { return x.shortBytes+x.longBytes <= windowBudget }

// addSpare gives an entry those of its value's fingerprints that no other has.
func (x *Index) addSpare(id entryID, value []byte) {
	e := x.entries[id]
	pieces := !e.found || x.hasRoomForWindows()
	adder{Index: x, id: id, withPatterns: true, withWindows: pieces, withFragments: pieces}.value(value, e.secrecy)
	x.addWindowStarts()
}

// register returns the value's entry, if it is to be hidden, and whether that needs its patterns.
func (x *Index) register(value []byte, name string, e entry) (id entryID, fresh bool) {
	x.noteHandle(e.handle)
	if name != "" {
		x.nodes.add(x.ofLabel(bindings.Label(name)))
	}
	if x.isDeclaredPlain(value) {
		e.secrecy = detect.Plain
		x.retire(value)
	}
	if !e.found {
		x.notePublicFragments(value, e.secrecy)
	}
	if e.secrecy == detect.Plain || all(value, isSpace) {
		return noEntry, false
	}
	changed := name != "" && e.secrecy == detect.Weak && x.nodes.add(x.ofName([]byte(name)))
	sum := x.ofBytes(value)
	id, known := x.exact[sum]
	switch {
	case known && x.entries[id].secrecy >= e.secrecy:
		old := &x.entries[id]
		fresh = old.found && !e.found // a finding may lack some of a stored value's patterns
		old.found = old.found && e.found
		if old.handle.IsZero() && !e.handle.IsZero() {
			old.handle, changed = e.handle, true
		}
	case x.admit(e, len(value)):
		id, fresh, e.size = entryID(len(x.entries)), true, len(value)
		x.entries, x.exact[sum] = append(x.entries, e), id
	default:
		id = noEntry
	}
	if changed || fresh {
		x.revision.Add(1)
	}
	return id, fresh
}

// admit charges a new entry to its budget.
func (x *Index) admit(e entry, size int) bool {
	if !e.found {
		return true
	}
	spent, budget := &x.shortBytes, shortBudget
	if e.handle.IsZero() {
		spent, budget = &x.markerBytes, markerBudget
	} else if size > maxShortValue {
		spent, budget = &x.longBytes, longBudget
	}
	if *spent+size > budget {
		return false
	}
	*spent += size
	return true
}

// reserve makes room for what a adds for the values, so that no table grows by steps.
func (a adder) reserve(values [][]byte) {
	var size, windows, fragments int
	for _, value := range values {
		size += len(value)
		windows += max(0, len(value)-windowSize+1)
		fragments += countFragments(value)
	}
	if a.withFragments {
		a.fragments.reserve(fragments)
		return
	}
	a.windows.reserve(windows)
	a.ngrams.reserve(windows + longNgram*len(values))
	// A pattern has a node for each byte of its first window, and then for every 16th.
	a.nodes.reserve(windowSize*len(values) + size/windowSize)
}
