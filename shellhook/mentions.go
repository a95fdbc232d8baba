package shellhook

import (
	"iter"
	"slices"
	"strings"

	"pentect/bindings"
)

// InName reports whether r may be part of a variable's name.
func InName(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// Mentions reports whether text could hold a reference, or make a binding's name as PENTECT_$name does.
func Mentions(text string) bool {
	for start, end := range bindingWords(text) {
		if !bindings.Reserved(text[start:end]) {
			return true
		}
	}
	for range bindings.FindHandles([]byte(text)) {
		return true
	}
	return false
}

// bindingWords yields the start and end of each whole word that starts like a binding.
func bindingWords(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for end := 0; ; {
			skip := strings.Index(text[end:], bindings.Prefix)
			if skip < 0 {
				return
			}
			start := end + skip
			end = len(text) - len(strings.TrimLeftFunc(text[start:], InName))
			if (start == 0 || !InName(rune(text[start-1]))) && !yield(start, end) {
				return
			}
		}
	}
}

// A Mention is a reference in text that is not parsed.
type Mention struct {
	Ref        bindings.Ref
	Start, End int
	// Expanded is set for $PENTECT_X and ${PENTECT_X}, whose dollar sign and braces then lie within Start and End.
	Expanded bool
}

// BindingsIn yields the bindings that text names.
func BindingsIn(text string) iter.Seq[Mention] {
	return func(yield func(Mention) bool) {
		for start, end := range bindingWords(text) {
			ref, ok := bindings.ParseVariable(text[start:end])
			mention := Mention{Ref: ref, Start: start, End: end}
			switch {
			case strings.HasSuffix(text[:start], "$"):
				mention = Mention{ref, start - len("$"), end, true}
			case strings.HasSuffix(text[:start], "${") && strings.HasPrefix(text[end:], "}"):
				mention = Mention{ref, start - len("${"), end + len("}"), true}
			}
			if ok && !yield(mention) {
				return
			}
		}
	}
}

// ReferencesIn returns the handles and the expanded bindings in text, from left to right.
func ReferencesIn(text string) (found []Mention) {
	for mention := range BindingsIn(text) {
		if mention.Expanded {
			found = append(found, mention)
		}
	}
	for h := range bindings.FindHandles([]byte(text)) {
		found = append(found, Mention{Ref: h.Handle.Referent(), Start: h.Start, End: h.End})
	}
	slices.SortFunc(found, func(a, b Mention) int { return a.Start - b.Start })
	return found
}
