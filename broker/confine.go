package broker

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"time"

	"pentect/bindings"
	"pentect/broker/store"
	"pentect/broker/wire"
	"pentect/internal/envvar"
	"pentect/internal/fault"
	"pentect/internal/fifo"
)

// EnvRelay names a launcher's pipes, through which a command in a sandbox that refuses sockets reaches the broker.
const EnvRelay = envvar.InternalPrefix + "RELAY"

type transport interface {
	io.ReadWriteCloser
	SetDeadline(time.Time) error
}

func (s *Session) dial() (transport, error) {
	dir := os.Getenv(EnvRelay)
	if dir == "" {
		return socketAddress(s.Dirs, s.Name).Dial()
	}
	conn, err := fifo.Dial(dir)
	if err != nil {
		return nil, fault.WithHint(err, "in a sandbox, Pentect serves only a command that is still running under its launcher")
	}
	return conn, nil
}

// confinement limits a connection to masking, and to fetching the values of refs.
type confinement struct{ refs []bindings.Ref }

// ConnectConfined returns a connection to hand to a Client in a sandbox. Nothing sent over it can lift its limits.
func (s *Session) ConnectConfined(refs []bindings.Ref) (io.ReadWriteCloser, error) {
	client, err := s.Connect()
	if err != nil {
		return nil, err
	}
	if _, _, err := opConfine.do(client, refs); err != nil {
		client.Close()
		return nil, err
	}
	return newDeputy(client, confinement{refs}), nil
}

var opConfine = newOp("confine", func(c *call, refs []bindings.Ref) (none, error) {
	c.confinement = &confinement{refs}
	return none{}, nil
})

// admit returns why a request is refused, or nil. What is not listed here is refused.
func (c *confinement) admit(request wire.Frame) error {
	if c == nil {
		return nil
	}
	switch request.Kind {
	case "hello", "lookup", "list", "masked-from", "search", "copies", "scan", "is-allowed", "refuse", "record", "for-proxy":
		return nil
	case "fetch":
		var fetch fetchRequest
		if json.Unmarshal(request.Meta, &fetch) == nil && len(c.granted(fetch.query)) == len(fetch.Refs) {
			return nil
		}
		example := ""
		for _, ref := range fetch.Refs {
			example += ref.Binding() + `="$` + ref.Binding() + `" `
		}
		return fault.New("in the client's sandbox a command gets only the values that its own text names",
			"name them in the command itself:  "+example+"COMMAND")
	}
	return errSandboxed
}

var errSandboxed = fault.New("this is not available in the client's sandbox", "run it in your own shell")

// AllDeclared, among a confined connection's references, stands for the names that the manifests declare.
var AllDeclared = bindings.Ref{Name: "*"}

// granted returns those of a query's references whose values the sandbox may have. The deputy vouches for the view.
func (c *confinement) granted(q query) []bindings.Ref {
	runs := slices.Contains(c.refs, AllDeclared)
	return slices.DeleteFunc(slices.Clone(q.Refs), func(ref bindings.Ref) bool {
		declares := func(m store.Manifest) bool { return m.Find(ref.Name) != nil }
		isGranted := slices.Contains(c.refs, ref) || runs && slices.ContainsFunc(q.View.Manifests, declares)
		return !isGranted
	})
}
