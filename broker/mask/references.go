package mask

import (
	"bytes"
	"slices"

	"pentect/bindings"
)

// extent is a part of a text.
type extent struct{ start, end int }

// maxReference is the length of the longest handle or binding.
const maxReference = bindings.MaxHandleLen + len(bindings.Prefix)

// spareReferences takes out of s.matches what lies in a handle or binding.
// Only text that Pentect made is spared, so a secret dressed up as a handle is still hidden.
func (s *scanner) spareReferences() {
	if len(s.matches) == 0 {
		return
	}
	pending := s.pendingReference()
	mayHaveAny := bytes.Contains(s.text, []byte("<<")) || bytes.Contains(s.text, []byte(bindings.Prefix))
	kept := s.matches[:0]
	for _, m := range s.matches {
		if m.end > pending {
			s.partials = append(s.partials, partial{m.origin(), m.origin(), holdAlwaysIf(m.end-m.origin() >= minSignificant)})
			continue
		}
		if mayHaveAny {
			m = s.withoutReferences(m)
		}
		if m.start < m.end {
			kept = append(kept, m)
		}
	}
	s.matches = kept
}

// withoutReferences cuts off m's ends what lies in a handle or binding that m does not contain.
func (s *scanner) withoutReferences(m match) match {
	if ref, ok := s.referenceAt(m.start); ok && (ref.start < m.start || ref.end >= m.end) {
		m.start, m.significant, m.lag, m.piece = ref.end, ref.end, ref.end-m.origin(), true
	}
	if ref, ok := s.referenceAt(m.end - 1); ok && ref.end > m.end {
		m.end, m.significant, m.piece = ref.start, min(m.significant, ref.start), true
	}
	return m
}

// referenceAt returns the genuine part of the handle or binding that text[at] is in.
func (s *scanner) referenceAt(at int) (extent, bool) {
	start, end := s.wordNear(at)
	word := s.text[start:end]
	ref, size := extent{start, end}, 0
	var h bindings.Handle
	if open := start - len("<<"); open >= 0 && s.text[open] == '<' {
		if bytes.HasPrefix(s.text[open:], []byte(Marker)) {
			return extent{open, open + len(Marker)}, open <= at && at < open+len(Marker)
		}
		h, size = bindings.HandleAt(s.text[open:])
		if size > 0 {
			ref = extent{open, open + size}
		}
	}
	if name, ok := bytes.CutPrefix(word, []byte(bindings.Prefix)); ok && size == 0 {
		if s.index.nodes.has(s.index.of(domainLabel, s.index.ofBytes(name))) {
			return ref, start <= at && at < end
		}
		h, size = bindings.HandleAt(slices.Concat([]byte("<<"), name, []byte(">>")))
	}
	switch {
	case size == 0:
		return ref, false
	case s.index.nodes.has(s.index.ofHandle(h)):
	case s.index.nodes.has(s.index.ofLabel(h.Label)):
		ref.end = end - 2*len(h.ID)
	default:
		return ref, false
	}
	return ref, ref.start <= at && at < ref.end
}

// isBareHandle reports whether value is a genuine handle without its brackets, which a detector takes for a token.
func (x *Index) isBareHandle(value []byte) bool {
	if len(value) > bindings.MaxHandleLen {
		return false
	}
	bracketed := slices.Concat([]byte("<<"), value, []byte(">>"))
	defer clear(bracketed)
	h, size := bindings.HandleAt(bracketed)
	x.mu.RLock()
	defer x.mu.RUnlock()
	return size == len(bracketed) && x.nodes.has(x.ofHandle(h))
}

// wordNear returns the word that text[at] is in, or is an angle bracket of.
func (src source) wordNear(at int) (start, end int) {
	for range len("<<") {
		if src.text[at] == '<' && at+1 < len(src.text) {
			at++
		} else if src.text[at] == '>' && at > 0 {
			at--
		}
	}
	start = at - spanBack(src.text[max(0, at-maxReference):at], isWord)
	return start, at + span(src.text[at:min(len(src.text), at+maxReference)], isWord)
}

// pendingReference returns the start of what more text could make a handle or binding, or len(text).
func (src source) pendingReference() int {
	if !src.more {
		return len(src.text)
	}
	tail := src.text[max(0, len(src.text)-maxReference):]
	if open := bytes.LastIndexByte(tail, '<'); open >= 0 {
		if open > 0 && tail[open-1] == '<' {
			open--
		}
		if rest := tail[open:]; bindings.CouldStartHandle(rest) || string(rest) == Marker[:len(Marker)-1] {
			return len(src.text) - len(rest)
		}
	}
	word := tail[len(tail)-spanBack(tail, isWord):]
	if size := min(len(word), len(bindings.Prefix)); string(word[:size]) == bindings.Prefix[:size] && len(word) < maxReference {
		return len(src.text) - len(word)
	}
	return len(src.text)
}
