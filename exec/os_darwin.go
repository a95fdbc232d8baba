package exec

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	getTermios = unix.TIOCGETA
	setTermios = unix.TIOCSETA
)

// endWithParent can ask nothing of macOS. A child that outlives a killed wrapper gets SIGPIPE when it next prints.
func endWithParent(*syscall.SysProcAttr) {}
