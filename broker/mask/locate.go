package mask

import (
	"cmp"
	"slices"

	"pentect/bindings"
	"pentect/broker/detect"
)

// Span is the place of a secret in one of several texts.
type Span struct {
	Text       int // which of the texts
	Start, End int
	Label      string
	// Stored says that it is a copy of a value that the user stored. Otherwise a detector found it, now or earlier.
	Stored bool
	// Weak says that ordinary text has the same bytes too.
	Weak bool
}

// Locate returns the places of the secrets in files, in order. A text's Field is its file's name.
// Unlike masking, it adds nothing to the store or the index.
func (m Masker) Locate(files []Text) (spans []Span) {
	e := newEngine(m)
	defer e.scanner.wipe()
	for i, file := range files {
		targets := append(e.detectedIn(file), e.knownIn(file.Data)...)
		sortTargets(targets)
		for len(targets) > 0 {
			count, union := cluster(targets)
			if !m.Index.IsDeclaredPlain(file.Data[union.start:union.end]) {
				span := e.describe(file.Data, targets[:count])
				span.Text, span.Start, span.End = i, union.start, union.end
				spans = append(spans, span)
			}
			targets = targets[count:]
		}
	}
	return spans
}

// Copies returns the places at which a secret stands whole and as it is, so neither encoded nor escaped.
func (x *Index) Copies(text []byte) (spans []Span) {
	addIfExact := func(start, end int) {
		if id, known := x.lookup(text[start:end]); id != noEntry && known.secrecy != detect.Plain {
			label := cmp.Or(known.handle.Label, bindings.DefaultLabel)
			spans = append(spans, Span{Start: start, End: end, Label: label, Stored: !known.found})
		}
	}
	for _, m := range x.matchesIn(text) {
		if m.end-m.start >= minToken {
			addIfExact(m.start, m.end)
		}
	}
	// A scan finds a shorter value only in some surroundings.
	for start := range text {
		for end := start + 1; end < start+minToken && end <= len(text); end++ {
			addIfExact(start, end)
		}
	}
	return spans
}

func (e *engine) detectedIn(file Text) (targets []target) {
	if e.NewFinder == nil || len(file.Data) == 0 {
		return nil
	}
	found, _ := e.NewFinder(detect.Hint{FileName: file.Field}).Scan(file.Data, 0, true)
	for _, f := range found {
		if !e.Index.IsDeclaredPlain(file.Data[f.Start:f.End]) {
			targets = append(targets, target{extent: extent{f.Start, f.End}, entry: noEntry, label: e.safeLabel(f.Label)})
		}
	}
	return targets
}

// knownIn returns the copies of the index's values. A weak one does not count if a detector once found it, or if it
// is alone on a line: in output that is printenv's doing, but in a file it is a list with postgres in it.
func (e *engine) knownIn(text []byte) (targets []target) {
	e.scan(source{text: text}, 0)
	for _, m := range e.scanner.matches {
		weak := e.Index.isWeak(text[m.start:m.end])
		if !weak || !e.Index.entryOf(m.entry).found && !startsLine(text, m.start) {
			targets = append(targets, targetOf(text, m))
		}
	}
	return targets
}

func startsLine(text []byte, at int) bool {
	at -= spanBack(text[:at], func(c byte) bool { return isBlank(c) || isQuote(c) })
	return at == 0 || isBreak(text[at-1]) || text[at-1] == 0
}

// describe labels overlapping targets after the first that was stored, or else after the first.
func (e *engine) describe(text []byte, targets []target) Span {
	stored := slices.IndexFunc(targets, func(t target) bool { return t.entry != noEntry && !e.Index.entryOf(t.entry).found })
	t := targets[max(0, stored)]
	value := text[t.start:t.end]
	if t.entry == noEntry {
		weak := detect.GradeFinding(value) == detect.Weak || e.Index.InFolderPath(value)
		return Span{Label: t.label, Weak: weak}
	}
	label := cmp.Or(e.Index.handleOf(t.entry).Label, bindings.DefaultLabel)
	exact, _ := e.Index.lookup(value)
	if exact != t.entry {
		label = t.form.label(label)
	}
	return Span{Label: label, Stored: stored >= 0, Weak: e.Index.isWeak(value)}
}

func (x *Index) entryOf(id entryID) entry {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.entries[id]
}
