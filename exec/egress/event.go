package egress

import (
	"fmt"
	"net/http"
	"slices"
	"sync"

	"pentect/bindings"
	"pentect/internal/fault"
)

// maxRemembered bounds each list of a Summary.
const maxRemembered = 16

// Kind is what an Event tells of.
type Kind string

const (
	// Swapped is a value that was put in a request. Status is the server's, or 0 if it gave none.
	Swapped Kind = "swapped"
	// WrongHost is a request that was refused, since the secret is not pinned to Host.
	WrongHost Kind = "wrong host"
	// WrongPlace is a request that was refused, since the pin does not name Place.
	WrongPlace Kind = "wrong place"
	// Refused is a request or a response that was refused for Reason. It may have no Label.
	Refused Kind = "refused"
	// LeftInBody is a stand-in that was sent as it is, in the field Place, which the pin does not name.
	LeftInBody Kind = "left in body"
	// Echoed is a response in which a value became its stand-in again. It has no Label.
	Echoed Kind = "echoed"
	// Damaged is a response in which an encoded or partial copy of a value was overwritten. It has no Label.
	Damaged Kind = "overwritten in a response"
	// Failed is a connection to a pinned host, or to the proxy in its place, that failed for Reason. It has no Label.
	Failed Kind = "failed"
)

// Event is what the log and the user are told. It holds no value, and no text that needs escaping. Events are comparable.
type Event struct {
	Kind   Kind
	Label  string
	Host   bindings.Host
	Method string
	// Status is the HTTP status that the command got.
	Status int
	Place  bindings.Place
	Reason string
}

// IsRefusal reports whether a rule kept the server's answer, or part of it, from the command.
func (e Event) IsRefusal() bool {
	return e.Kind == WrongHost || e.Kind == WrongPlace || e.Kind == Refused || e.Kind == Damaged
}

// Err returns the message for the user, with a hint. It is nil for a swap.
func (e Event) Err() error {
	pin := fmt.Sprintf("if it belongs there, the user can run: pentect pin %s %s", e.Label, e.Host)
	pinPlace := fmt.Sprintf("%s --in '%s'", pin, e.Place)
	switch e.Kind {
	case Swapped:
		return nil
	case WrongHost:
		return fault.New(fmt.Sprintf("%s is not pinned to %s, so the request was not sent", e.Label, e.Host), pin)
	case WrongPlace:
		return fault.New(fmt.Sprintf("the pin of %s does not name the place %s, so the request to %s was not sent",
			e.Label, e.Place, e.Host), pinPlace)
	case LeftInBody:
		return fault.New(fmt.Sprintf("the pin of %s does not name the place %s, so %s got the stand-in",
			e.Label, e.Place, e.Host), pinPlace)
	case Echoed:
		return fmt.Errorf("a response from %s had a pinned secret in it, and the command got the stand-in there", e.Host)
	case Damaged:
		return fault.New(fmt.Sprintf("a response from %s had an encoded or partial copy of a pinned secret, which was overwritten", e.Host),
			"if the command needs those very bytes, the user can end the pin with `pentect unpin`")
	case Refused, Failed:
	}
	if e.Label != "" && e.Status == http.StatusBadGateway {
		return fault.New(fmt.Sprintf("%s was not sent to %s: %s", e.Label, e.Host, e.Reason),
			"if the server has a CA of your own, export SSL_CERT_FILE where you start pentect")
	}
	if e.Label != "" {
		return fmt.Errorf("%s was not sent to %s: %s", e.Label, e.Host, e.Reason)
	}
	return fmt.Errorf("%s: %s", e.Host, e.Reason)
}

// Summary is what a wrapper needs to explain a command's end.
type Summary struct {
	// Used says that the command sent anything through the proxy, and Swapped that a value was put in a request.
	Used, Swapped bool
	// Refusals are the first distinct events for which IsRefusal holds.
	Refusals []Event
	// Notes are the first distinct events of the kinds LeftInBody, Echoed and Failed.
	Notes []Event
	// Tunnelled are the first hosts that got a tunnel. The proxy cannot see whether one of them got a stand-in.
	Tunnelled []bindings.Host
}

// journal passes events on, and keeps the Summary.
type journal struct {
	report func(Event)

	mu   sync.Mutex
	seen Summary
}

func (j *journal) add(e Event) {
	if j.report != nil {
		j.report(e)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case e.Kind == Swapped:
		j.seen.Swapped = true
	case e.IsRefusal():
		j.seen.Refusals = remember(j.seen.Refusals, e)
	default:
		j.seen.Notes = remember(j.seen.Notes, e)
	}
}

func (j *journal) noteUse() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.seen.Used = true
}

func (j *journal) noteTunnel(host bindings.Host) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.seen.Tunnelled = remember(j.seen.Tunnelled, host)
}

func (j *journal) summary() Summary {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.seen
}

// remember never writes to list's array, which a Summary may share.
func remember[T comparable](list []T, item T) []T {
	if len(list) == maxRemembered || slices.Contains(list, item) {
		return list
	}
	return append(slices.Clip(list), item)
}
