package broker

import (
	"bytes"

	"pentect/broker/mask"
	"pentect/broker/store"
)

// maskingStream is a mask.Stream, or a filter around one.
type maskingStream interface {
	Write(p []byte) []byte
	Pause() []byte
	Close() []byte
	Wipe()
	Report() mask.Report
}

const (
	lineEnds = "\r\n"
	// maxCommandLine fits the largest value with each byte escaped.
	maxCommandLine = 3*store.MaxValueSize + 64
)

// addMaskFilter lets an ::add-mask:: line through to GitHub's runner, which hides the line and from then
// on its value. Masked, the line would teach the runner a handle. The value is stored here as well.
type addMaskFilter struct {
	*mask.Stream
	keep func(value []byte)
	// stopped is told when the runner stops obeying commands, and when it starts again.
	stopped func(bool)

	// line is a start of a line that may be a command. ordinary is set once it cannot be.
	line     []byte
	ordinary bool
	// resume is the line that ends a ::stop-commands::. Until then the runner would print a command.
	resume []byte

	text, out []byte
	// waiting are commands that cannot go out while the masked output stands in the middle of a line.
	waiting []byte
	midLine bool
}

func (f *addMaskFilter) Write(p []byte) []byte {
	f.out = f.out[:0]
	for len(p) > 0 {
		size := bytes.IndexAny(p, lineEnds) + 1
		ended := size > 0
		if !ended {
			size = len(p)
		}
		if f.ordinary {
			f.text = append(f.text, p[:size]...)
		} else if f.line = append(f.line, p[:size]...); ended || !f.mayBeCommand() {
			f.endLine()
			f.ordinary = true
		}
		f.ordinary, p = f.ordinary && !ended, p[size:]
	}
	f.maskText()
	return f.out
}

func (f *addMaskFilter) Pause() []byte {
	f.out = f.out[:0]
	f.emit(f.Stream.Pause())
	return f.out
}

func (f *addMaskFilter) Close() []byte {
	f.out = f.out[:0]
	f.endLine()
	f.maskText()
	if f.emit(f.Stream.Close()); len(f.waiting) > 0 {
		f.emit([]byte("\n"))
	}
	return f.out
}

func (f *addMaskFilter) Wipe() {
	for _, buffer := range [][]byte{f.line, f.text, f.out, f.waiting} {
		clear(buffer[:cap(buffer)])
	}
	f.Stream.Wipe()
}

func (f *addMaskFilter) mayBeCommand() bool {
	start := bytes.TrimLeft(f.line[:min(len(f.line), 256)], " \t")
	return len(f.line) <= maxCommandLine && bytes.HasPrefix([]byte("::"), start[:min(len(start), 2)])
}

// endLine sends line on as a command or as text.
func (f *addMaskFilter) endLine() {
	line, command := f.line, bytes.TrimSpace(f.line)
	f.line = f.line[:0]
	if token, ok := cutCommand(command, "::stop-commands::"); ok && f.resume == nil {
		f.resume = append(append([]byte("::"), token...), "::"...)
		f.stopped(true)
	} else if _, ok := cutCommand(command, string(f.resume)); ok && f.resume != nil {
		f.resume = nil
		f.stopped(false)
	}
	data, isAddMask := cutCommand(command, "::add-mask::")
	if isAddMask = isAddMask && len(line) <= maxCommandLine; isAddMask {
		f.maskText()
		f.keep(unescapeCommandData(data))
	}
	if !isAddMask || f.resume != nil {
		f.text = append(f.text, line...)
		return
	}
	f.waiting = append(f.waiting, line...)
	if !bytes.ContainsAny(line, lineEnds) {
		f.waiting = append(f.waiting, '\n') // the client knows a whole command by its end
	}
	f.emit(nil)
}

func cutCommand(line []byte, name string) (data []byte, ok bool) {
	if len(line) < len(name) || !bytes.EqualFold(line[:len(name)], []byte(name)) {
		return nil, false
	}
	return line[len(name):], true
}

func unescapeCommandData(data []byte) []byte {
	for _, escape := range [][2]string{{"%0D", "\r"}, {"%0A", "\n"}, {"%25", "%"}} {
		data = bytes.ReplaceAll(data, []byte(escape[0]), []byte(escape[1]))
	}
	return data
}

func (f *addMaskFilter) maskText() {
	f.emit(f.Stream.Write(f.text))
	f.text = f.text[:0]
}

// emit appends masked text to the output, and the waiting commands at the first start of a line.
func (f *addMaskFilter) emit(masked []byte) {
	if len(f.waiting) > 0 && f.midLine {
		end := bytes.IndexByte(masked, '\n') + 1
		f.out, masked, f.midLine = append(f.out, masked[:end]...), masked[end:], end == 0
	}
	if !f.midLine {
		f.out, f.waiting = append(f.out, f.waiting...), f.waiting[:0]
	}
	if f.out = append(f.out, masked...); len(masked) > 0 {
		f.midLine = !bytes.ContainsAny(masked[len(masked)-1:], lineEnds)
	}
}

// keepAddMask stores a value that the runner is told to hide. If the store has no room, the runner still hides it.
func (c *call) keepAddMask(value []byte) {
	defer clear(value)
	if len(value) > 0 {
		entries, _ := c.store.Put(c.view(store.View{}), []Item{{Value: value}}, PutOptions{Source: store.SourceAddMask, Unnamed: true, Literal: true})
		c.recordStored(entries)
	}
}
