package mask

import (
	"bytes"

	"pentect/broker/detect"
)

// A value's fingerprints take 25 times its size. That is too much for an import of megabytes, of which a session will
// use a few values. So past eagerBytes, the indexing of a plain token is deferred. The index keeps a scrambled copy,
// its first n-gram, and just enough of the others that each window has one:
//
//	value    Xk29dkQ7pLm4Zr8Tq1Vb6Nc3Hs5Wd0Jf
//	samples  Xk29dkQ7 Lm4Zr8Tq Vb6Nc3Hs
//
// The first scan that meets a sample, other than in an exact copy, has the value indexed in full and starts again.
// So the same text is hidden. A detector's findings are deferred too, once they are past their windowBudget.
// The one difference is that a pause within a piece, before its sample, shows what there is of it: 15 bytes at most.
// Without this, importing 16 MiB takes over twice the time and memory.

// eagerBytes is how much of one addition is indexed at once.
const eagerBytes = 512 << 10

// sampleDistance is how far apart samples are, where no other value has taken one.
const sampleDistance = windowSize - longNgram + 1

// deferrals are the values that are not indexed yet.
type deferrals struct {
	scrambled map[entryID][]byte
	samples   table[uint64] // to an entry
	// withoutFragments are those that no Search has come after.
	withoutFragments []entryID
	fragmentCount    int
}

// isPlainToken reports whether value has one pattern and no parts, so that whatever is hidden of it has a window.
func isPlainToken(value []byte) bool {
	if len(value) <= maxWithEnds || !all(bytes.TrimRight(value, "="), isBase64) {
		return false
	}
	decoded := decodedText(value)
	wipe(decoded)
	return decoded == nil
}

// deferValue reports whether it could defer an entry. It cannot if other values have taken the samples that it needs.
func (x *Index) deferValue(id entryID, value []byte) bool {
	if x.entries[id].secrecy != detect.Secret || !isPlainToken(value) {
		return false
	}
	sums := make([]uint64, 0, prefetchSize)
	chooseSamples(value, func(ngram uint64) bool {
		sums = append(sums, x.of(domainNgram, ngram))
		return len(sums) < prefetchSize
	})
	x.deferred.samples.prefetch(sums)
	isSampled := chooseSamples(value, func(ngram uint64) bool {
		x.prefilter.addLong(ngram)
		return x.deferred.samples.put(x.of(domainNgram, ngram), uint64(id), false)
	})
	if !isSampled {
		return false
	}
	scrambled := bytes.Clone(value)
	x.scramble(scrambled)
	x.deferred.scrambled[id] = scrambled
	if !x.entries[id].found {
		x.deferred.withoutFragments = append(x.deferred.withoutFragments, id)
		x.deferred.fragmentCount += countFragments(value)
	}
	return true
}

// chooseSamples offers n-grams to take, until it has taken the first and one of each window, and reports whether it has.
func chooseSamples(value []byte, take func(ngram uint64) bool) bool {
	offer := func(text []byte) bool {
		ngram, size := ngramOf(text, longNgram)
		return size == longNgram && take(ngram)
	}
	if !offer(value) {
		return false
	}
	// A sample serves every window that it is in, so the last of a window is the best.
	for next := 1; next+windowSize <= len(value); {
		window, at := value[next:next+windowSize], windowSize-longNgram
		for at >= 0 && !offer(window[at:]) {
			at--
		}
		if at < 0 {
			return false
		}
		next += at + 1
	}
	return true
}

func (x *Index) hasDeferred() bool { return len(x.deferred.scrambled) > 0 }

// noteSample adds to f.due the deferred entry that an n-gram is a sample of, if there is one. kept[first] is its first byte.
func (f *candidateFinder) noteSample(ngram uint64, first int) {
	sampled, ok := f.deferred.samples.get(f.of(domainNgram, ngram))
	id := entryID(sampled)
	if !ok || f.deferred.scrambled[id] == nil {
		return
	}
	start := startsBefore(f.text, f.offsetOf(first+longNgram-1)+1, longNgram).end - 1
	if last := len(f.copies) - 1; last >= 0 && f.copies[last].entry == id && start < f.copies[last].end {
		return
	}
	// An exact copy needs no fingerprints. Its last window is looked at further, for a value that overlaps it.
	// If the token goes on, all of it is: a finding may have no windows, and is then known only by its start.
	end := min(len(f.text), start+f.entries[id].size)
	value := f.text[start:end]
	if exact, known := f.exact[f.ofBytes(value)]; known && exact == id && f.takesDeferredCopies {
		f.copies = append(f.copies, match{start: start, end: end, significant: start + minSignificant, entry: id})
		if end == len(f.text) || isSpace(f.text[end]) || isQuote(f.text[end]) {
			f.nextNgram = first + countNgrams(value[:len(value)-windowSize])
		}
		return
	}
	f.due = append(f.due, id)
}

// holdForSamples holds back the end of the text, where a piece may have begun whose sample is still to come.
func (s *scanner) holdForSamples(from int) {
	if s.more && s.index.hasDeferred() && !s.uncached {
		start := max(from, len(s.text)-lookbehind)
		s.partials = append(s.partials, partial{start: start, significant: start, holding: holdUntilPause})
	}
}

// takeDue returns the deferred values that s has met since the last call.
func (s *scanner) takeDue() (due []entryID) {
	for layer := s; layer != nil; layer = layer.inner {
		due, layer.candidateFinder.due = append(due, layer.candidateFinder.due...), nil
	}
	return due
}

// indexDue indexes the deferred values that the last scan has met, and reports whether there were any.
func (s *scanner) indexDue() bool {
	due := s.takeDue()
	if len(due) == 0 {
		return false
	}
	x := s.index
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, id := range due {
		if value := x.deferred.scrambled[id]; value != nil {
			delete(x.deferred.scrambled, id)
			x.scramble(value)
			x.addSpare(id, value)
			wipe(value)
		}
	}
	return true
}

// prepareSearch adds what Search needs to know of the deferred values: those in text, and the fragments of all.
func (x *Index) prepareSearch(text []byte) {
	x.mu.RLock()
	hasDeferred := x.hasDeferred()
	x.mu.RUnlock()
	if !hasDeferred {
		return
	}
	x.matchesIn(text)

	x.mu.Lock()
	defer x.mu.Unlock()
	x.fragments.reserve(x.deferred.fragmentCount)
	for _, id := range x.deferred.withoutFragments {
		value := bytes.Clone(x.deferred.scrambled[id])
		x.scramble(value)
		adder{Index: x, id: id}.addFragments(value)
		wipe(value)
	}
	x.deferred.withoutFragments, x.deferred.fragmentCount = nil, 0
}
