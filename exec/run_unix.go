//go:build unix

package exec

import (
	"cmp"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"pentect/broker"
	"pentect/internal/fault"
)

const (
	// killAfter is how long a child has to clean up once its output can no longer be masked.
	killAfter = 3 * time.Second
	// witnessAfter spares brief and silent commands the cost of a witness.
	witnessAfter = 10 * time.Millisecond
)

// Run runs the child to its end and returns its exit status. It is the last thing that a process
// does: the signals that it forwards stay caught. With an error the status is
// its StatusOf. If Ctrl-C killed the child, Run does not return:
// this process dies of SIGINT too, since only that makes the calling shell stop its loop or script.
func Run(spec Spec, client *broker.Client) (status int, err error) {
	r := &run{signals: caughtSignals()}
	status, err = r.execute(spec, client)
	r.close()
	if err != nil {
		return StatusOf(err), err
	}
	r.writeNotes(spec, client)
	if r.interrupted {
		interruptCaller(r.terminal != nil && r.terminal.takenOver)
	}
	return status, nil
}

type run struct {
	wiring
	child   *child
	signals chan os.Signal
	witness witness
	// groupInterrupt is set once the wrapper's whole group has had a SIGINT, and interrupted if the child died of Ctrl-C.
	groupInterrupt, interrupted bool
}

func (r *run) execute(spec Spec, client *broker.Client) (status int, err error) {
	if err := r.connect(spec, client); err != nil {
		return 0, err
	}
	if r.terminal != nil {
		signal.Notify(r.signals, syscall.SIGWINCH, syscall.SIGCONT)
	}
	if r.terminal != nil && r.terminal.takenOver {
		r.child, err = startUnderMonitor(spec, r.stdio, r.terminal)
	} else {
		r.child, err = startSharingGroup(spec, r.stdio)
	}
	if errors.Is(err, syscall.E2BIG) {
		return 0, fault.New("the arguments and environment together are past the system's limit", "give large values with --secret-file or --secret-stdin")
	}
	if err != nil {
		return 0, err
	}
	return r.supervise()
}

// supervise returns when the child has exited and its output has been delivered.
func (r *run) supervise() (status int, failure error) {
	for _, o := range r.outputs {
		o.beforeFirst = r.witness.start // whoever waits for the child to say that it is ready may signal it next
	}
	pumped := r.startPumps()
	startWitness := time.After(witnessAfter)
	var kill, abandon <-chan time.Time
	for running, pumping := true, len(r.outputs); running || pumping > 0; {
		select {
		case <-startWitness:
			r.witness.start()
		case change := <-r.child.changes:
			if running = change.Stopped(); running {
				r.suspend(change.StopSignal())
			} else {
				status, startWitness, kill = r.exited(change), nil, nil
			}
		case err := <-pumped:
			pumping--
			if failure = cmp.Or(failure, err); running && kill == nil && err != nil && !errors.Is(err, errCannotWrite) {
				r.child.signalGroup(syscall.SIGTERM)
				kill = time.After(killAfter)
			}
		case <-kill:
			r.child.signalGroup(syscall.SIGKILL)
		case <-r.terminal.foregroundCheck():
			r.terminal.resume()
		case sig := <-r.signals:
			if running {
				r.handle(sig.(syscall.Signal))
			} else if abandon == nil && slices.Contains(forwarded, sig) {
				// It may be the very signal that the child died of, so its last output gets a moment.
				abandon = time.After(killAfter)
			}
		case <-abandon:
			return 0, errors.New("stopped by a signal before the command's last output could be delivered")
		}
	}
	return status, failure
}

func (r *run) exited(change syscall.WaitStatus) int {
	for _, o := range r.outputs {
		o.childExited()
	}
	typed := r.terminal.stopInput()
	if r.child.ownGroup && r.terminal.raw {
		giveBack(r.terminal.unread)
	}
	if change.Signaled() && change.Signal() == syscall.SIGINT {
		r.interrupted = typed || r.groupInterrupt || r.witness.saw(syscall.SIGINT)
	}
	r.witness.dismiss()
	return exitStatus(change)
}

func (r *run) handle(sig syscall.Signal) {
	switch {
	case sig == syscall.SIGPIPE: // the write that caused it fails too
	case sig == syscall.SIGCONT:
		r.terminal.resume()
	case sig == syscall.SIGWINCH:
		if r.terminal.resize(); !r.child.ownGroup {
			r.child.signal(sig) // it may have asked for the size too early
		}
	case r.witness.saw(sig):
		if r.child.ownGroup {
			r.child.signalGroup(sig)
		}
		r.groupInterrupt = r.groupInterrupt || sig == syscall.SIGINT
	default:
		r.child.signal(sig)
	}
}

// suspend stops the wrapper's job as the child's has stopped, and continues the child along with it.
func (r *run) suspend(sig syscall.Signal) {
	time.Sleep(80 * time.Millisecond) // for the child's last words to reach the terminal
	r.terminal.release()
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if sig == syscall.SIGSTOP {
		_ = syscall.Kill(os.Getpid(), sig)
	} else {
		_ = syscall.Kill(0, sig)
	}
	select {
	case <-continued:
	case <-time.After(200 * time.Millisecond): // with no shell to continue it, a job is not stopped at all
	}
	r.terminal.resume()
	r.child.signalGroup(syscall.SIGCONT)
}

func (r *run) close() {
	r.witness.dismiss()
	r.terminal.close()
	r.closeOutputs()
}

// interruptCaller ends this process by SIGINT, and sends one to the rest of its job if the terminal has not.
func interruptCaller(wholeJob bool) {
	if session, err := unix.Getsid(0); err != nil || session == os.Getpid() || !inForeground() {
		return // no shell on this terminal is waiting
	}
	target := os.Getpid()
	if wholeJob {
		target = 0
	}
	dieOf(syscall.SIGINT, target)
}
