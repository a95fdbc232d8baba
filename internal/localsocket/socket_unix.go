//go:build unix

package localsocket

import (
	"net"
	"os"
)

// maxPath is the shortest limit on a socket's path among the platforms.
const maxPath = 103

// shortPath returns a path to the socket that is short enough for the kernel, until release.
func (a Address) shortPath() (path string, release func(), err error) {
	if len(a.path()) <= maxPath {
		return a.path(), func() {}, nil
	}
	alias, release, err := shortAlias(a.Dir)
	return Address{alias, a.Name}.path(), release, err
}

func (a Address) dial() (net.Conn, error) {
	path, release, err := a.shortPath()
	if err != nil {
		return nil, err
	}
	defer release()
	return net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
}

func (a Address) listen() (net.Listener, error) {
	path, release, err := a.shortPath()
	if err != nil {
		return nil, err
	}
	defer release()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, os.Chmod(a.path(), 0o600)
}

func peerIsUser(conn net.Conn) bool {
	uid, lookupErr := -1, error(nil)
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { uid, lookupErr = peerUID(int(fd)) })
	}
	return err == nil && lookupErr == nil && uid == os.Geteuid()
}
