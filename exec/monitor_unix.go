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
	reader := json.NewDecoder(reports)
	var started news
	err = json.NewEncoder(orders).Encode(order{[]byte(spec.Path), convert[string, []byte](spec.Args), convert[string, []byte](spec.Env), t.saved})
	if err != nil || reader.Decode(&started) != nil {
		return nil, errors.New("the terminal's monitor ended as it started")
	}
	if started.Errno != 0 {
		return nil, startError(spec.Args[0], started.Errno)
	}
	changes := make(chan syscall.WaitStatus)
	go func() {
		defer reports.Close()
		defer orders.Close()
		for {
			var latest news
			if reader.Decode(&latest) != nil {
				latest.Status = lostChild
			}
			if !latest.Status.Stopped() {
				wait(pid, 0)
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
	catch(make(chan os.Signal, 1), forwarded...)
	pid, err := spawn(string(o.Path), convert[[]byte, string](o.Args), convert[[]byte, string](o.Env),
		descriptors([3]*os.File{os.Stdin, os.Stdout, os.Stderr}, nil), &syscall.SysProcAttr{Foreground: true, Ctty: syscall.Stdout})
	if errno, failed := errors.AsType[syscall.Errno](err); failed {
		return reports.Encode(news{Errno: errno})
	}
	signal.Ignore(syscall.SIGTTOU)
	go func() {
		_, _ = io.Copy(io.Discard, orders) // until the wrapper is gone
		restoreIfRaw(first+2, o.Saved)
		_ = syscall.Kill(-pid, syscall.SIGKILL)
	}()
	_ = reports.Encode(news{PID: pid})
	for {
		status := wait(pid, syscall.WUNTRACED)
		if !status.Stopped() {
			// The foreground group is hung up on when the monitor exits, so that must not be the daemons'.
			_ = unix.IoctlSetPointerInt(syscall.Stdout, unix.TIOCSPGRP, syscall.Getpgrp())
			_ = reports.Encode(news{Status: status, Unread: unreadKeys(syscall.Stdout)})
			return nil
		}
		_ = reports.Encode(news{Status: status})
	}
}

// restoreIfRaw leaves the terminal alone if the user's shell has already set its own modes.
func restoreIfRaw(tty int, saved unix.Termios) {
	if now, err := unix.IoctlGetTermios(tty, getTermios); err == nil && *now == rawMode(saved) {
		_ = unix.IoctlSetTermios(tty, setTermios, &saved)
	}
}
