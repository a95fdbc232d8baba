package mask

import (
	"slices"

	"pentect/bindings"
	"pentect/broker/detect"
)

// AddStandIn makes standIn masked as h, the handle of the value that it stands for. Search does not find it.
func (x *Index) AddStandIn(standIn []byte, h bindings.Handle) {
	id, _ := x.addFound(standIn, h, detect.Secret)
	if id != noEntry {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.entries[id].standIn = true
	}
}

// IsStandIn reports whether value is one.
func (x *Index) IsStandIn(value []byte) bool {
	_, known := x.lookup(trimSpace(value))
	return known.standIn
}

// HasCopyIn reports whether text has one of the values in any encoding, or a word that is for the most part a piece of
// one. A smaller part of a word does not count, since two keys of one account may start alike.
func (x *Index) HasCopyIn(text []byte) bool {
	inKey := func(c byte) bool { return isWord(c) || c == '-' || c == '.' }
	return slices.ContainsFunc(x.matchesIn(text), func(m match) bool {
		size := m.end - m.start
		around := spanBack(text[max(0, m.start-size):m.start], inKey) + span(text[m.end:min(len(text), m.end+size)], inKey)
		return !m.piece || 3*around <= size
	})
}

// ReplaceWhole returns text with each whole copy of a value replaced, escaped or not. It may wipe text.
func (x *Index) ReplaceWhole(text, with []byte) []byte {
	var whole []extent
	for _, m := range x.matchesIn(text) {
		if m.copyForm() == formEncoded {
			whole = append(whole, extent{m.start, m.end})
		}
	}
	for _, e := range slices.Backward(merged(whole)) {
		replaced := slices.Concat(text[:e.start], with, text[e.end:])
		wipe(text)
		text = replaced
	}
	return text
}

func (x *Index) matchesIn(text []byte) []match {
	s := scanner{index: x}
	defer s.wipe()
	s.scanUnlocked(source{text: text}, 0, nil)
	return slices.Clone(s.matches)
}
