//go:build unix

package exec

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"pentect/internal/proc"
)

// MonitorCommand is the hidden command that runs Monitor. Its argument is the first of its three descriptors.
const MonitorCommand = "__monitor"

// The monitor leads the session of the child's pseudo-terminal, as a shell would. A child that
// led it could not be stopped by Ctrl-Z, and its exit would hang up on its daemons.

// order tells the monitor what to start. It travels through a pipe, since Env holds values.
// Bytes, not strings, so that JSON leaves them as they are.
type order struct {
	Path      []byte
	Args, Env [][]byte
	// Saved are the modes of the user's terminal, to restore if the wrapper is killed.
	Saved unix.Termios
}

// news is first the child's start, then each stop, then its exit.
type news struct {
	PID    int
	Errno  syscall.Errno
	Status syscall.WaitStatus
	Unread []byte
}

func convert[From, To string | []byte](from []From) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = To(from[i])
	}
	return to
}

func startUnderMonitor(spec Spec, stdio [3]*os.File, t *terminal) (*child, error) {
	orders, reports, pid, err := startMonitor(descriptors(stdio, spec.Files))
	if err != nil {
		return nil, fmt.Errorf("cannot start the terminal's monitor: %w", err)
	}
	t.dismissMonitor = func() {
		orders.Close()
		wait(pid, 0)
		reports.Close()
	}
	reader := json.NewDecoder(reports)
	var started news
	err = json.NewEncoder(orders).Encode(order{[]byte(spec.Path), convert[string, []byte](spec.Args), convert[string, []byte](spec.Env), t.saved})
	if err != nil || reader.Decode(&started) != nil {
		return nil, errors.New("the terminal's monitor ended as it started")
	}
	if started.Errno != 0 {
		return nil, startError(spec.Args[0], started.Errno)
	}
	t.resume() // only now is there someone to undo it if this process is killed
	changes := make(chan syscall.WaitStatus)
	go func() {
		for {
			var latest news
			if reader.Decode(&latest) != nil {
				latest.Status = lostChild
			}
			if !latest.Status.Stopped() {
				t.unread = latest.Unread
				changes <- latest.Status
				return
			}
			changes <- latest.Status
		}
	}()
	return &child{pid: started.PID, ownGroup: true, changes: changes}, nil
}

func startMonitor(table []uintptr) (orders, reports *os.File, pid int, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, 0, err
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return nil, nil, 0, err
	}
	defer theirOrders.Close()
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return nil, nil, 0, err
	}
	defer theirReports.Close()
	pid, err = syscall.ForkExec(self, []string{self, MonitorCommand, strconv.Itoa(len(table))}, &syscall.ProcAttr{
		Files: append(table, theirOrders.Fd(), theirReports.Fd(), os.Stdin.Fd()),
		Sys:   &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: syscall.Stdout},
	})
	return orders, reports, pid, err
}

// Monitor starts the child in the foreground of the terminal on stdout, and reports on it.
// From first on, its descriptors are its orders, its reports and the user's terminal.
func Monitor(first int) error {
	for fd := first; fd < first+3; fd++ {
		syscall.CloseOnExec(fd)
	}
	orders, reports := os.NewFile(uintptr(first), "orders"), json.NewEncoder(os.NewFile(uintptr(first+1), "reports"))
	var o order
	if err := json.NewDecoder(orders).Decode(&o); err != nil {
		return err
	}
	catchSignals()
	pid, err := spawn(string(o.Path), convert[[]byte, string](o.Args), convert[[]byte, string](o.Env),
		descriptors([3]*os.File{os.Stdin, os.Stdout, os.Stderr}, nil), &syscall.SysProcAttr{Foreground: true, Ctty: syscall.Stdout})
	if errno, failed := errors.AsType[syscall.Errno](err); failed {
		return reports.Encode(news{Errno: errno})
	}
	signal.Ignore(syscall.SIGTTOU)
	exited := make(chan struct{})
	go func() {
		_ = reports.Encode(news{PID: pid})
		last := reportStops(pid, reports)
		close(exited)
		_ = reports.Encode(last)
	}()
	_, _ = io.Copy(io.Discard, orders) // until the wrapper is done, or dead
	restoreIfRaw(first+2, o.Saved)
	select {
	case <-exited:
	default:
		_ = syscall.Kill(-pid, syscall.SIGKILL)
	}
	return nil
}

// reportStops returns the child's exit, having let go of the child's descriptors so that its output can end.
func reportStops(pid int, reports *json.Encoder) news {
	status := wait(pid, syscall.WUNTRACED)
	for ; status.Stopped(); status = wait(pid, syscall.WUNTRACED) {
		_ = reports.Encode(news{Status: status})
	}
	// The foreground group is hung up on when the monitor exits, so that must not be the daemons'.
	_ = unix.IoctlSetPointerInt(syscall.Stdout, unix.TIOCSPGRP, syscall.Getpgrp())
	last := news{Status: status, Unread: unreadKeys(syscall.Stdout)}
	for _, fd := range append(proc.Inherited(), syscall.Stdin, syscall.Stdout, syscall.Stderr) {
		_ = syscall.Close(fd)
	}
	return last
}

// restoreIfRaw leaves the terminal alone if the user's shell has already set its own modes.
func restoreIfRaw(tty int, saved unix.Termios) {
	if now, err := unix.IoctlGetTermios(tty, getTermios); err == nil && *now == rawMode(saved) {
		_ = unix.IoctlSetTermios(tty, setTermios, &saved)
	}
}
