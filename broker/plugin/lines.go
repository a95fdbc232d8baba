package plugin

import (
	"bytes"

	"pentect/bindings"
	"pentect/broker/detect"
)

const (
	// MaxText is the most that a module is shown at once. A longer line comes in pieces that
	// overlap by pieceOverlap, so any finding up to that length is whole in one of them.
	MaxText      = 64 << 10
	pieceOverlap = 4 << 10
)

// lineFinder shows a module each line, or each line from its first trigger on. What the
// module sees does not depend on how the stream is cut.
type lineFinder struct {
	triggers []string
	inspect  func(text []byte) []detect.Finding
	// searched is how much of an unfinished line is known to have no line ending.
	searched int
}

// Scan implements mask.Finder, except that findings may be out of order, overlap, or reach past settled.
func (l *lineFinder) Scan(window []byte, from int, final bool) (found []detect.Finding, settled int) {
	next := make([]int, len(l.triggers))
	for {
		start, triggered := l.nextStart(window, from, next, final)
		if !triggered {
			return found, start
		}
		text := window[start:min(len(window), start+MaxText)]
		size := bytes.IndexAny(text[l.searched:], "\r\n")
		switch {
		case size >= 0:
			text = text[:l.searched+size]
			from = start + len(text) + 1
		case len(text) == MaxText:
			from = start + MaxText - pieceOverlap
		case final:
			from = len(window)
		default:
			l.searched = len(text)
			return found, start
		}
		if l.searched = 0; len(text) > 0 {
			for _, f := range l.inspect(text) {
				// One that starts in the overlap may be cut short here, and comes again in the next piece.
				if f.Start, f.End = start+f.Start, start+f.End; f.Start < from {
					found = append(found, outsideHandles(window, f)...)
				}
			}
		}
	}
}

// nextStart returns where the module's next text starts or, if it has none, how far the window is
// settled. next remembers where each trigger is, so that the window is searched once for each.
func (l *lineFinder) nextStart(window []byte, from int, next []int, final bool) (start int, triggered bool) {
	if len(l.triggers) == 0 {
		return from, from < len(window)
	}
	start, unfinished := len(window), len(window)
	for i, trigger := range l.triggers {
		if next[i] <= from {
			if next[i] = from + bytes.Index(window[from:], []byte(trigger)); next[i] < from {
				next[i] = len(window)
			}
		}
		start = min(start, next[i])
		for at := max(from, len(window)-len(trigger)+1); !final && at < unfinished; at++ {
			if string(window[at:]) == trigger[:len(window)-at] {
				unfinished = at
			}
		}
	}
	return min(start, unfinished), start < len(window) && start <= unfinished
}

// outsideHandles returns the parts of f that are in no handle, so that masking twice changes nothing.
func outsideHandles(window []byte, f detect.Finding) (parts []detect.Finding) {
	offset := max(0, f.Start-bindings.MaxHandleLen)
	for match := range bindings.FindHandles(window[offset:min(len(window), f.End+bindings.MaxHandleLen)]) {
		if before := min(f.End, offset+match.Start); before > f.Start {
			parts = append(parts, detect.Finding{Start: f.Start, End: before, Label: f.Label, Secrecy: f.Secrecy})
		}
		f.Start = max(f.Start, offset+match.End)
	}
	if f.Start < f.End {
		parts = append(parts, f)
	}
	return parts
}
