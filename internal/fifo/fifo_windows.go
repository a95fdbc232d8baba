package fifo

import "errors"

// Listener exists only on Unix: no launcher wraps a sandboxed shell on Windows.
type Listener struct{}

// Listen always fails.
func Listen(string, func(*Conn)) (*Listener, error) { return nil, errors.ErrUnsupported }

// Close does nothing.
func (*Listener) Close() {}

// Dial always fails.
func Dial(string) (*Conn, error) { return nil, errors.ErrUnsupported }
