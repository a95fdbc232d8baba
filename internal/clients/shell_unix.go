//go:build unix

package clients

import (
	"fmt"
	"syscall"

	"pentect/exec"
)

// replaceProcess returns only if the program cannot be started.
func replaceProcess(program string, args, env []string) (int, error) {
	err := syscall.Exec(program, append([]string{program}, args...), env)
	return exec.StatusCannotRun, fmt.Errorf("cannot run %s: %w", program, err)
}
