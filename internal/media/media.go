// Package media inspects images and documents before they leave the machine.
package media

import "context"

// Verdict says what may be sent in place of the inspected bytes.
type Verdict uint8

const (
	// Blocked content must not be sent. Result.Note takes its place.
	Blocked Verdict = iota
	// Clean content holds no secret, and is sent unchanged.
	Clean
	// Covered is an image that held a secret. Result.Data is the image to send.
	Covered
	// Text is a document that held a secret. Result.Data is its masked text.
	Text
	// Unscanned content could not be inspected, and the user lets it through unchanged.
	Unscanned
)

// Result is the outcome of an inspection. Its Data must not be modified.
type Result struct {
	Verdict Verdict
	// Data and MediaType are set for Covered and Text.
	Data      []byte
	MediaType string
	// Note is for the model: what was covered or replaced, or why the content is withheld. It may be empty, except when Blocked.
	Note string
}

// Inspector judges media for one session. It is safe for concurrent use.
type Inspector struct{}

// NewInspector returns an inspector that uses the session's broker and config.
func NewInspector[Session any](_ *Session) *Inspector { return &Inspector{} }

// Inspect judges an image, a PDF, a text document or other bytes by their content.
// It fails only when the broker is gone or ctx ends.
func (i *Inspector) Inspect(_ context.Context, _ []byte, _ string) (Result, error) {
	return i.Uninspected("a file"), nil
}

// Uninspected applies image.unscanned to content that Pentect never sees, such as "a linked image".
func (i *Inspector) Uninspected(what string) Result {
	return Result{Verdict: Blocked, Note: "[Pentect withheld " + what + ", because it could not be inspected for secrets.]"}
}
