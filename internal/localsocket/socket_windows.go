package localsocket

import (
	"crypto/rand"
	"net"
	"os"
	"time"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"

	"pentect/internal/safefile"
	"pentect/internal/winacl"
)

// Pipes share one namespace, in which another user could take a name first. So the pipe's
// name is random, and the "socket" is a file in the private folder that holds it.
const (
	pipePrefix = `\\.\pipe\pentect-`
	bufferSize = 256 << 10
)

func (a Address) dial() (net.Conn, error) {
	name, err := os.ReadFile(a.path())
	if err != nil {
		return nil, err
	}
	timeout := 30 * time.Second
	return winio.DialPipe(pipePrefix+string(name), &timeout)
}

func (a Address) listen() (net.Listener, error) {
	sddl, err := winacl.SDDL("", "GA")
	if err != nil {
		return nil, err
	}
	name := rand.Text()
	listener, err := winio.ListenPipe(pipePrefix+name, &winio.PipeConfig{SecurityDescriptor: sddl, InputBufferSize: bufferSize, OutputBufferSize: bufferSize})
	if err != nil {
		return nil, err
	}
	return listener, safefile.Replace(a.path(), []byte(name))
}

// peerIsUser checks both ends, one of which is this process.
func peerIsUser(conn net.Conn) bool {
	pipe := windows.Handle(conn.(interface{ Fd() uintptr }).Fd())
	for _, lookUp := range []func(windows.Handle, *uint32) error{windows.GetNamedPipeClientProcessId, windows.GetNamedPipeServerProcessId} {
		var pid uint32
		if lookUp(pipe, &pid) != nil || (pid != windows.GetCurrentProcessId() && !winacl.IsUsers(pid)) {
			return false
		}
	}
	return true
}
