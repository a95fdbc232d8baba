package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"pentect/broker/mask"
	"pentect/internal/fault"
	"pentect/internal/gateway/jsondoc"
)

// errorStyle is the shape of a provider's error bodies.
type errorStyle uint8

const (
	openAIErrors errorStyle = iota
	anthropicErrors
	geminiErrors
)

// refusal is an error with the status that the client gets for it.
type refusal struct {
	error
	status int
}

func (r refusal) Unwrap() error { return r.error }

func refuse(status int, cause, hint string) error { return refusal{fault.New(cause, hint), status} }

func invalidBody(cause error) error {
	return refuse(http.StatusBadRequest, "the request cannot be inspected: "+cause.Error(), "nothing was sent to the provider")
}

var errTooLarge = refuse(http.StatusRequestEntityTooLarge, "the request is larger than the limit of 128 MiB",
	"start a new conversation, or attach smaller files")

// unknownFormat is the refusal of something that the gateway does not know how to inspect.
func (s *Server) unknownFormat(what, name string) error {
	return refuse(http.StatusBadRequest, fmt.Sprintf("blocked a request with the unknown %s %s, which cannot be inspected for secrets", what, s.mention(name)),
		`to send such requests with only their text masked, set unknown_formats = "ignore" under [compatibility] in your own config.toml`)
}

// mention quotes a piece of a request for a message, if it is short and holds no secret.
func (s *Server) mention(text string) string {
	const longest = 100
	if len(text) <= longest {
		if result, err := s.store.Mask([]mask.Text{{Data: []byte(text)}}, nil); err == nil {
			return fmt.Sprintf("%q", result.or(0, []byte(text)))
		}
	}
	return "(not shown)"
}

// writeError answers in the provider's own format. An error that is not a refusal comes from the broker, and may pass.
func writeError(w http.ResponseWriter, style errorStyle, err error) {
	status := http.StatusServiceUnavailable
	if r, ok := errors.AsType[refusal](err); ok {
		status = r.status
	}
	message := jsondoc.Quote(strings.ReplaceAll(strings.TrimSpace(fault.Message(err)), "\n  ", "; "))
	kind, code := "invalid_request_error", "INVALID_ARGUMENT"
	if status >= http.StatusInternalServerError {
		kind, code = "api_error", "UNAVAILABLE"
	} else {
		w.Header().Set("X-Should-Retry", "false")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	switch style {
	case anthropicErrors:
		_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":%q,"message":%s}}`, kind, message)
	case geminiErrors:
		_, _ = fmt.Fprintf(w, `{"error":{"code":%d,"message":%s,"status":%q}}`, status, message, code)
	case openAIErrors:
		_, _ = fmt.Fprintf(w, `{"error":{"message":%s,"type":%q,"param":null,"code":"pentect_blocked"}}`, message, kind)
	}
}

// contained runs a goroutine's work so that a fault ends one request, as it would in a handler, and not the user's session.
func contained(work func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = refuse(http.StatusInternalServerError, "the gateway failed on this request", "this is a fault in Pentect; please report it")
		}
	}()
	return work()
}
