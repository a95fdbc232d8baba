package proc

import "golang.org/x/sys/unix"

// Harden keeps debuggers out of this process's memory.
func Harden() error { return unix.PtraceDenyAttach() }
