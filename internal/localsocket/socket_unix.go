//go:build unix

// Package localsocket connects two processes of the same user, and no others.
package localsocket

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"pentect/internal/safefile"
)

// ErrNoListener means that there is no socket, or only one that a dead process left.
var ErrNoListener = errors.New("nothing listens on the socket")

var errStranger = errors.New("the other end of the socket belongs to another user")

// maxPath is the shortest limit on a socket's path among the platforms.
const maxPath = 103

// Address is a socket's name in a private folder, which may be of any depth.
type Address struct{ Dir, Name string }

func (a Address) path() string { return filepath.Join(a.Dir, a.Name+".sock") }

// withPath calls use with a path to the socket that is short enough for the kernel.
func (a Address) withPath(use func(path string) error) error {
	if len(a.path()) <= maxPath {
		return use(a.path())
	}
	alias, release, err := shortAlias(a.Dir)
	if err != nil {
		return err
	}
	defer release()
	return use(Address{alias, a.Name}.path())
}

// Dial connects, and checks that the folder and the listener are the user's own.
func (a Address) Dial() (net.Conn, error) {
	var conn *net.UnixConn
	err := safefile.CheckDir(a.Dir)
	if err == nil {
		err = a.withPath(func(path string) (err error) {
			conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
			return err
		})
	}
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOTSOCK) {
		return nil, ErrNoListener
	}
	if err != nil {
		return nil, err
	}
	return checkPeer(conn)
}

// Evict removes the socket, at which its listener sees that it is no longer Reachable.
func (a Address) Evict() error {
	if err := os.Remove(a.path()); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// Listener accepts the user's own connections.
type Listener struct {
	address  Address
	listener *net.UnixListener
	socket   os.FileInfo
}

// Listen takes the place of any socket at the address.
func (a Address) Listen() (*Listener, error) {
	l := &Listener{address: a}
	if err := a.Evict(); err != nil {
		return nil, err
	}
	err := a.withPath(func(path string) (err error) {
		l.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path})
		return err
	})
	if err != nil {
		return nil, err
	}
	l.listener.SetUnlinkOnClose(false)
	if err := os.Chmod(a.path(), 0o600); err != nil {
		return nil, err
	}
	l.socket, err = os.Lstat(a.path())
	return l, err
}

// Accept waits for a connection, and hangs up on other users.
func (l *Listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.listener.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if conn, err := checkPeer(conn); err == nil {
			return conn, nil
		}
	}
}

// Reachable reports whether the address still leads to this listener.
func (l *Listener) Reachable() bool {
	socket, err := os.Lstat(l.address.path())
	if err != nil {
		// A passing error of the file system is no reason to give up the values.
		return !errors.Is(err, os.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
	}
	return os.SameFile(socket, l.socket)
}

// Close stops listening, and removes the socket unless a successor has replaced it.
func (l *Listener) Close() error {
	if l.Reachable() {
		_ = l.address.Evict() // a stale socket heals itself
	}
	return l.listener.Close()
}

// checkPeer closes conn unless the kernel says that its other end is this user.
func checkPeer(conn *net.UnixConn) (net.Conn, error) {
	uid, lookupErr := -1, error(nil)
	raw, err := conn.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { uid, lookupErr = peerUID(int(fd)) })
	}
	if err != nil || lookupErr != nil || uid != os.Geteuid() {
		conn.Close()
		return nil, errStranger
	}
	return conn, nil
}
