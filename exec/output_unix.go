//go:build unix

package exec

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"pentect/broker"
	"pentect/broker/mask"
)

const (
	// lingerAfterExit is how long a child's stragglers may take to close its output before a relay takes over.
	lingerAfterExit = 100 * time.Millisecond
	// maxBuffered is the most that a pipe can hold. More than that after the exit comes from a daemon.
	maxBuffered = 1 << 20
)

// errCannotWrite is the one failure of an output that the child is left to notice by itself.
var errCannotWrite = errors.New("cannot write the command's output")

// output carries what a child writes through the masker to one of the wrapper's own outputs.
type output struct {
	dst *os.File
	// source is the wrapper's end of a pipe or pseudo-terminal, and childEnd the other.
	source, childEnd *os.File
	stream           *broker.Stream
	drained          int

	report mask.Report
}

func newPipeOutput(dst *os.File) (*output, error) {
	source, childEnd, err := os.Pipe()
	return &output{dst: dst, source: source, childEnd: childEnd}, err
}

// Read reads the source until it ends or, after the child's exit, is empty.
func (o *output) Read(p []byte) (int, error) {
	n, err := o.source.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		n, err = readWaiting(o.source, p)
		if o.drained += n; errors.Is(err, syscall.EAGAIN) || o.drained > maxBuffered {
			return n, broker.ErrUnfinished
		}
	}
	if errors.Is(err, syscall.EIO) {
		err = io.EOF // how a pseudo-terminal says that its other end is closed
	}
	return n, err
}

// readWaiting reads what a non-blocking file already holds, whatever its deadline.
func readWaiting(file *os.File, p []byte) (n int, err error) {
	err = control(file, func(fd int) (err error) {
		n, err = syscall.Read(fd, p)
		return err
	})
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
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

// pump runs until the source ends, or a relay has taken it over.
func (o *output) pump() (err error) {
	defer o.stream.Close()
	o.report, err = o.stream.Copy(o.dst, o)
	if errors.Is(err, broker.ErrUnfinished) {
		return o.handToRelay()
	}
	if err != nil {
		o.source.Close() // the child's next write fails, as it would on dst itself
	}
	if write, ok := errors.AsType[*os.PathError](err); ok {
		if errors.Is(err, syscall.EPIPE) || errors.Is(err, os.ErrClosed) || errors.Is(err, syscall.ECONNRESET) {
			return nil
		}
		return fmt.Errorf("%w: %w", errCannotWrite, write.Err)
	}
	return err
}

func (o *output) childExited() { _ = o.source.SetReadDeadline(time.Now().Add(lingerAfterExit)) }

func (o *output) close() {
	o.source.Close()
	o.childEnd.Close()
	if o.stream != nil {
		o.stream.Close()
	}
}
