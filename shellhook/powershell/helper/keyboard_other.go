//go:build unix && !linux

package helper

import (
	"os"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

// Without inotify there is no telling which terminal a program reads, so the keyboard is left alone.
func followKeyboard(_, _ *os.File, _ string) (stop func()) { return func() {} }
