package detect

import (
	"slices"
	"unicode/utf8"
)

// minPart is the length from which a part of a secret is worth hiding everywhere.
const minPart = 8

// probe is all that a rule has: the text, what earlier anchors decided, and a place for its findings.
type probe struct {
	*Detector
	text
	hint   Hint
	file   fileKind
	inTest bool

	origin   int       // the stream offset of the window
	recent   [8]extent // the last findings, as stream offsets
	foundTo  int       // the stream offset at which the furthest finding ends
	block    block
	overflow overflow
	tried    []int // for each user's rule, the stream offset up to which it has run

	outcome outcome
	scratch []byte
	machine machine
}

// outcome is what the rules made of one anchor. It counts only if none of them read past the end of the text.
type outcome struct {
	found    []Finding
	skipTo   int
	block    block
	setBlock bool
	overflow overflow
	tried    []progress
}

// overflow is the stream offset at which a value goes on that was too long for one finding.
type overflow struct {
	offset int
	label  string
}

type progress struct{ rule, offset int }

type extent struct{ start, end int }

// readsLines reports whether each start of a line is an anchor.
func (p *probe) readsLines() bool { return p.file != ordinaryFile || p.block.active() }

// try runs every rule that is anchored at i.
func (p *probe) try(i int) {
	p.floor, p.incomplete = max(i-maxContext, 0), false
	p.candidate, p.hold = boundaryAt(nowhere), boundaryAt(nowhere)
	o, offset := &p.outcome, p.origin+i
	o.found, o.tried, o.skipTo, o.setBlock, o.overflow.offset = o.found[:0], o.tried[:0], 0, false, 0
	if offset == p.overflow.offset && offset > 0 {
		p.consider(i)
		p.reportEvenInTest(i, unquotedEnd(p, field{}, i), p.overflow.label)
	}
	if offset == 0 && p.hint.Field != "" {
		findWholeText(p, i)
	}
	if p.readsLines() && (offset == 0 || p.at(i-1) == '\n') {
		findInLine(p, i)
	}
	p.anchors.run(p, i)
}

// commit makes the outcome known to later anchors.
func (p *probe) commit() {
	for _, f := range p.outcome.found {
		copy(p.recent[1:], p.recent[:])
		p.recent[0], p.foundTo = extent{p.origin + f.Start, p.origin + f.End}, max(p.foundTo, p.origin+f.End)
	}
	if p.outcome.setBlock {
		p.block = p.outcome.block
	}
	if p.outcome.overflow.offset > 0 {
		p.overflow = p.outcome.overflow
	}
	for _, progress := range p.outcome.tried {
		p.tried[progress.rule] = progress.offset
	}
}

func (p *probe) forget() {
	p.b = nil
	clear(p.scratch)
	p.scratch = p.scratch[:0]
}

// report records the secret that a built-in rule found at [start, end).
func (p *probe) report(start, end int, label string) {
	if !p.inTest || !isMadeUp(p.slice(start, end)) {
		p.reportEvenInTest(start, end, label)
	}
}

// reportEvenInTest records a secret, unless it is masked already or the user allows it.
// Colour codes inside it stay out of the findings.
func (p *probe) reportEvenInTest(start, end int, label string) {
	p.consider(start)
	_, start = p.jsonEscapeAround(start)
	end, _ = p.jsonEscapeAround(end)
	if start >= end || p.touchesMask(start, end) {
		return
	}
	value := p.plain(start, end)
	if hasMask(value) || p.allowed(value) || p.isInNoise(start, value) {
		return
	}
	if end-start >= MaxFinding-2*maxSlashes {
		p.outcome.overflow = overflow{p.origin + end, label}
	}
	for coloured := len(value) < end-start; start < end; {
		stop := min(p.nextColour(start, end), start+MaxFinding)
		secrecy := Weak
		if !coloured || stop-start >= minPart {
			secrecy = GradeFinding(p.slice(start, stop))
		}
		if stop > start {
			p.outcome.found = append(p.outcome.found, Finding{start, stop, label, secrecy})
		}
		start = p.uncoloured(stop)
	}
}

// isInNoise reports whether a value is no text and follows control bytes, as where a compressed file happens to spell pw=.
// A password in Latin-1 is no UTF-8 either, but its line is text. A token in a binary record takes in the next
// field's first bytes, but has more printable ones in a row than noise does.
func (p *probe) isInNoise(start int, value []byte) bool {
	const context, minText = 64, 8
	if utf8.Valid(value) {
		return false
	}
	for at := range value {
		if span(value[at:], func(c byte) bool { return isASCII(c) && isGraphic(c) }) >= minText {
			return false
		}
	}
	isControl := func(c byte) bool { return 0 < c && c < ' ' && !among(c, "\a\b\t\r\n\x1b") } // a terminal has these
	return some(unmaskedBefore(p, start, context), isControl)
}

// hasFound reports whether a rule at this anchor has a finding.
func (p *probe) hasFound() bool { return len(p.outcome.found) > 0 }

// inSecret reports whether i is in a recent finding. That is no part of the syntax
// around it, which has to read the same once a handle has taken its place.
func (p *probe) inSecret(i int) bool {
	i += p.origin
	return i < p.foundTo && slices.ContainsFunc(p.recent[:], func(e extent) bool { return e.start <= i && i < e.end })
}

// plain returns the bytes at [start, end) without colour codes. They are valid until the next call.
func (p *probe) plain(start, end int) []byte {
	if p.nextColour(start, end) == end {
		return p.slice(start, end)
	}
	clear(p.scratch)
	p.scratch = slices.Grow(p.scratch[:0], end-start)
	for start < end {
		stop := p.nextColour(start, end)
		p.scratch = append(p.scratch, p.slice(start, stop)...)
		if stop == end {
			break
		}
		start = p.uncoloured(stop)
	}
	return p.scratch
}

func (p *probe) label(f field) string {
	if f.start == f.end {
		return "PASSWORD" // it is known by its position
	}
	return labelOf(p.plain(f.start, f.end))
}

// skipMask passes over a handle, whose label would otherwise read as a field name.
func skipMask(p *probe, i int) {
	if size := p.maskAt(i); size > 0 {
		p.outcome.skipTo = i + size
	}
}
