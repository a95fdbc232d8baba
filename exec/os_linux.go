package exec

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	getTermios = unix.TCGETS
	setTermios = unix.TCSETS
)

// endWithParent passes on the one signal that cannot be forwarded. It goes by the
// parent's thread, which Go ends only when a goroutine exits while locked to it. None here does.
func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
