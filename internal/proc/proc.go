// Package proc starts Pentect's own helper processes and hardens the ones that hold values.
package proc

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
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

// DrainCommand is the hidden command that runs Drain.
const DrainCommand = "__drain"

// Drain reads and drops stdin, and so lives for as long as anyone holds its other end.
func Drain() error {
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}

// ReportAndDetach writes a helper's one message to its starter and lets go of stdout. The helper
// lives on even if the starter has died.
func ReportAndDetach(report []byte) {
	signal.Ignore(syscall.SIGPIPE)
	_, _ = os.Stdout.Write(report)
	os.Stdout.Close()
	os.Stdout, _ = os.OpenFile(os.DevNull, os.O_WRONLY, 0) // only so that nothing else gets descriptor 1
}
