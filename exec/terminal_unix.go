//go:build unix

package exec

import (
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// terminal stands a pseudo-terminal in for the user's own as the child's controlling terminal, so that what the
// child writes to /dev/tty is masked too.
//
// A key that has been read from the user's terminal can be put back only with TIOCSTI, which most kernels now
// refuse. And in a pipeline the key may be meant for a pager. So the terminal is left as it is for as long as the
// child does not use it, and follows the child's modes when it does:
//
//	make            nothing is read: a command that is typed ahead waits there for the shell
//	read answer     the terminal edits and echoes a line, which is passed on while the child waits for it
//	read -s word    the same, with the terminal's echo off
//	vim             the terminal is raw, and every key is passed on at once
//
// The methods that a run calls unconditionally accept a nil terminal.
type terminal struct {
	// outer is the user's terminal. keys is the same, and slave the child's, both opened not to block.
	outer, master *os.File
	keys, slave   int
	// exclusive is set if nothing else uses the keyboard, and keys can be put back. The terminal then stays raw.
	exclusive bool
	// initial are the pseudo-terminal's modes before the child changes them.
	initial unix.Termios
	monitor *monitor
	input   *keyboard

	mu sync.Mutex
	// following is set between resume and release.
	following bool
	// mode is the last result of follow.
	mode keyMode
	// loan is nil while the user's terminal has its own modes.
	loan *loan
}

// loan is a change of the modes of the user's terminal.
type loan struct{ Saved, Set unix.Termios }

// stands is false once someone else, such as the user's shell, has set modes of their own.
func (l *loan) stands(tty *os.File) bool {
	modes, err := modesOf(tty)
	return l != nil && err == nil && modes == l.Set
}

func (l *loan) undo(tty *os.File) {
	if l.stands(tty) {
		_ = setModes(tty, l.Saved) // a terminal that is gone needs none
	}
}

// openTerminal leaves w.terminal nil if this process has no controlling terminal, or a sandbox has no
// pseudo-terminal to give.
func (w *wiring) openTerminal() {
	outer := controllingTerminal()
	if outer == nil {
		return
	}
	isInteractive := sameTerminal(outer, os.Stdin) && outer == os.Stdout && isForeground(outer)
	t := &terminal{outer: outer, exclusive: isInteractive && canGiveBack() && claim(os.Stdin)}
	if !t.exclusive && !seesReaders {
		return
	}
	o, err := newTerminalOutput(outer)
	if err != nil {
		return
	}
	if t.attach(o) != nil {
		o.close()
		return
	}
	w.terminal, w.outputs = t, append(w.outputs, o)
	if sameTerminal(outer, w.stdio[0]) {
		w.stdio[0] = o.childEnd
	}
}

// controllingTerminal returns the file through which to write to it, or nil.
func controllingTerminal() *os.File {
	fd, err := unix.Open("/dev/tty", unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	tty := os.NewFile(uintptr(fd), "/dev/tty")
	outputs := []*os.File{os.Stdout, os.Stderr}
	at := slices.IndexFunc(outputs, func(file *os.File) bool { return sameTerminal(tty, file) })
	if at < 0 {
		return tty
	}
	tty.Close()
	return outputs[at]
}

// claim keeps two wrappers of one job, as under make -j, from each saving the other's raw mode.
func claim(tty *os.File) bool {
	err := unix.FcntlFlock(tty.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	return !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EACCES)
}

func (t *terminal) attach(o *output) (err error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_NONBLOCK | unix.O_CLOEXEC
	t.master = o.source
	t.initial, err = modesOf(t.master)
	if err != nil {
		return err
	}
	if !isForeground(t.outer) { // these are the modes of the shell's line editor
		t.initial.Iflag |= unix.ICRNL
		t.initial.Lflag |= unix.ICANON | unix.ECHO
		_ = setModes(t.master, t.initial)
	}
	t.keys, err = unix.Open("/dev/tty", flags, 0)
	if err != nil {
		return err
	}
	t.slave, err = unix.Open(o.childEnd.Name(), flags, 0)
	return err
}

// keyMode says how keys reach the child.
type keyMode int

const (
	// noKeys is for a job in the background.
	noKeys keyMode = iota
	keysOnDemand
	allKeys
)

// follow gives the user's terminal the modes that the child's present ones call for.
func (t *terminal) follow() keyMode {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.mode = t.adoptModes()
	return t.mode
}

func (t *terminal) adoptModes() keyMode {
	modes, err := modesOf(t.master)
	job := foregroundOf(t.master) // the monitor's, once the child has exited
	if err != nil || !t.following || !isForeground(t.outer) || job == t.monitor.pid {
		t.forgetOverwritten()
		return noKeys
	}
	isUntouched := modes == t.initial
	readsLines := modes.Lflag&unix.ICANON != 0 && modes.Oflag == t.initial.Oflag
	// When the child is a shell that runs a job, Ctrl-C and Ctrl-Z are for that job and not for the wrapper's.
	runsJob := job != 0 && job != t.monitor.child
	switch {
	case t.exclusive, runsJob, !isUntouched && !readsLines:
		t.borrow(rawMode)
		return allKeys
	case isUntouched:
		t.restore()
	default:
		t.borrow(func(own unix.Termios) unix.Termios {
			own.Iflag, own.Lflag, own.Cc = modes.Iflag, modes.Lflag, modes.Cc
			return own
		})
	}
	return keysOnDemand
}

// borrow sets the modes that change makes of the terminal's own.
func (t *terminal) borrow(change func(own unix.Termios) unix.Termios) {
	if t.loan == nil {
		own, err := modesOf(t.outer)
		if err != nil {
			return // a terminal that is gone ends the input too
		}
		t.loan = &loan{Saved: own, Set: own}
	}
	wanted := change(t.loan.Saved)
	if wanted != t.loan.Set {
		t.loan.Set = wanted
		t.monitor.standBy(t.loan)
		_ = setModes(t.outer, wanted)
	}
}

func (t *terminal) restore() {
	if t.loan != nil {
		t.loan.undo(t.outer)
		t.loan = nil
		t.monitor.standBy(nil)
	}
}

func (t *terminal) forgetOverwritten() {
	if t.loan != nil && !t.loan.stands(t.outer) {
		t.restore()
	}
}

// resume starts to follow the child and pass keys on.
func (t *terminal) resume() {
	if t == nil {
		return
	}
	t.mu.Lock()
	t.following = true
	t.forgetOverwritten()
	t.mu.Unlock()
	t.follow()
	if t.input == nil {
		t.input = startKeyboard(t)
	}
}

// stopInput stops passing keys on, and reports whether the interrupt key was among them.
// The terminal keeps its modes, which the child's last output is written for.
func (t *terminal) stopInput() (interruptTyped bool) {
	if t == nil {
		return false
	}
	t.mu.Lock()
	t.following = false
	t.mu.Unlock()
	if t.input != nil {
		interruptTyped = t.input.stop()
		t.input = nil
	}
	return interruptTyped
}

// childExited returns to the shell what the child left unread, and lets the child's output end.
func (t *terminal) childExited() (interruptTyped bool) {
	if t == nil {
		return false
	}
	interruptTyped = t.stopInput()
	unix.Close(t.slave)
	if isForeground(t.outer) {
		giveBack(t.keys, t.monitor.unread)
	}
	return interruptTyped
}

// release gives the user's terminal back as it was.
func (t *terminal) release() {
	if t == nil {
		return
	}
	t.stopInput()
	t.mu.Lock()
	defer t.mu.Unlock()
	if isForeground(t.outer) {
		t.restore()
	}
}

func (t *terminal) close() {
	t.release()
	if t != nil && t.monitor != nil {
		t.monitor.dismiss()
	}
}

func rawMode(modes unix.Termios) unix.Termios {
	modes.Iflag &^= unix.BRKINT | unix.PARMRK | unix.ISTRIP | unix.INLCR | unix.IGNCR | unix.ICRNL | unix.IXON
	modes.Oflag &^= unix.OPOST
	modes.Lflag &^= unix.ECHO | unix.ECHONL | unix.ICANON | unix.ISIG | unix.IEXTEN
	modes.Cc[unix.VMIN], modes.Cc[unix.VTIME] = 1, 0
	return modes
}
