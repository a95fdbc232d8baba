//go:build unix

package proc

import (
	"os"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Inherited returns the descriptors above 2 that this process was started with. From its
// first call on, no child gets one of them unless it is handed over explicitly.
var Inherited = sync.OnceValue(func() (descriptors []int) {
	// Where a new descriptor is marked close-on-exec in a second step, that is done under this lock.
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return nil
	}
	names, _ := dir.Readdirnames(-1) // whatever was listed is still worth closing
	dir.Close()
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		// Go opens everything close-on-exec, so any other descriptor came from the parent.
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
			syscall.CloseOnExec(fd)
			descriptors = append(descriptors, fd)
		}
	}
	return descriptors
})

func detached() *syscall.SysProcAttr {
	Inherited()
	return &syscall.SysProcAttr{Setsid: true}
}
