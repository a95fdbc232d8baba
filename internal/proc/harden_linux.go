package proc

import "golang.org/x/sys/unix"

// Harden keeps debuggers, core dumps and the user's other processes out of this process's memory.
func Harden() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
