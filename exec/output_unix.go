//go:build unix

package exec

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"pentect/broker"
)

// maxBuffered is the most that a pipe can hold. More than that after the exit comes from a daemon.
const maxBuffered = 1 << 20

// Read reads the source until it ends or, after the child's exit, is empty.
func (o *output) Read(p []byte) (int, error) {
	n, err := o.source.Read(p)
	if n > 0 && o.beforeFirst != nil {
		o.preparing.Go(o.beforeFirst)
		o.beforeFirst = nil
	}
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

func (o *output) childExited() { _ = o.source.SetReadDeadline(time.Now().Add(lingerAfterExit)) }

func readerIsGone(err error) bool {
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET)
}

func sameFile(a, b *os.File) bool {
	first, err := a.Stat()
	if err != nil {
		return false
	}
	second, err := b.Stat()
	return err == nil && os.SameFile(first, second)
}
