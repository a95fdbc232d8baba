package cijob

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"pentect/internal/envvar"
	"pentect/internal/proc"
)

// openRunner opens a pipe that the runner reads. This process's own outputs will not do: after
// `2>&1 | tee build.log` or in `$(…)` they are pipes too, and a secret written there would leak.
func openRunner() (pipe *os.File, release func(), err error) {
	first := firstOfStep()
	runner := proc.Parent(first)
	if runner == 0 && os.Getenv(envvar.Launcher) != "" {
		return nil, nil, errNoRunner // the reader that is out of sight may be an agent, outside its sandbox
	}
	for _, fd := range []int{2, 1} {
		path := fmt.Sprintf("/proc/%d/fd/%d", first, fd)
		name, _ := os.Readlink(path) // a closed descriptor has no name
		if !strings.HasPrefix(name, "pipe:") || hasOtherReader(name, runner) {
			continue
		}
		// A container's pipes may belong to another user, and then serve only those who inherited them.
		for ownFD, own := range map[int]*os.File{1: os.Stdout, 2: os.Stderr} {
			if ownName, _ := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", ownFD)); ownName == name {
				return own, func() {}, nil
			}
		}
		if pipe, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			return pipe, func() { pipe.Close() }, nil
		}
	}
	return nil, nil, errNoRunner
}

// firstOfStep returns the process that the runner started: the farthest ancestor with this step's environment.
func firstOfStep() int {
	first := os.Getpid()
	for pid := os.Getppid(); pid > 0; pid = proc.Parent(pid) {
		environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // another user's process is not the step's
		if slices.Contains(strings.Split(string(environment), "\x00"), stepVariable+"="+Step()) {
			first = pid
		}
	}
	return first
}

func isReadByOthers(pipe *os.File) bool {
	name, _ := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", pipe.Fd()))
	return strings.HasPrefix(name, "pipe:") && hasOtherReader(name, proc.Parent(firstOfStep()))
}

// hasOtherReader reports whether a process other than runner reads a pipe. In a container the runner is out of sight.
func hasOtherReader(pipe string, runner int) bool {
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*") // the pattern is well-formed
	for _, path := range descriptors {
		if name, _ := os.Readlink(path); name != pipe || strings.HasPrefix(path, fmt.Sprintf("/proc/%d/", runner)) {
			continue
		}
		// The link's own mode says how the descriptor was opened.
		if info, err := os.Lstat(path); err == nil && info.Mode()&0o400 != 0 {
			return true
		}
	}
	return false
}
