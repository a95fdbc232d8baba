// Package proc starts Pentect's own helper processes and hardens the ones that hold values.
package proc

import (
	"os"
	"os/exec"
)

// Helper prepares this binary to run a hidden command in a session of its own, with an
// empty environment and none of this process's descriptors.
func Helper(args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, args...)
	cmd.Env, cmd.SysProcAttr = []string{}, detached()
	return cmd, nil
}
