//go:build unix

package exec

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// followInterval is how often the keyboard looks at what nothing announces: a change of the child's modes, a
	// child that starts to read, and a shell that brings the running job to the foreground.
	followInterval = 50 * time.Millisecond
	// searchShare keeps the search for a waiting process to one part in so many of the time.
	searchShare = 30
	// queueSize is the most input that a terminal holds.
	queueSize = 4096
)

// keyboard passes keys from the user's terminal to the child's, and can be stopped without swallowing another.
type keyboard struct {
	*terminal
	// wake is closed to stop it, which makes woken readable.
	wake, woken    *os.File
	stopped        chan struct{}
	buffer         []byte
	interruptTyped bool

	// held is how many bytes were waiting in the user's terminal at the last look.
	held int
	// retry is how long to wait before the next look. It is short after a line, since a paste has more.
	retry      time.Duration
	nextSearch time.Time
	// stoppedJob is set once the job has been stopped for reading from the background.
	stoppedJob bool
}

func startKeyboard(t *terminal) *keyboard {
	woken, wake, err := os.Pipe()
	if err != nil {
		return nil // out of descriptors; the next SIGCONT tries again
	}
	k := &keyboard{terminal: t, wake: wake, woken: woken, stopped: make(chan struct{})}
	k.buffer, k.retry = make([]byte, queueSize), followInterval
	_ = t.master.SetWriteDeadline(time.Time{})
	go func() {
		defer close(k.stopped)
		defer woken.Close()
		defer clear(k.buffer)
		for k.step() == nil {
		}
	}()
	return k
}

func (k *keyboard) stop() (interruptTyped bool) {
	k.wake.Close()
	_ = k.master.SetWriteDeadline(time.Now())
	<-k.stopped
	return k.interruptTyped
}

// step passes on what is due, and waits until more may be.
func (k *keyboard) step() error {
	own, err := modesOf(k.outer)
	if err != nil {
		k.master.Close() // the user's terminal has hung up, and so does the child's
		return err
	}
	mode := k.follow()
	k.stoppedJob = k.stoppedJob && mode == noKeys
	switch mode {
	case allKeys:
		return k.passAll()
	case keysOnDemand:
		return k.passOnDemand(own.Lflag&unix.ICANON != 0)
	}
	if !k.stoppedJob && !isForeground(k.outer) && hasBlockedReader(k.slave) {
		k.stoppedJob = true
		_ = syscall.Kill(0, syscall.SIGTTIN) // as the kernel would, so that the shell says what the job waits for
	}
	return k.wait(followInterval, false)
}

func (k *keyboard) passAll() error {
	k.held = 0
	keys, isRaw := k.readWhileRaw()
	if !isRaw {
		return nil
	}
	if len(keys) == 0 {
		return k.wait(followInterval, true)
	}
	k.interruptTyped = k.interruptTyped || slices.Contains(keys, k.initial.Cc[unix.VINTR])
	_, err := k.master.Write(keys)
	return err
}

// readWhileRaw takes nothing if the child's output has ended raw mode since this step began. A line that is
// typed after that may be for the shell.
func (k *keyboard) readWhileRaw() (keys []byte, isRaw bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.mode != allKeys {
		return nil, false
	}
	keys, _ = k.read()
	return keys, true
}

// passOnDemand takes a line from the user's terminal only if the child waits for one. byLine is false if another
// program of the job, such as a pager, has the terminal in a mode of its own.
func (k *keyboard) passOnDemand(byLine bool) error {
	k.retry = min(2*k.retry, followInterval)
	before := k.held
	k.held, _ = unix.IoctlGetInt(k.keys, inputQueueSize) // the next step notices a hang-up
	isBlocked := hasBlockedReader(k.slave)
	switch {
	case !isReadable(k.keys):
		// A wrapper around this one takes waiting for keys as a demand, so that is done only when it is true.
		return k.wait(k.retry, isBlocked)
	case k.isWanted(isBlocked, byLine):
		return k.passLines(1)
	case byLine && k.held == before+1:
		// No program can be seen to peek at its input without waiting. A user whom it ignores presses Enter again.
		return k.passLines(k.held)
	}
	return k.wait(k.retry, false)
}

// isWanted reports whether a process waits for input.
func (k *keyboard) isWanted(isBlocked, byLine bool) bool {
	// Just after a line, the reader that looks blocked may be on its way out with that line.
	if isBlocked && k.retry == followInterval {
		return true
	}
	start := time.Now()
	if (start.Before(k.nextSearch) && !isBlocked) || isReadable(k.slave) {
		return false
	}
	// A wrapper around the reader may still be carrying the last line to it.
	isSettled := k.retry == followInterval
	waits, doubt := waitsForTerminal(k.monitor.pid, isSettled)
	if !waits {
		k.nextSearch = start.Add(searchShare * time.Since(start))
	}
	return waits || (doubt != nil && (byLine || isBlocked))
}

// passLines passes on so many lines as one, or as many as there are. An empty one is the end of input.
func (k *keyboard) passLines(count int) error {
	text := make([]byte, 0, queueSize)
	defer func() { clear(text) }()
	for i := range count {
		line, ok := k.read()
		if !ok && i == 0 {
			return nil // another program has taken it
		}
		if !ok {
			break
		}
		text = append(text, line...)
	}
	k.held, k.retry = max(0, k.held-len(text)), 100*time.Microsecond
	err := k.enter(text)
	if err != nil {
		return err
	}
	return k.wait(k.retry, false) // for the child to take it
}

// enter makes text readable on the child's terminal. It has been edited and echoed, and must not be again.
func (k *keyboard) enter(text []byte) error {
	modes, err := modesOf(k.master)
	if err != nil {
		return err
	}
	if modes.Lflag&unix.ICANON == 0 {
		_, err := k.master.Write(text)
		return err
	}
	if err := k.typeSilently(text, modes); err != nil {
		return err
	}
	// The end-of-file key ends a line without an echo. Only now does the child wake, and it finds its own modes.
	_, err = k.master.Write([]byte{modes.Cc[unix.VEOF]})
	return err
}

// typeSilently puts Ctrl-V before each byte, so that not even a line feed ends the line.
func (k *keyboard) typeSilently(text []byte, modes unix.Termios) error {
	const literalNext = 0x16
	literal := bytes.Repeat([]byte{literalNext}, 2*len(text))
	defer clear(literal)
	for i, b := range text {
		literal[2*i+1] = b
	}
	silent := modes
	silent.Lflag = modes.Lflag&^(unix.ECHO|unix.ECHONL) | unix.IEXTEN
	silent.Cc[unix.VLNEXT] = literalNext

	k.mu.Lock() // these modes are not for the user's terminal to follow
	defer k.mu.Unlock()
	if err := setModes(k.master, silent); err != nil {
		return err
	}
	_, err := k.master.Write(literal)
	isReadable(k.slave) // returns when the kernel has dealt with what was written
	return errors.Join(err, setModes(k.master, modes))
}

// read returns what the user's terminal has ready, which is at most one line unless it is raw.
func (k *keyboard) read() (keys []byte, ok bool) {
	n, err := syscall.Read(k.keys, k.buffer)
	return k.buffer[:max(n, 0)], err == nil
}

// wait returns an error once the keyboard has been stopped.
func (k *keyboard) wait(timeout time.Duration, orForKeys bool) error {
	woken := int(k.woken.Fd())
	watched := []int{woken}
	if orForKeys {
		watched = append(watched, k.keys)
	}
	ready := awaitInput(timeout, watched...)
	if ready.IsSet(woken) {
		return os.ErrClosed
	}
	return nil
}

func isReadable(fd int) bool { return awaitInput(0, fd).IsSet(fd) }

// awaitInput returns the descriptors that can be read. It uses select, since macOS cannot poll a terminal.
func awaitInput(timeout time.Duration, descriptors ...int) *unix.FdSet {
	for {
		ready := new(unix.FdSet)
		for _, fd := range descriptors {
			ready.Set(fd)
		}
		limit := unix.NsecToTimeval(timeout.Nanoseconds())
		_, err := unix.Select(slices.Max(descriptors)+1, ready, nil, nil, &limit)
		if !errors.Is(err, syscall.EINTR) {
			return ready
		}
	}
}

// unreadKeys takes from a pseudo-terminal what was typed and never read.
func unreadKeys(slave *os.File) []byte {
	modes, err := modesOf(slave)
	if err != nil {
		return nil
	}
	defer func(modes unix.Termios) { _ = setModes(slave, modes) }(modes)
	modes.Lflag &^= unix.ICANON
	modes.Cc[unix.VMIN], modes.Cc[unix.VTIME] = 0, 0
	if setModes(slave, modes) != nil {
		return nil
	}
	keys := make([]byte, queueSize)
	n, _ := readWaiting(slave, keys)
	return keys[:n]
}

// giveBack queues keys that were typed ahead for the user's shell. Where the kernel refuses that, what was typed
// after them is dropped too: the shell must not run `rm *` without the `cd` before it.
func giveBack(tty int, keys []byte) {
	for _, key := range bytes.Trim(keys, "\x00") { // an unread end-of-file key has become a NUL
		if unix.IoctlSetPointerInt(tty, unix.TIOCSTI, int(key)) == nil {
			continue
		}
		if len(bytes.Trim(keys, "\x00\r\n")) > 0 {
			discardInput(tty)
		}
		return
	}
}
