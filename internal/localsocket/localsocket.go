// Package localsocket connects two processes of the same user, and no others:
// through a Unix socket, or on Windows a named pipe.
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

// Address is a socket's name in a private folder, which may be of any depth.
type Address struct{ Dir, Name string }

func (a Address) path() string { return filepath.Join(a.Dir, a.Name+".sock") }

// Dial connects, and checks that the folder and the listener are the user's own.
func (a Address) Dial() (conn net.Conn, err error) {
	if err = safefile.CheckDir(a.Dir); err == nil {
		conn, err = a.dial()
	}
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOTSOCK) {
		return nil, ErrNoListener
	}
	if err != nil {
		return nil, err
	}
	if !peerIsUser(conn) {
		conn.Close()
		return nil, errStranger
	}
	return widened(conn), nil
}

// widened lets a writer leave a whole chunk of a stream and go back to work, as far as the system allows.
func widened(conn net.Conn) net.Conn {
	if socket, ok := conn.(*net.UnixConn); ok {
		_ = socket.SetWriteBuffer(1 << 20) // the default is only slower
	}
	return conn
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
	listener net.Listener
	socket   os.FileInfo
}

// Listen takes the place of any socket at the address.
func (a Address) Listen() (l *Listener, err error) {
	l = &Listener{address: a}
	if err := a.Evict(); err != nil {
		return nil, err
	}
	if l.listener, err = a.listen(); err != nil {
		return nil, err
	}
	if l.socket, err = os.Lstat(a.path()); err == nil {
		l.Reachable() // Windows reads a file's identity when it is first compared
	}
	return l, err
}

// Accept waits for a connection, and hangs up on other users.
func (l *Listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.listener.Accept()
		if err != nil || peerIsUser(conn) {
			return widened(conn), err
		}
		conn.Close()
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
