// Package winacl is Windows' way to say "only this user".
package winacl

import (
	"crypto/rand"
	"net"
	"os"
	"sync"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"
)

// User returns the SID of the user who runs this process.
var User = sync.OnceValues(func() (*windows.SID, error) { return userOf(windows.GetCurrentProcessToken()) })

func userOf(token windows.Token) (*windows.SID, error) {
	user, err := token.GetTokenUser()
	if err != nil {
		return nil, err
	}
	return user.User.Sid.Copy()
}

// sddl describes an access list that gives the user these rights, with these inheritance flags, and nobody else any.
func sddl(inheritance, rights string) (string, error) {
	user, err := User()
	if err != nil {
		return "", err
	}
	return "D:P(A;" + inheritance + ";" + rights + ";;;" + user.String() + ")", nil
}

// Descriptor is an access list that gives the user these rights, and nobody else any.
func Descriptor(inheritance, rights string) (*windows.SECURITY_DESCRIPTOR, error) {
	text, err := sddl(inheritance, rights)
	if err != nil {
		return nil, err
	}
	return windows.SecurityDescriptorFromString(text)
}

// ListenPipe opens a named pipe with a random name, which only the user can open.
func ListenPipe() (net.Listener, error) {
	const bufferSize = 256 << 10
	access, err := sddl("", "GA")
	if err != nil {
		return nil, err
	}
	name := `\\.\pipe\pentect-` + rand.Text()
	listener, err := winio.ListenPipe(name, &winio.PipeConfig{SecurityDescriptor: access, InputBufferSize: bufferSize, OutputBufferSize: bufferSize})
	// winio keeps the name with an instance that never answers. Wine, unlike Windows, gives that to the first caller.
	if idle, err := os.OpenFile(name, os.O_RDWR, 0); err == nil {
		idle.Close()
	}
	return listener, err
}

// IsUsers reports whether a process is known to run as the user.
func IsUsers(pid uint32) bool {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var token windows.Token
	if windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token) != nil {
		return false
	}
	defer token.Close()
	theirs, err := userOf(token)
	ours, ourErr := User()
	return err == nil && ourErr == nil && theirs.Equals(ours)
}
