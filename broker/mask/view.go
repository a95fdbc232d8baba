package mask

import (
	"sort"
	"unicode/utf8"
)

// view is text taken from a source, with the way back to it.
type view struct {
	text  []byte
	marks []mark
	next  int // the source offset that needs no new mark
}

// mark says that text[at] stands for source[from:to], and that the bytes up to
// the next mark are copies of those that follow.
type mark struct{ at, from, to int }

func (v *view) reset() { v.text, v.marks, v.next = v.text[:0], v.marks[:0], -1 }

// copy appends source[from:to].
func (v *view) copy(source []byte, from, to int) {
	if from == to {
		return
	}
	if from != v.next {
		v.marks = append(v.marks, mark{len(v.text), from, from + 1})
	}
	v.text = append(reserve(v.text, to-from), source[from:to]...)
	v.next = to
}

// put appends a symbol that stands for source[from:to].
func (v *view) put(s symbol, from, to int) {
	at := len(v.text)
	v.text = s.appendTo(reserve(v.text, utf8.UTFMax))
	for ; at < len(v.text); at++ {
		v.marks = append(v.marks, mark{at, from, to})
		v.next = to
	}
}

// origin returns the part of the source that text[i] stands for.
func (v *view) origin(i int) (from, to int) {
	m := v.marks[sort.Search(len(v.marks), func(k int) bool { return v.marks[k].at > i })-1]
	if i == m.at {
		return m.from, m.to
	}
	return m.to + i - m.at - 1, m.to + i - m.at
}

func (v *view) start(i int) int {
	from, _ := v.origin(i)
	return from
}

func (v *view) end(i int) int {
	_, to := v.origin(i)
	return to
}

// before counts the bytes of text that come from before offset.
func (v *view) before(offset int) int {
	if len(v.marks) == 0 || v.marks[0].from >= offset {
		return 0
	}
	return sort.Search(len(v.text), func(i int) bool { return v.start(i) >= offset })
}

// unescape sets v to src.text[from:to] with every escape decoded.
func (v *view) unescape(src source, from, to int) {
	v.reset()
	for at := from; at < to; {
		r := source{text: src.text[:to]}.read(at)
		v.put(r.symbol, at, r.end)
		at = r.end
	}
}
