//go:build unix

package helper

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"pentect/broker"
)

// display stands between the shell and its real stdout and stderr.
type display struct {
	dir     string
	relays  []*relay
	running sync.WaitGroup
	// stopKeyboard is nil unless the keyboard is being followed.
	stopKeyboard func()
}

// relay masks what is written to a terminal or a named pipe of its own.
type relay struct {
	source *source
	// writer keeps the source from ending before the shell has opened it.
	writer  *os.File
	target  *os.File
	drained chan error
}

// show answers with the paths to which the shell is to send its stdout and its stderr.
func (s *Server) show() ([][]byte, error) {
	if s.Stdout == nil || s.display != nil {
		return nil, errMalformed
	}
	dir, err := os.MkdirTemp(s.session.Dirs.Run, "pwsh-")
	if err != nil {
		return nil, err
	}
	s.display = &display{dir: dir}
	out, err := s.display.add(s.client, s.Stdout)
	if err != nil {
		return nil, err
	}
	if sameFile(s.Stdout, os.Stderr) {
		return [][]byte{out, out}, nil // one relay keeps the two in order
	}
	errOut, err := s.display.add(s.client, os.Stderr)
	return [][]byte{out, errOut}, err
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (d *display) add(client *broker.Client, target *os.File) (path []byte, err error) {
	var reader, writer *os.File
	if term.IsTerminal(int(target.Fd())) {
		reader, writer, err = openTerminal(target)
	} else {
		reader, writer, err = openPipe(filepath.Join(d.dir, strconv.Itoa(len(d.relays))))
	}
	if err != nil {
		return nil, err
	}
	source, err := newSource(reader)
	if err != nil {
		return nil, err
	}
	stream, err := client.OpenStream(broker.StreamOptions{})
	if err != nil {
		return nil, err
	}
	r := &relay{source: source, writer: writer, target: target, drained: make(chan error, 1)}
	d.relays = append(d.relays, r)
	d.running.Go(func() { r.run(stream) })
	return []byte(writer.Name()), nil
}

// openTerminal returns a terminal that follows the size of the real one, and leaves line endings to it.
func openTerminal(real *os.File) (reader, writer *os.File, err error) {
	if reader, writer, err = pty.Open(); err != nil {
		return nil, nil, err
	}
	modes, err := unix.IoctlGetTermios(int(writer.Fd()), getTermios)
	if err != nil {
		return nil, nil, err
	}
	modes.Oflag &^= unix.OPOST
	if err := unix.IoctlSetTermios(int(writer.Fd()), setTermios, modes); err != nil {
		return nil, nil, err
	}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		for range resized {
			_ = pty.InheritSize(real, reader) // the old size stays
		}
	}()
	return reader, writer, pty.InheritSize(real, reader)
}

func openPipe(path string) (reader, writer *os.File, err error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, nil, err
	}
	if reader, err = os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0); err != nil {
		return nil, nil, err
	}
	writer, err = os.OpenFile(path, os.O_WRONLY, 0)
	return reader, writer, err
}

func (r *relay) run(stream *broker.Stream) {
	defer r.source.file.Close()
	defer stream.Close()
	_, err := stream.Copy(r.target, r.source)
	switch {
	case errors.Is(err, broker.ErrUnfinished):
		r.drained <- nil
		_, _ = stream.Copy(r.target, r.source) // a daemon's output; nobody is left to tell of a failure
	case errors.Is(err, broker.ErrBrokerGone):
		r.drained <- err
		// A closed terminal would make the shell's own writes throw.
		for err != nil {
			_, err = io.Copy(io.Discard, r.source)
		}
	case errors.Is(err, syscall.EPIPE):
		r.drained <- nil // the writers find their pipe closed, as they would have
	default:
		r.drained <- err
	}
}

// opened is told when the shell has opened the relays.
func (d *display) opened() {
	if r := d.relays[len(d.relays)-1]; term.IsTerminal(int(r.target.Fd())) {
		d.stopKeyboard = followKeyboard(r.target, r.source.file, r.writer.Name())
	}
}

// drain returns when what has been written so far is on the screen.
func (d *display) drain() (err error) {
	d.release()
	for _, r := range d.relays {
		r.source.catchUp()
	}
	for _, r := range d.relays {
		err = cmp.Or(err, <-r.drained)
	}
	d.relays = nil
	return err
}

func (d *display) release() {
	if d.stopKeyboard != nil {
		d.stopKeyboard()
		d.stopKeyboard = nil
	}
	os.RemoveAll(d.dir)
	for _, r := range d.relays {
		r.writer.Close()
	}
}

func (d *display) wait() {
	d.release()
	d.running.Wait()
}
