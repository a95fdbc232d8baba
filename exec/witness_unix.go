//go:build unix

package exec

import (
	osexec "os/exec"
	"syscall"
	"time"

	"pentect/internal/proc"
)

const (
	// witnessDelay covers senders that signal the wrapper and then its group, as timeout(1) does.
	witnessDelay = 10 * time.Millisecond
	// dismissal ends a witness. Of several pending signals the lowest is delivered first, and this is above all that are forwarded.
	dismissal = syscall.SIGPROF
)

// witness tells a signal sent to the wrapper's whole process group, which a child in that group
// already has, from one sent to the wrapper alone. Go does not say who sent a signal, so the
// witness is an idle cat in the same group: a signal to the group kills it.
type witness struct {
	started bool
	cmd     *osexec.Cmd
}

func (w *witness) start() {
	if w.started {
		return
	}
	proc.Inherited()
	w.started, w.cmd = true, nil
	cmd := osexec.Command("/bin/cat")
	cmd.Env = []string{}
	// cat ends with the wrapper, when this pipe closes.
	if _, err := cmd.StdinPipe(); err != nil || cmd.Start() != nil {
		return
	}
	w.cmd = cmd
}

// saw reports whether sig went to the whole group. Without a witness, it takes that
// to be so for the keyboard's signals to a foreground job.
func (w *witness) saw(sig syscall.Signal) bool {
	if w.cmd == nil {
		return (sig == syscall.SIGINT || sig == syscall.SIGQUIT) && inForeground()
	}
	// Asking what the witness dies of needs no time-out, so a busy machine gives the same answer.
	time.Sleep(witnessDelay)
	w.stop()
	seen := w.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != dismissal
	w.started = false
	w.start()
	return seen
}

func (w *witness) stop() {
	if w.cmd != nil {
		_ = w.cmd.Process.Signal(dismissal)
		_ = w.cmd.Process.Signal(syscall.SIGCONT)
		_ = w.cmd.Wait()
	}
}
