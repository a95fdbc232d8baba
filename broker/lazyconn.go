package broker

import (
	"errors"
	"sync"
	"time"
)

var errForgone = errors.New("the connection was given up before it was needed")

// lazyConn is a connection that is made when it is first needed, or never.
type lazyConn struct {
	dial    func() (transport, error)
	once    sync.Once
	settled chan struct{} // closed once conn and err are set
	conn    transport
	err     error
}

func newLazyConn(dial func() (transport, error)) *lazyConn {
	return &lazyConn{dial: dial, settled: make(chan struct{})}
}

func (l *lazyConn) settle(dial func() (transport, error)) (transport, error) {
	l.once.Do(func() {
		l.conn, l.err = dial()
		close(l.settled)
	})
	return l.conn, l.err
}

func (l *lazyConn) get() (transport, error) { return l.settle(l.dial) }

// await is get, after leaving others some time to need the connection or forgo it.
func (l *lazyConn) await(patience time.Duration) (transport, error) {
	select {
	case <-l.settled:
	case <-time.After(patience):
	}
	return l.get()
}

// forgo reports whether the connection has not been needed. If so, get fails from now on.
func (l *lazyConn) forgo() bool {
	_, err := l.settle(func() (transport, error) { return nil, errForgone })
	return errors.Is(err, errForgone)
}

// close does not wait for a broker that is slow to answer.
func (l *lazyConn) close() {
	finish := func() {
		if l.forgo(); l.err == nil {
			l.conn.Close()
		}
	}
	select {
	case <-l.settled:
		finish()
	default:
		go finish()
	}
}
