package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// AwaitExit returns when the process has ended. It need not be a child.
func AwaitExit(pid int) {
	if fd, err := unix.PidfdOpen(pid, 0); err == nil {
		defer unix.Close(fd)
		err = unix.EINTR
		for errors.Is(err, unix.EINTR) {
			_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1)
		}
		if err == nil {
			return
		}
	}
	// Old kernels and some containers have no pidfd.
	for !errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
		time.Sleep(50 * time.Millisecond)
	}
}

// Suspended reports whether a signal has stopped the process.
func Suspended(pid int) bool {
	fields := statFields(Folder(pid))
	return len(fields) > 0 && string(fields[0]) == "T"
}

// Parent returns the id of the process's parent, or 0 if that is out of sight.
func Parent(pid int) int {
	if !hasOwnProc() {
		return All()[pid].Parent
	}
	fields := statFields(Folder(pid))
	if len(fields) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(string(fields[1]))
	return parent
}

// statFields returns the fields of stat in a process's folder, from the state on. The name before it may hold anything.
func statFields(folder string) [][]byte {
	stat, _ := os.ReadFile(folder + "/stat") // a process that is gone has none
	return bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
}
