//go:build unix

package exec

import (
	osexec "os/exec"
	"sync"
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
	mu sync.Mutex
	// cmd is nil until start, and if there is no cat.
	cmd  *osexec.Cmd
	done bool
}

// start does nothing if the witness has been started or dismissed.
func (w *witness) start() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.done {
		w.done, w.cmd = true, startCat()
	}
}

func startCat() *osexec.Cmd {
	proc.Inherited()
	cat := osexec.Command("/bin/cat")
	cat.Env = []string{}
	// cat ends with the wrapper, when this pipe closes.
	if _, err := cat.StdinPipe(); err != nil || cat.Start() != nil {
		return nil
	}
	return cat
}

// saw reports whether sig went to the whole group. Without a witness, it takes that
// to be so for the keyboard's signals to a foreground job.
func (w *witness) saw(sig syscall.Signal) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cmd == nil {
		return (sig == syscall.SIGINT || sig == syscall.SIGQUIT) && inForeground()
	}
	// Asking what the witness dies of needs no time-out, so a busy machine gives the same answer.
	time.Sleep(witnessDelay)
	seen := causeOfDeath(w.cmd) != dismissal
	w.cmd = startCat()
	return seen
}

func (w *witness) dismiss() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cmd != nil {
		causeOfDeath(w.cmd)
	}
	w.done, w.cmd = true, nil
}

// causeOfDeath kills cat unless it is dead already, and returns the signal that it died of.
func causeOfDeath(cat *osexec.Cmd) syscall.Signal {
	_ = cat.Process.Signal(dismissal)
	_ = cat.Process.Signal(syscall.SIGCONT)
	_ = cat.Wait()
	return cat.ProcessState.Sys().(syscall.WaitStatus).Signal()
}
