//go:build unix

package exec

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A shell does not signal a running job when it brings it to the foreground, so the wrapper has to look.
const foregroundInterval = 100 * time.Millisecond

// terminal stands a pseudo-terminal in for the user's own.
//
// If the wrapper alone uses the keyboard, it takes the user's terminal over: that goes raw, and
// the pseudo-terminal becomes the child's controlling terminal. In a pipeline or the background
// the child keeps the user's terminal for input and job control, and only writes to the other.
//
// The methods that a run calls unconditionally accept a nil terminal.
type terminal struct {
	outer, master *os.File
	takenOver     bool
	saved         unix.Termios
	raw           bool
	input         *keyboard
	// unread is what was typed for the user's shell while the child ran.
	unread []byte
	// dismissMonitor is set while a monitor stands by to restore the terminal.
	dismissMonitor func()
}

// newOutput gives the first terminal among the outputs a pseudo-terminal.
func (w *wiring) newOutput(dst *os.File) (o *output, err error) {
	if w.terminal != nil || !term.IsTerminal(int(dst.Fd())) {
		return newPipeOutput(dst)
	}
	w.terminal, o, err = openTerminal(dst)
	return o, err
}

// shareTerminal sets up the pseudo-terminal, if there is one, and makes it the child's stdin if the keyboard goes there.
func (w *wiring) shareTerminal(spec Spec) error {
	if w.terminal == nil {
		return nil
	}
	if err := w.terminal.configure(); err != nil {
		return err
	}
	if w.terminal.takenOver && spec.Stdin == nil {
		w.stdio[0] = w.stdio[1]
	}
	return nil
}

func openTerminal(outer *os.File) (*terminal, *output, error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot open a pseudo-terminal: %w", err)
	}
	defer blocking.Close()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = syscall.SetNonblock(fd, true)
	}
	if err != nil {
		slave.Close()
		return nil, nil, err
	}
	master := os.NewFile(uintptr(fd), "pseudo-terminal")
	return &terminal{outer: outer, master: master}, &output{dst: outer, source: master, childEnd: slave}, nil
}

// configure decides whether to take the terminal over, and gives the pseudo-terminal its modes and size.
func (t *terminal) configure() error {
	t.takenOver = t.outer == os.Stdout && sameFile(os.Stdin, os.Stdout) && isForeground(os.Stdin) && claim(os.Stdin)
	saved, err := unix.IoctlGetTermios(int(t.outer.Fd()), getTermios)
	if err != nil {
		return err
	}
	t.saved = *saved
	if !t.takenOver {
		saved.Oflag &^= unix.OPOST // the user's terminal still does that
	}
	t.resize()
	return control(t.master, func(fd int) error { return unix.IoctlSetTermios(fd, setTermios, saved) })
}

// claim keeps two wrappers of one job, as under make -j, from each saving the other's raw mode.
func claim(tty *os.File) bool {
	err := unix.FcntlFlock(tty.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	return !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EACCES)
}

func (t *terminal) resize() {
	if size, err := unix.IoctlGetWinsize(int(t.outer.Fd()), unix.TIOCGWINSZ); err == nil {
		_ = control(t.master, func(fd int) error { return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, size) })
	}
}

// resume makes the terminal raw and passes keys on, if the wrapper is in the foreground.
func (t *terminal) resume() {
	t.resize()
	if !t.takenOver {
		return
	}
	if t.raw = isForeground(os.Stdin); !t.raw {
		t.stopInput()
		return
	}
	raw := rawMode(t.saved)
	_ = unix.IoctlSetTermios(syscall.Stdin, setTermios, &raw) // a terminal that is gone ends the input too
	if t.input == nil {
		t.input = startKeyboard(t.master, t.saved.Cc[unix.VINTR])
	}
}

// foregroundCheck fires when it is time to try resume again.
func (t *terminal) foregroundCheck() <-chan time.Time {
	if t == nil || !t.takenOver || t.raw {
		return nil
	}
	return time.After(foregroundInterval)
}

// stopInput stops passing keys on, and reports whether the interrupt key was among them.
func (t *terminal) stopInput() (interruptTyped bool) {
	if t == nil || t.input == nil {
		return false
	}
	interruptTyped = t.input.stop()
	t.input = nil
	return interruptTyped
}

// release gives the user's terminal back as it was.
func (t *terminal) release() {
	t.stopInput()
	if t != nil && t.raw {
		t.raw = false
		_ = unix.IoctlSetTermios(syscall.Stdin, setTermios, &t.saved)
	}
}

func (t *terminal) close() {
	if t.release(); t != nil && t.dismissMonitor != nil {
		t.dismissMonitor()
	}
}

func rawMode(modes unix.Termios) unix.Termios {
	modes.Iflag &^= unix.BRKINT | unix.PARMRK | unix.ISTRIP | unix.INLCR | unix.IGNCR | unix.ICRNL | unix.IXON
	modes.Oflag &^= unix.OPOST
	modes.Lflag &^= unix.ECHO | unix.ECHONL | unix.ICANON | unix.ISIG | unix.IEXTEN
	modes.Cc[unix.VMIN], modes.Cc[unix.VTIME] = 1, 0
	return modes
}

func isForeground(tty *os.File) bool {
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && int32(group) == int32(syscall.Getpgrp())
}

// inForeground reports whether this process is in the foreground job of its controlling terminal.
func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	return isForeground(tty)
}
