//go:build unix

package exec

import (
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// keyboard copies stdin to the pseudo-terminal, and can be stopped without swallowing another key.
type keyboard struct {
	master         *os.File
	wake           *os.File
	stopped        chan struct{}
	interruptTyped bool
}

func startKeyboard(master *os.File, interruptKey byte) *keyboard {
	woken, wake, err := os.Pipe()
	if err != nil {
		return nil // out of descriptors; the next SIGCONT tries again
	}
	k := &keyboard{master: master, wake: wake, stopped: make(chan struct{})}
	_ = master.SetWriteDeadline(time.Time{})
	go func() {
		defer close(k.stopped)
		defer woken.Close()
		k.copy(int(woken.Fd()), interruptKey)
	}()
	return k
}

func (k *keyboard) copy(woken int, interruptKey byte) {
	keys := make([]byte, 4096)
	defer clear(keys)
	for {
		// select, since macOS cannot poll a terminal, and stdin's blocking mode is shared with the shell.
		var ready unix.FdSet
		ready.Set(syscall.Stdin)
		ready.Set(woken)
		if _, err := unix.Select(woken+1, &ready, nil, nil, nil); errors.Is(err, syscall.EINTR) {
			continue
		} else if err != nil || ready.IsSet(woken) {
			return
		}
		n, err := syscall.Read(syscall.Stdin, keys)
		if errors.Is(err, syscall.EINTR) || errors.Is(err, syscall.EAGAIN) {
			continue
		}
		if n <= 0 {
			k.master.Close() // the user's terminal has hung up, and so does the child's
			return
		}
		k.interruptTyped = k.interruptTyped || slices.Contains(keys[:n], interruptKey)
		if _, err := k.master.Write(keys[:n]); err != nil {
			return
		}
	}
}

func (k *keyboard) stop() (interruptTyped bool) {
	k.wake.Close()
	_ = k.master.SetWriteDeadline(time.Now())
	<-k.stopped
	return k.interruptTyped
}

// unreadKeys takes from a pseudo-terminal what was typed and never read.
func unreadKeys(slave int) []byte {
	modes, err := unix.IoctlGetTermios(slave, getTermios)
	if err != nil {
		return nil
	}
	defer func(modes unix.Termios) { _ = unix.IoctlSetTermios(slave, setTermios, &modes) }(*modes)
	modes.Lflag &^= unix.ICANON
	modes.Cc[unix.VMIN], modes.Cc[unix.VTIME] = 0, 0
	if unix.IoctlSetTermios(slave, setTermios, modes) != nil {
		return nil
	}
	keys := make([]byte, 4096)
	n, _ := syscall.Read(slave, keys)
	return keys[:max(n, 0)]
}

// giveBack queues keys that were typed ahead for the user's shell, where the kernel allows it.
func giveBack(keys []byte) {
	for _, key := range keys {
		if unix.IoctlSetPointerInt(syscall.Stdin, unix.TIOCSTI, int(key)) != nil {
			return
		}
	}
}
