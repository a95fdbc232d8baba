// Package fault gives errors the shape in which users see them: one line that
// names the cause, then a hint at what to do.
package fault

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// Status is the exit status when Pentect itself refuses or fails.
const Status = 125

type hinted struct {
	error
	hint string
}

func (h hinted) Unwrap() error { return h.error }

// New returns an error with a cause and a hint, which may have several lines.
func New(cause, hint string) error { return hinted{errors.New(cause), hint} }

// WithHint adds a hint to err. A nil err stays nil.
func WithHint(err error, hint string) error {
	if err == nil {
		return nil
	}
	return hinted{err, hint}
}

// Hint returns the outermost hint in err, or "".
func Hint(err error) string {
	h, _ := errors.AsType[hinted](err)
	return h.hint
}

// Message returns err and its hint as Print writes them.
func Message(err error) string {
	message := "pentect: " + err.Error() + "\n"
	for line := range strings.Lines(Hint(err)) {
		message += "  " + strings.TrimSuffix(line, "\n") + "\n"
	}
	return message
}

// Print writes err and its hint.
func Print(w io.Writer, err error) { _, _ = io.WriteString(w, Message(err)) }

// Warn writes one line about something that does not stop the command.
func Warn(w io.Writer, warning string) { _, _ = fmt.Fprintf(w, "pentect: warning: %s\n", warning) }
