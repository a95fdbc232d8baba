//go:build unix

package clients

import (
	"fmt"
	"os"
	"syscall"

	"pentect/exec"
)

// CodexMCP becomes `pentect mcp`, in Codex's own process group. At exit Codex signals the group that it made for a
// server and, unless that is empty, always waits two seconds. This server ends by itself when its input closes.
func CodexMCP() (int, error) {
	self, err := os.Executable()
	if err != nil {
		return exec.StatusCannotRun, err
	}
	if group, err := syscall.Getpgid(os.Getppid()); err == nil {
		_ = syscall.Setpgid(0, group) // a failure costs only the wait
	}
	return replaceProcess(self, []string{"mcp"}, os.Environ())
}

// replaceProcess returns only if the program cannot be started.
func replaceProcess(program string, args, env []string) (int, error) {
	err := syscall.Exec(program, append([]string{program}, args...), env)
	return exec.StatusCannotRun, fmt.Errorf("cannot run %s: %w", program, err)
}
