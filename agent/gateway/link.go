package gateway

import (
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"pentect/broker"
)

// maxConnections is how many batches of a request are masked at once, and how many idle connections are kept.
const maxConnections = 4

// link is the store of a real session. If the broker is stopped it starts another, which gets the files' values
// back and hides the rest by their traces.
type link struct {
	session *broker.Session
	watch   string

	// unsaved says that the broker has traces to save. Whoever finds it false has waited for saving, so they are on disk.
	unsaved atomic.Bool
	saving  sync.Mutex

	mu sync.Mutex
	// anchor keeps the session from idling out, and leads new connections to the same broker.
	anchor  *broker.Client
	brokers int
	idle    []*connection
	closed  bool
}

// connection serves one request to the broker at a time.
type connection struct {
	*broker.Client
	broker int
}

// attach makes sure of a broker that is newer than the one numbered gone.
func (l *link) attach(gone int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || l.brokers > gone {
		return nil
	}
	client, err := l.session.Connect()
	if err != nil {
		return err
	}
	err = client.Unlock() // or a kept value could reach the provider
	if err == nil && l.watch != "" {
		err = client.Watch(l.watch)
	}
	if err == nil {
		client.FetchLocalSources()
		err = client.HideInherited()
	}
	if err == nil {
		err = client.SaveTraces()
	}
	if err != nil {
		return errors.Join(err, client.Close())
	}
	l.disconnect()
	l.anchor = client
	l.brokers++
	return nil
}

// do runs a request, and once more with a new broker if the old one has gone.
func (l *link) do(request func(*connection) error) error {
	tried, err := l.try(request)
	if errors.Is(err, broker.ErrBrokerGone) {
		if err = l.attach(tried); err != nil {
			return refusal{err, http.StatusServiceUnavailable}
		}
		_, err = l.try(request)
	}
	return err
}

func (l *link) try(request func(*connection) error) (tried int, err error) {
	c, err := l.take()
	if err != nil {
		return c.broker, err
	}
	err = request(c)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || c.broker != l.brokers || len(l.idle) == maxConnections || errors.Is(err, broker.ErrBrokerGone) {
		_ = c.Close() // nothing is in flight on it
	} else {
		l.idle = append(l.idle, c)
	}
	return c.broker, err
}

func (l *link) take() (c *connection, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c = &connection{broker: l.brokers}
	switch last := len(l.idle) - 1; {
	case l.closed:
		err = net.ErrClosed
	case last >= 0:
		c, l.idle = l.idle[last], l.idle[:last]
	default:
		c.Client, err = l.anchor.Clone()
	}
	return c, err
}

func (l *link) disconnect() {
	for _, c := range l.idle {
		_ = c.Close() // nothing is in flight on it
	}
	if l.idle = nil; l.anchor != nil {
		_ = l.anchor.Close()
	}
}

func (l *link) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.disconnect()
}
