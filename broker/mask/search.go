package mask

import (
	"bytes"
	"slices"
	"sort"

	"pentect/bindings"
	"pentect/broker/detect"
)

// Query asks which of a command's arguments hold a secret.
//
// Search joins the arguments with spaces, which undoes word splitting, and looks in three steps:
//
//  1. Whatever masking would hide of a stored value, in any encoding.
//  2. Fragments of a stored value, also reversed or in other letter case (fragments.go).
//  3. For a value that the command has expanded and that is still not found, whatever is too ordinary to count
//     otherwise. With the password "postgres", `psql -U postgres` holds no secret, and `tool "$PW"` does.
//
// What a detector has found is only a guess, so it counts only if the command has expanded it.
type Query struct {
	// Args starts with the program.
	Args [][]byte
	Used []Used
	// HasFragments, if not nil, says which values step 2 may look for.
	HasFragments func(bindings.Handle) bool
}

// Used is a secret that the shell has expanded in the command.
type Used struct {
	Handle bindings.Handle
	// Label is the one under which the command refers to it.
	Label string
	Times int
	// Open returns the value, which Search wipes, or nil. Step 3 alone calls it.
	Open func() []byte
}

// search is one Query at work.
type search struct {
	*Index
	Query
	text []byte
	// ends has the offset in text of each argument's end.
	ends   []int
	labels []string
	// found and doubtful are the matches of each used value that count, and those that are left to step 3.
	found, doubtful [][]extent
}

// Search returns for each argument the label of a secret that it holds, or "". Its time is linear in the arguments.
func (x *Index) Search(q Query) []string {
	s := search{
		Index: x, Query: q, text: bytes.Join(q.Args, []byte(" ")), ends: make([]int, len(q.Args)),
		labels: make([]string, len(q.Args)), found: make([][]extent, len(q.Used)), doubtful: make([][]extent, len(q.Used)),
	}
	defer wipe(s.text)
	end := -1
	for i, arg := range q.Args {
		end += 1 + len(arg)
		s.ends[i] = end
	}

	x.prepareSearch(s.text)
	x.mu.RLock()
	s.findCopies()
	s.findAttached()
	s.findFragments(false)
	s.findFragments(true)
	x.mu.RUnlock()

	// The store is opened without the lock, since it adds to the index while it holds its own.
	for i := range q.Used {
		s.findUsed(i)
	}
	return s.labels
}

// argAt returns the argument that text[at] is in, or is the space after.
func (s *search) argAt(at int) int { return sort.SearchInts(s.ends, at) }

func (s *search) startOf(arg int) int { return s.ends[arg] - len(s.Args[arg]) }

// mark gives the label to the arguments that e overlaps. One that has a label keeps it, unless replace is set.
func (s *search) mark(e extent, label string, replace bool) {
	for i := s.argAt(e.start + 1); i < len(s.Args) && s.startOf(i) < e.end; i++ {
		if len(s.Args[i]) > 0 && (replace || s.labels[i] == "") {
			s.labels[i] = label
		}
	}
}

// usedAs returns the position of an entry's value in s.Used, or -1.
func (s *search) usedAs(id entryID) int {
	return slices.IndexFunc(s.Used, func(u Used) bool { return u.Handle.ID == s.entries[id].handle.ID })
}

// hit records that e is a copy of an entry's value, or of a part of it.
func (s *search) hit(e extent, id entryID) {
	if id == noEntry {
		s.mark(e, bindings.DefaultLabel, false)
		return
	}
	used, stored := s.usedAs(id), s.entries[id]
	switch {
	case stored.standIn:
	case used >= 0:
		s.found[used] = append(s.found[used], e)
		s.mark(e, s.Used[used].Label, true)
	case !stored.found && stored.secrecy != detect.Plain:
		s.mark(e, stored.handle.Label, false)
	}
}

// findCopies is step 1.
func (s *search) findCopies() {
	scanner := scanner{index: s.Index}
	defer scanner.wipe()
	scanner.scan(source{text: s.text}, 0)
	scanner.spareReferences()
	for _, m := range scanner.matches {
		text := s.text[m.start:m.end]
		switch {
		case m.piece && m.entry != noEntry && s.isLiteralPiece(text):
			// Step 2 knows which pieces are public.
		case detect.IsWord(text) && !s.followsOption(m.start):
			// Step 3 takes it if the command has expanded it.
		default:
			s.hit(extent{m.start, m.end}, m.entry)
		}
	}
}

// isLiteralPiece reports whether a piece of a value stands in text as it is, not encoded.
func (s *search) isLiteralPiece(text []byte) bool {
	var w window
	for _, c := range text[:min(len(text), windowSize)] {
		w = w.push(c)
	}
	return len(text) < windowSize || s.windows.has(s.ofWindow(w))
}

// followsOption narrows the places where masking takes a word for a secret. A command is no sentence:
// `--password postgres` gives a password, and `kubectl get secret postgres` does not.
func (s *search) followsOption(at int) bool {
	arg := s.argAt(at)
	if at > s.startOf(arg) {
		return !isBreak(s.text[at-1])
	}
	return arg > 0 && bytes.HasPrefix(s.Args[arg-1], []byte("-"))
}

// findAttached finds a short value that is attached to its option, as in -proot, where masking sees one word.
func (s *search) findAttached() {
	for i, arg := range s.Args {
		if len(arg) <= len("-p") || arg[0] != '-' || !isLetter(arg[1]) {
			continue
		}
		id, known := s.exact[s.ofBytes(arg[len("-p"):])]
		if known && (arg[1] == 'p' || s.entries[id].secrecy == detect.Secret) {
			s.hit(extent{s.startOf(i) + len("-p"), s.ends[i]}, id)
		}
	}
}

// findFragments is step 2.
func (s *search) findFragments(alnumOnly bool) {
	inRow := 0
	for fragment := range fragmentsOf(s.text, alnumOnly) {
		if alnumOnly && fragment.end-fragment.start == fragmentSize {
			continue // the other pass has seen it
		}
		row, ok := s.lookUpFragment(fragment)
		if !ok {
			inRow = 0
			continue
		}
		inRow++
		switch need := row.need(); {
		case s.grazesNeighbour(fragment.extent, alnumOnly):
			// The fragments next to it decide.
		case need == needNone:
			s.hit(fragment.extent, row.entry())
		case alnumOnly:
			// Words count only as they are written: summer-2024.jpg does not hold Summer2024.
		case need != needUse && inRow >= need:
			s.hit(extent{fragment.start - need + 1, fragment.end}, row.entry())
		default:
			if used := s.usedAs(row.entry()); used >= 0 {
				s.doubtful[used] = append(s.doubtful[used], fragment.extent)
			}
		}
	}
}

// grazesNeighbour reports whether e reaches so little beyond one argument that it may match there by chance.
// A value with a token after a line that ends in e has the fragment "e TOKEN", as has `grep -e TOKEN`.
func (s *search) grazesNeighbour(e extent, alnumOnly bool) bool {
	const maxChance = 2
	first, last := s.argAt(e.start), s.argAt(e.end-1)
	if first == last {
		return false
	}
	count := func(text []byte) (kept int) {
		for _, c := range text {
			if isAlnum(c) || !alnumOnly && c != ' ' {
				kept++
			}
		}
		return kept
	}
	beyond := min(count(s.text[e.start:s.startOf(last)]), count(s.text[s.ends[first]:e.end]))
	return beyond > 0 && beyond <= maxChance
}

func (s *search) lookUpFragment(fragment fragment) (fragmentEntry, bool) {
	sum := s.ofFragment(fragment)
	data, ok := s.fragments.get(sum)
	if !ok {
		return 0, false
	}
	if public, known := s.public.get(sum); known && public == 1 {
		return 0, false
	}
	row := fragmentEntry(data)
	return row, s.HasFragments == nil || s.HasFragments(s.entries[row.entry()].handle)
}

// The places of a used value that is too ordinary to tell from the command's own words, the likeliest first.
// In `redis-cli -h redis -a "$PW"` with the password "redis", the second is the password.
const (
	afterPasswordOption = iota
	asWord
	insideWord
	places
)

// findUsed is step 3. It takes the likeliest matches, until there are as many as the command has expansions.
func (s *search) findUsed(i int) {
	used, found := s.Used[i], merged(s.found[i])
	missing := used.Times - len(found)
	if missing <= 0 {
		return
	}
	value := used.Open()
	defer wipe(value)
	var byPlace [places][]extent
	for _, e := range s.occurrences(trimSpace(value)) {
		next := sort.Search(len(found), func(k int) bool { return found[k].end > e.start })
		isNew := next == len(found) || found[next].start >= e.end
		// A program's folder or name may well have the word in it, and a shell would run the value only as a whole.
		inProgram := e.end <= s.ends[0] && e != extent{0, s.ends[0]}
		if isNew && !inProgram {
			place := s.placeOf(e)
			byPlace[place] = append(byPlace[place], e)
		}
	}
	for _, matches := range append(byPlace[:], s.doubtful[i]) {
		for _, e := range matches {
			s.mark(e, used.Label, true)
		}
		missing -= len(matches)
		if missing <= 0 {
			return
		}
	}
}

// merged returns the unions of the extents that overlap, in order.
func merged(extents []extent) (unions []extent) {
	slices.SortFunc(extents, func(a, b extent) int { return a.start - b.start })
	for _, e := range extents {
		if last := len(unions) - 1; last >= 0 && e.start < unions[last].end {
			unions[last].end = max(unions[last].end, e.end)
		} else {
			unions = append(unions, e)
		}
	}
	return unions
}

// occurrences returns the places of value and of its reverse, in any letter case. It overwrites value.
func (s *search) occurrences(value []byte) (found []extent) {
	if len(value) == 0 {
		return nil
	}
	text := bytes.Clone(s.text)
	defer wipe(text)
	for _, folded := range [...][]byte{text, value} {
		for i, c := range folded {
			folded[i] = foldByte(c)
		}
	}
	for range 2 {
		for at := 0; ; {
			skip := bytes.Index(text[at:], value)
			if skip < 0 {
				break
			}
			at += skip + len(value)
			found = append(found, extent{at - len(value), at})
		}
		slices.Reverse(value)
	}
	return merged(found)
}

func (s *search) placeOf(e extent) int {
	before := bytes.TrimSuffix(s.text[:e.start], []byte(" "))
	if e.end == len(s.text) || s.text[e.end] == ' ' {
		for _, option := range [...]string{" -p", " -P", " -a", " -w"} {
			if bytes.HasSuffix(before, []byte(option)) {
				return afterPasswordOption
			}
		}
	}
	attached := bytes.HasSuffix(s.text[:max(0, e.start-1)], []byte(" -"))
	if (e.start == 0 || !isAlnum(s.text[e.start-1]) || attached) && (e.end == len(s.text) || !isAlnum(s.text[e.end])) {
		return asWord
	}
	return insideWord
}
