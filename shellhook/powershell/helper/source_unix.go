//go:build unix

package helper

import (
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"pentect/broker"
)

// maxBacklog is more than a pipe or a terminal holds. It keeps a daemon that never stops writing from delaying the prompt.
const maxBacklog = 1 << 20

// source reads a pipe or a terminal that a daemon may keep open.
type source struct {
	file *os.File
	// asked becomes readable once catchUp is called.
	asked, ask *os.File

	mu       sync.Mutex
	backlog  int
	caughtUp bool
}

func newSource(file *os.File) (*source, error) {
	asked, ask, err := os.Pipe()
	return &source{file: file, asked: asked, ask: ask}, err
}

// catchUp makes Read return broker.ErrUnfinished, once, when it has read what is waiting and a writer is left.
func (s *source) catchUp() { s.ask.Close() }

func (s *source) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.caughtUp {
		ready := []unix.PollFd{{Fd: int32(s.asked.Fd()), Events: unix.POLLIN}, {Fd: int32(s.file.Fd()), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return 0, err
		}
		if ready[0].Revents == 0 {
			break
		}
		if ready[1].Revents == 0 || s.backlog > maxBacklog {
			s.caughtUp = true
			return 0, broker.ErrUnfinished
		}
		n, err := s.read(p)
		s.backlog += n
		return n, err
	}
	return s.read(p)
}

// read takes the error with which Linux reports a terminal's last writer gone for the end.
func (s *source) read(p []byte) (int, error) {
	n, err := s.file.Read(p)
	if errors.Is(err, unix.EIO) {
		err = io.EOF
	}
	return n, err
}
