package mask

import (
	"slices"

	"pentect/broker/detect"
	"pentect/broker/stack"
)

// parallelSize is the least input that is worth a second goroutine.
const parallelSize = 32 << 10

// learnOnly is analyse for a preview.
func (s *Stream) learnOnly(more bool) {
	if s.finder == nil {
		s.settled = len(s.buf)
	} else {
		s.findInParts(more, func(found []detect.Finding) {
			for _, f := range found {
				s.learn(s.buf, f)
			}
		})
	}
	s.shown, s.resume = len(s.buf), s.settled
}

// search runs the detector, and then the scanner, which must know the values that the detector found.
func (s *Stream) search(src source) {
	known := len(s.learned)
	switch {
	case s.finder == nil:
		s.settled = len(s.buf)
		s.scan(src, s.resume)
	case s.finding || len(s.buf)-s.searched < parallelSize:
		s.findInParts(src.more, s.learnAll)
		s.scan(src, s.resume)
	default:
		s.searchSideBySide(src)
	}
	s.finding = len(s.learned) > known
}

// searchSideBySide counts on the text having no new findings, as most has not. If it has, the scanner runs again.
func (s *Stream) searchSideBySide(src source) {
	var found []detect.Finding
	stack.Both(true, func() { s.scan(src, s.resume) }, func() { found = s.findUpTo(len(s.buf), src.more) })
	if len(found) == 0 {
		return
	}
	// Learning takes the scanner, so its results are set aside.
	known, matches, partials := len(s.learned), s.scanner.matches, s.scanner.partials
	s.scanner.matches, s.scanner.partials = nil, nil
	s.learnAll(found)
	s.scanner.matches, s.scanner.partials = matches, partials
	if len(s.learned) > known {
		s.scan(src, s.resume)
	}
}

// findInParts passes the findings in the new text to use, which takes each part's while the detector reads the next.
func (s *Stream) findInParts(more bool, use func([]detect.Finding)) {
	count := (len(s.buf) - s.searched) / parallelSize
	if count < 2 {
		use(s.findUpTo(len(s.buf), more))
		return
	}
	parts := make(chan []detect.Finding, count)
	stack.Both(true, func() {
		for found := range parts {
			use(found)
		}
	}, func() {
		defer close(parts)
		for range count - 1 {
			parts <- slices.Clone(s.findUpTo(s.searched+parallelSize, true))
		}
		parts <- s.findUpTo(len(s.buf), more)
	})
}

// findUpTo shows buf[:end] to the detector. The findings are valid until the next call.
func (s *Stream) findUpTo(end int, more bool) (found []detect.Finding) {
	found, s.settled = s.finder.Scan(s.buf[:end], s.settled, !more)
	s.searched = end
	return found
}

func (s *Stream) learnAll(found []detect.Finding) {
	for _, f := range found {
		t, fresh, ok := s.learn(s.buf, f)
		if ok {
			s.targets = append(s.targets, t)
		}
		if fresh {
			s.learned = append(s.learned, learnedValue{t.entry, t.extent})
		}
	}
}
