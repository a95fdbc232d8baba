package mask

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"pentect/bindings"
	"pentect/broker/detect"
)

// engine is what masking a stream and masking a request's texts have in common.
type engine struct {
	Masker
	scanner scanner
	report  Report
	seen    func(value []byte, h bindings.Handle)
	sources []bindings.Handle
	earlier []byte          // the end of what a stream has output in earlier calls
	labels  map[string]bool // the labels known to be safe to show
}

// target is a stretch of text to hide.
type target struct {
	extent
	origin int // where the scan that finds it must start; a line's last few bytes may be left out of the extent
	entry  entryID
	form   form
	piece  bool
	later  bool   // see match
	label  string // set for a detector's finding
}

func newEngine(m Masker) engine { return engine{Masker: m, scanner: scanner{index: m.Index}} }

// scan leaves the matches and partial matches of src.text[from:] in e.scanner.
func (e *engine) scan(src source, from int) {
	e.scanner.scanUnlocked(src, from, e.scanner.spareReferences)
}

// hiddenFrom returns where hiding starts for a match. If a line ends before the
// match is significant, that line is left alone: it could not have been held back
// without delaying most ordinary lines too.
func hiddenFrom(text []byte, start, significant int) int {
	if significant == notSignificant {
		significant = len(text)
	}
	if lineEnd := bytes.LastIndexByte(text[start:max(start, significant)], '\n'); lineEnd >= 0 {
		start += lineEnd + 1
		start += span(text[start:significant], func(c byte) bool { return isBlank(c) || c == 0 })
	}
	return start
}

func targetOf(text []byte, m match) target {
	hidden := extent{hiddenFrom(text, m.start, m.significant), m.end}
	t := target{extent: hidden, origin: m.origin(), entry: m.entry, form: m.copyForm(), piece: m.piece, later: m.later}
	if hidden.start > m.start {
		t.form = t.form.cut()
	}
	return t
}

// sortTargets puts the longest first among those that start together, and a stored value before a finding.
func sortTargets(targets []target) { slices.SortFunc(targets, compareTargets) }

func compareTargets(a, b target) int {
	if a.start != b.start {
		return a.start - b.start
	}
	return cmp.Or(b.end-a.end, a.rank()-b.rank(), int(a.entry-b.entry), cmp.Compare(a.form, b.form))
}

func (t target) rank() int {
	switch {
	case t.label != "":
		return 2
	case t.piece:
		return 1
	}
	return 0
}

// cluster returns how many of the sorted targets overlap the first, directly or through others, and their union.
func cluster(targets []target) (count int, union extent) {
	union = targets[0].extent
	for count = 1; count < len(targets) && targets[count].start < union.end; count++ {
		union.end = max(union.end, targets[count].end)
	}
	return count, union
}

// learn stores a detector's finding in text, so that it is hidden wherever else
// it appears. ok is false if it is not to be hidden; fresh says that its entry is new.
func (e *engine) learn(text []byte, f detect.Finding) (t target, fresh, ok bool) {
	value := text[f.Start:f.End]
	if e.Index.IsDeclaredPlain(value) || e.Index.isBareHandle(value) {
		return t, false, false
	}
	id, known := e.Index.lookup(value)
	if e.Index.InFolderPath(value) {
		f.Secrecy = detect.Weak
	}
	t = target{extent: extent{f.Start, f.End}, origin: f.Start, entry: id, label: e.safeLabel(f.Label)}
	if known.secrecy == detect.Plain || known.found {
		e.count(t.label)
	}
	isKnown := id != noEntry && (!known.found || known.secrecy >= f.Secrecy)
	if e.WarnOnly || isKnown {
		return t, false, !e.WarnOnly
	}
	t.entry, fresh = e.keep(value, t.label, max(f.Secrecy, detect.Weak))
	return t, fresh, true
}

func (e *engine) count(label string) {
	if e.report.Findings == nil {
		e.report.Findings = map[string]int{}
	}
	if len(e.report.Findings) >= maxLabels && e.report.Findings[label] == 0 {
		label = bindings.DefaultLabel
	}
	e.report.Findings[label]++
}

// keep puts value in the store and the index.
func (e *engine) keep(value []byte, label string, secrecy detect.Secrecy) (id entryID, fresh bool) {
	label = e.copiedFrom(value, label)
	h, ok := e.Store.Intern(value, label, e.sources)
	if !ok {
		h = bindings.Handle{}
	}
	id, fresh = e.Index.addFound(value, h, secrecy)
	if fresh {
		e.report.Learned++
	}
	return id, fresh
}

// copiedFrom sets e.sources to the stored values that a finding holds a copy
// of. If it is nothing but a copy, it is labelled as one, as it would be undetected.
func (e *engine) copiedFrom(value []byte, label string) string {
	e.sources = e.sources[:0]
	e.scan(source{text: value}, 0)
	// The last that is whole gives the label, so it must be the one that sortTargets puts first.
	slices.SortFunc(e.scanner.matches, func(a, b match) int { return compareTargets(targetOf(value, b), targetOf(value, a)) })
	for _, m := range e.scanner.matches {
		// Two tokens of one issuer share a prefix without being copies of each other.
		whole := m.start == 0 && m.end == len(value)
		if m.piece && !whole {
			continue
		}
		h := e.addSource(m.entry)
		switch {
		case h.IsZero():
		case whole:
			label = m.copyForm().label(h.Label)
		case label == h.Label:
			label = m.form.cut().label(h.Label)
		}
	}
	return label
}

func (e *engine) addSource(id entryID) bindings.Handle {
	h := e.Index.handleOf(id)
	if !h.IsZero() && !slices.Contains(e.sources, h) {
		e.sources = append(e.sources, h)
	}
	return h
}

// maxLabels bounds the maps of labels, since a stream can have any number of field names.
const maxLabels = 4096

// safeLabel keeps a secret that was used as a field name out of handles and reports.
func (e *engine) safeLabel(label string) string {
	if e.labels[label] {
		return label
	}
	text := []byte(label + " " + strings.ToLower(label))
	e.scan(source{text: text}, 0)
	wipe(text)
	if slices.ContainsFunc(e.scanner.matches, func(m match) bool { return m.end-m.start >= windowSize }) {
		return bindings.DefaultLabel
	}
	if e.labels == nil || len(e.labels) == maxLabels {
		e.labels = map[string]bool{}
	}
	e.labels[label] = true
	return label
}
