//go:build unix

package broker

import (
	"net"
	"os"
)

// File returns a copy of the stream's connection, for another process to inherit.
func (s *Stream) File() (*os.File, error) { return s.conn.(*net.UnixConn).File() }

// InheritStream takes up a stream from the File of another process, and closes file.
func InheritStream(file *os.File) (*Stream, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	return &Stream{conn: conn}, err
}
