package broker

import (
	"errors"
	"io"
	"os"
	"time"

	"pentect/broker/wire"
	"pentect/internal/localsocket"
)

// Status describes a running broker.
type Status struct {
	PID     int
	Started time.Time
	// Live values can be injected. Held counts those too that are only masked.
	Names, Live, Held int
}

// Status describes the broker.
func (c *Client) Status() (Status, error) {
	status, _, err := opStatus.do(c, none{})
	return status, err
}

var opStatus = newOp("status", func(c *call, _ none) (Status, error) {
	status := Status{PID: os.Getpid(), Started: c.started, Held: c.store.Len()}
	status.Names, status.Live = c.store.CountLive()
	return status, nil
})

const (
	// kindStop needs no hello and gets no reply, so that it reads no file and waits for no other request.
	kindStop    = "stop"
	stopTimeout = 5 * time.Second
)

// Stop ends the session's broker, if there is one. A broker that hangs, or is of another
// version, loses its socket: the next command starts a new one, and it ends by itself.
func (s *Session) Stop() error {
	address := socketAddress(s.Dirs, s.Name)
	conn, err := address.Dial()
	if errors.Is(err, localsocket.ErrNoListener) {
		return nil
	}
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(stopTimeout)) // a connection that is closed fails below
	if wire.Write(conn, wire.Frame{Kind: kindStop}) == nil {
		if _, err := conn.Read(make([]byte, 1)); errors.Is(err, io.EOF) {
			return nil
		}
	}
	return address.Evict()
}
