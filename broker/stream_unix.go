//go:build unix

package broker

import (
	"errors"
	"net"
	"os"
)

// File returns a copy of the stream's connection, for another process to inherit.
func (s *Stream) File() (*os.File, error) {
	if socket, ok := s.conn.(*net.UnixConn); ok {
		return socket.File()
	}
	return nil, errors.ErrUnsupported
}

// InheritStream takes up a stream from the File of another process, and closes file.
func InheritStream(file *os.File) (*Stream, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	return &Stream{conn: conn}, err
}
