//go:build unix

package broker

import (
	"errors"
	"net"
	"os"
)

// File returns a copy of the stream's connection, for another process to inherit.
func (s *Stream) File() (*os.File, error) {
	conn, err := s.conn.get()
	if err != nil {
		return nil, err
	}
	if socket, ok := conn.(*net.UnixConn); ok {
		return socket.File()
	}
	return nil, errors.ErrUnsupported
}

// InheritStream takes up a stream from the File of another process, and closes file.
func InheritStream(file *os.File) (*Stream, error) {
	defer file.Close()
	s := &Stream{conn: newLazyConn(func() (transport, error) { return net.FileConn(file) })}
	_, err := s.conn.get()
	return s, err
}
