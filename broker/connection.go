package broker

import (
	"errors"
	"net"
	"slices"

	"pentect/broker/identity"
	"pentect/broker/wire"
	"pentect/internal/activity"
	"pentect/internal/config"
)

// connection is the broker's side of a Client.
type connection struct {
	*server
	conn   net.Conn
	reader wire.Reader
	// The fields down to idKey are set by hello. root and shared are as in a store.View.
	folder string
	root   string
	shared bool
	config config.Config
	idKey  identity.Key
	// keptErr is why the session lacks the project's kept values, as of the last refresh.
	keptErr error
	// confinement is nil unless the connection comes from a sandbox.
	confinement *confinement
}

func (s *server) serve(conn net.Conn) {
	c := &connection{server: s, conn: conn, reader: wire.Reader{R: conn}}
	s.usage.connect()
	defer func() {
		// A fault in one request ends that connection, and so its command, but loses no value.
		_ = recover()
		conn.Close()
		s.flights.abandon(c)
		c.reader.Wipe()
		s.usage.disconnect()
	}()
	for c.serveRequest() == nil {
	}
}

func (c *connection) serveRequest() error {
	request, err := c.reader.Read()
	if errors.Is(err, wire.ErrVersion) || errors.Is(err, wire.ErrTooLarge) {
		_ = wire.Write(c.conn, errorFrame(err)) // the connection ends either way
	}
	if err != nil {
		return err
	}
	if err := c.confinement.admit(request); err != nil {
		return wire.Write(c.conn, errorFrame(err))
	}
	if request.Kind == kindStop {
		c.announceStop()
		c.stop()
		select {} // the connection closes with the process, which is how the client knows
	}
	defer c.scrubber.clean()()
	defer c.reader.Wipe()
	current := &call{connection: c, in: request.Blobs}
	defer func() { current.plugins.Close() }()
	if err := current.answer(request); err != nil || current.then == nil {
		return err
	}
	return current.then()
}

func (c *call) greet(request hello) {
	c.config, c.idKey = request.Config, c.key
	switch request.Config.Scope {
	case config.ScopeProject:
		c.idKey = c.key.Derive("project\x00" + request.Project)
	case config.ScopeSession:
		c.idKey = c.sessionKey
	}
	c.usage.setIdle(request.Config.Idle)
	c.folder = request.Folder
	c.index.AddFolder(c.folder)
	c.findRoot(request.Project)
	c.warn(c.loadPlainMarks())
	c.warn(c.pointers.open(c.store, c.ownRoot(), request.Config.RememberFiles))
	c.warn(c.traces.open())
	c.refresh()
}

// refresh runs before every request, so that a key rotated in a file is masked before anything can print it.
func (c *call) refresh() {
	c.keptErr = c.keeper.follow(c.root, c.idKey)
	c.recordStored(c.store.Refresh(c.idKey))
	c.lastIDKey.Store(&c.idKey)
}

func (c *call) savePointers() { c.warn(c.pointers.save(c.store)) }

func (c *call) warn(err error) {
	if err != nil {
		c.warnings = append(c.warnings, err.Error())
	}
}

// record does not stop the work when the log cannot be written, as on a full disk.
func (c *call) record(events ...activity.Event) {
	if err := c.log.Record(events...); err != nil {
		c.warnings = append(c.warnings, "the activity log misses this: "+err.Error())
	}
}

func (c *call) recordStored(entries []Entry) {
	const batchSize = 1024 // an event is large, and an import may have 100,000
	for batch := range slices.Chunk(entries, batchSize) {
		c.record(storedEvents(batch)...)
	}
}

func storedEvents(entries []Entry) []activity.Event {
	events := make([]activity.Event, len(entries))
	for i, entry := range entries {
		events[i] = activity.Event{Kind: activity.Stored, Label: entry.Ref().Label()}
	}
	return events
}
