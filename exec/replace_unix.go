//go:build unix

package exec

import (
	"errors"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"pentect/internal/memfile"
	"pentect/internal/proc"
	"pentect/internal/startup"
)

// Replace runs the program in this process's place, with nothing masked. It is for a process
// that a wrapper already surrounds, and returns only on failure.
func Replace(spec Spec) error {
	if !memfile.OutlivesMaker && (spec.Stdin != nil || len(spec.Files) > 0) {
		return runAndExit(spec)
	}
	defer runtime.KeepAlive(spec)
	descriptors := proc.Inherited()
	for _, file := range spec.Files {
		descriptors = append(descriptors, int(file.Fd()))
	}
	for _, fd := range descriptors {
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFD, 0) // the caller may have closed one
	}
	for fd := range 3 {
		if startup.WasClosed(uintptr(fd)) {
			unix.CloseOnExec(fd)
		}
	}
	ignoreAsCallerDid()
	if spec.Stdin != nil {
		if err := unix.Dup2(int(spec.Stdin.Fd()), syscall.Stdin); err != nil {
			return err
		}
	}
	err := syscall.Exec(spec.Path, spec.Args, spec.Env)
	if errors.Is(err, syscall.ENOEXEC) && NeedsShell(spec.Path) {
		err = syscall.Exec("/bin/sh", append([]string{"sh", spec.Path}, spec.Args[1:]...), spec.Env)
	}
	return startError(spec.Args[0], err)
}
