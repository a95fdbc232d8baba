package driver

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	envStage = "TEST_OFFLINE_STAGE"
	self     = "/proc/self/exe"
)

// Offline runs this program again in a network namespace that has only loopback, and returns there.
// In the first process it calls cleanup and exits, unless the namespace cannot be made.
func Offline(cleanup func()) error {
	switch os.Getenv(envStage) {
	case "":
		return enterNamespace(cleanup)
	case "entered":
		return raiseLoopback()
	}
	interfaces, err := net.Interfaces()
	for _, found := range interfaces {
		if found.Flags&net.FlagUp != 0 && found.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the interface %s is up", found.Name)
		}
	}
	return err
}

func enterNamespace(cleanup func()) error {
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Env = append(os.Environ(), envStage+"=entered")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	}
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return fmt.Errorf("making a network namespace: %w", err)
	}
	cleanup()
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}

// raiseLoopback then starts over without the capability, which the clients' sandboxes would refuse.
func raiseLoopback() error {
	runtime.LockOSThread()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	err = errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request),
		unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0), os.Setenv(envStage, "ready"))
	if err != nil {
		return fmt.Errorf("setting up loopback: %w", err)
	}
	return syscall.Exec(self, os.Args, os.Environ())
}
