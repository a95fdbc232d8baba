//go:build unix

package exec

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"pentect/internal/proc"
	"pentect/internal/startup"
)

const closedDescriptor = ^uintptr(0)

// child is a running program.
type child struct {
	pid int
	// ownGroup is set when the child leads a process group, and does not share the wrapper's.
	ownGroup bool
	// changes delivers each stop, if ownGroup, and then the exit.
	changes <-chan syscall.WaitStatus
}

// descriptors lays out a child's descriptor table.
func (w *wiring) descriptors(files []*os.File) []uintptr {
	stdio := w.stdio
	table := []uintptr{stdio[0].Fd(), stdio[1].Fd(), stdio[2].Fd()}
	for i, fd := range table {
		if startup.WasClosed(fd) {
			table[i] = closedDescriptor
		}
	}
	keep := func(fd uintptr) {
		for uintptr(len(table)) <= fd {
			table = append(table, closedDescriptor)
		}
		table[fd] = fd
	}
	for _, fd := range proc.Inherited() {
		keep(uintptr(fd))
		if masked := w.inPlaceOf(fd); masked != nil {
			table[fd] = masked.Fd()
		}
	}
	for _, file := range files {
		keep(file.Fd())
	}
	return table
}

// inPlaceOf returns what the child gets for an inherited copy of a log's descriptor, as after `exec 3>&2`, so that
// what it writes there is masked too. It returns nil for any other, which may be meant for data.
func (w *wiring) inPlaceOf(fd int) *os.File {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil || flags&unix.O_ACCMODE == unix.O_RDONLY {
		return nil
	}
	mayBeRead := flags&unix.O_ACCMODE == unix.O_RDWR
	for _, o := range w.outputs {
		isLog := o.isTerminal || o.childEnd == w.stdio[2]
		hasInput := o.isTerminal && w.terminal != nil
		if isLog && (hasInput || !mayBeRead) && descriptorID(fd) == fileID(o.dst) {
			return o.childEnd
		}
	}
	return nil
}

// letGo gives up this process's copy of a pipe or socket, so that the other end sees it close when the child
// closes it. /dev/null takes the number, which nothing else may get.
func letGo(fd int) {
	if !isPipe(fd) {
		return
	}
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return // the pipe closes with this process
	}
	defer unix.Close(null)
	_ = unix.Dup2(null, fd)
	if fd > syscall.Stderr {
		unix.CloseOnExec(fd)
	}
}

// isPipe counts sockets too, which Node and ksh use as pipes.
func isPipe(fd int) bool {
	var stat unix.Stat_t
	err := unix.Fstat(fd, &stat)
	kind := stat.Mode & unix.S_IFMT
	return err == nil && (kind == unix.S_IFIFO || kind == unix.S_IFSOCK)
}

// spawn starts a program as execvp does: a text file without a shebang goes to sh.
func spawn(path string, args, env []string, table []uintptr, attributes *syscall.SysProcAttr) (pid int, err error) {
	endWithParent(attributes)
	attr := &syscall.ProcAttr{Env: env, Files: table, Sys: attributes}
	pid, err = syscall.ForkExec(path, args, attr)
	if errors.Is(err, syscall.ENOEXEC) && NeedsShell(path) {
		return syscall.ForkExec("/bin/sh", append([]string{"sh", path}, args[1:]...), attr)
	}
	return pid, err
}

// startSharingGroup starts the child in the wrapper's process group, where job control reaches both alike.
func startSharingGroup(spec Spec, table []uintptr) (*child, error) {
	pid, err := spawn(spec.Path, spec.Args, spec.Env, table, new(syscall.SysProcAttr))
	if err != nil {
		return nil, startError(spec.Args[0], err)
	}
	changes := make(chan syscall.WaitStatus, 1)
	go func() { changes <- wait(pid, 0) }()
	return &child{pid: pid, changes: changes}, nil
}

func wait(pid, options int) (status syscall.WaitStatus) {
	for {
		_, err := syscall.Wait4(pid, &status, options, nil)
		if err == nil {
			return status
		}
		if !errors.Is(err, syscall.EINTR) {
			return lostChild
		}
	}
}

// lostChild stands for an end that nobody saw. It reads as death by SIGKILL.
const lostChild = syscall.WaitStatus(syscall.SIGKILL)

func (c *child) signal(sig syscall.Signal) { _ = syscall.Kill(c.pid, sig) }

// signalGroup reaches the child's descendants too, if they have a group apart from the wrapper's.
func (c *child) signalGroup(sig syscall.Signal) {
	if c.ownGroup {
		_ = syscall.Kill(-c.pid, sig)
	} else {
		c.signal(sig)
	}
}

// end signals the child and its descendants. A parent such as npm would leave a server running, with its secrets and its port.
func (c *child) end(sig syscall.Signal) {
	if !c.ownGroup {
		for _, pid := range proc.Descendants(c.pid) {
			_ = syscall.Kill(pid, sig)
		}
	}
	c.signalGroup(sig)
}

func exitStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return signalStatus(status.Signal())
	}
	return status.ExitStatus()
}

func signalStatus(sig syscall.Signal) int { return 128 + int(sig) }
