package exec

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"pentect/broker"
	"pentect/broker/mask"
)

// lingerAfterExit is how long a child's stragglers may take to close its output before a relay takes over.
const lingerAfterExit = 100 * time.Millisecond

// errCannotWrite is the one failure of an output that the child is left to notice by itself.
var errCannotWrite = errors.New("cannot write the command's output")

// output carries what a child writes through the masker to one of the wrapper's own outputs.
type output struct {
	dst *os.File
	// source is the wrapper's end of a pipe or pseudo-terminal, and childEnd the other.
	source, childEnd *os.File
	stream           *broker.Stream
	// beforeFirst, if set, runs while the first bytes are masked, and ends before they are written.
	beforeFirst func()
	preparing   sync.WaitGroup
	// drained counts what was read after the child's exit.
	drained int

	report mask.Report
}

func newPipeOutput(dst *os.File) (*output, error) {
	source, childEnd, err := os.Pipe()
	return &output{dst: dst, source: source, childEnd: childEnd}, err
}

// pump runs until the source ends, or a relay has taken it over.
func (o *output) pump() (err error) {
	defer o.stream.Close()
	o.report, err = o.stream.Copy(o, o)
	if errors.Is(err, broker.ErrUnfinished) {
		return o.handToRelay()
	}
	if err != nil {
		o.source.Close() // the child's next write fails, as it would on dst itself
	}
	if write, ok := errors.AsType[*os.PathError](err); ok {
		if readerIsGone(err) || errors.Is(err, os.ErrClosed) {
			return nil
		}
		return fmt.Errorf("%w: %w", errCannotWrite, write.Err)
	}
	return err
}

func (o *output) Write(p []byte) (int, error) {
	o.preparing.Wait()
	return o.dst.Write(p)
}

func (o *output) close() {
	o.source.Close()
	o.childEnd.Close()
	if o.stream != nil {
		o.stream.Close()
	}
}

// control is File.Fd without its side effect of making the file blocking.
func control(file *os.File, use func(fd int) error) (err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = use(int(fd)) }); closed != nil {
		return closed
	}
	return err
}
