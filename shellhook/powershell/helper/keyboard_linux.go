package helper

import (
	"encoding/binary"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

// keyboardInterval is how often the relay's modes are read. A terminal does not report a change.
const keyboardInterval = 25 * time.Millisecond

// keyboard serves the programs that take their output's terminal for the keyboard too. A curses
// program sets its modes there and reads stdin, so the real terminal has to follow those modes.
// less opens it by name and reads from it, so the keys have to follow as well.
type keyboard struct {
	real, relay int
	// opens reports when the relay is opened or closed by name, from after the shell's own open.
	opens  int
	byName int
	// saved has the real terminal's modes while it follows the relay's.
	saved *unix.Termios
}

// followKeyboard returns the function that stops it, and leaves the real terminal as it was.
func followKeyboard(real, relay *os.File, name string) (stop func()) {
	k := keyboard{real: int(real.Fd()), relay: int(relay.Fd())}
	// Past the user's limit on watches, only the modes follow.
	k.opens, _ = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	_, _ = unix.InotifyAddWatch(k.opens, name, unix.IN_OPEN|unix.IN_CLOSE)
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() { k.follow(done) })
	return func() {
		close(done)
		running.Wait()
	}
}

func (k *keyboard) follow(done <-chan struct{}) {
	defer k.restore()
	for {
		k.followModes()
		k.countOpens()
		wait := keyboardInterval
		if k.saved != nil && k.byName > 0 && k.forwardKeys() {
			wait = 0
		}
		select {
		case <-done:
			return
		case <-time.After(wait):
		}
	}
}

func (k *keyboard) followModes() {
	wanted, err := unix.IoctlGetTermios(k.relay, unix.TCGETS)
	if err != nil || wanted.Lflag&unix.ICANON != 0 {
		k.restore()
		return
	}
	if k.saved == nil {
		if k.saved, err = unix.IoctlGetTermios(k.real, unix.TCGETS); err != nil {
			k.saved = nil
			return
		}
	}
	modes := *k.saved
	modes.Iflag, modes.Lflag, modes.Cc = wanted.Iflag, wanted.Lflag, wanted.Cc
	_ = unix.IoctlSetTermios(k.real, unix.TCSETS, &modes) // the terminal has hung up
}

func (k *keyboard) restore() {
	if k.saved != nil {
		_ = unix.IoctlSetTermios(k.real, unix.TCSETS, k.saved) // the terminal has hung up
		k.saved = nil
	}
}

func (k *keyboard) countOpens() {
	var events [16 * unix.SizeofInotifyEvent]byte
	n, _ := unix.Read(k.opens, events[:])
	for at := 0; at < n; at += unix.SizeofInotifyEvent {
		if binary.NativeEndian.Uint32(events[at+4:])&unix.IN_OPEN == 0 {
			k.byName = max(k.byName-1, 0)
		} else {
			k.byName++
		}
	}
}

// forwardKeys reports whether there were any.
func (k *keyboard) forwardKeys() bool {
	if waiting, err := unix.IoctlGetInt(k.real, unix.TIOCINQ); err != nil || waiting == 0 {
		return false
	}
	var keys [256]byte
	n, err := unix.Read(k.real, keys[:])
	if err == nil {
		_, err = unix.Write(k.relay, keys[:n])
	}
	return err == nil
}
