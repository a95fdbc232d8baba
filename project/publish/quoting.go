package publish

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"pentect/broker"
	"pentect/internal/fault"
	"pentect/internal/fill"
)

// CheckQuoting refuses text that a shell is about to write to a file, if a value would not mean itself there.
// An agent cannot see that P="HANDLE" will have a $ in it. The text has handles and ${PENTECT_NAME} for its values.
func CheckQuoting(client *broker.Client, path, text string) error {
	format := fill.ForFile(path)
	if format == fill.Unknown || format == fill.Text {
		return nil
	}
	var asWritten, quoted bytes.Buffer
	defer func() { clear(asWritten.Bytes()); clear(quoted.Bytes()) }()
	resolve := func(out *bytes.Buffer, format fill.Format) error {
		return client.Resolve(out, strings.NewReader(text), broker.ResolveOptions{Format: format, Template: true, StandIns: true})
	}
	err := resolve(&quoted, format)
	_, isUnwritable := errors.AsType[*fill.Error](err)
	if !isUnwritable && (err != nil || resolve(&asWritten, fill.Raw) != nil || bytes.Equal(asWritten.Bytes(), quoted.Bytes())) {
		return nil // the command itself fails on a value that cannot be had
	}
	return fault.New(fmt.Sprintf("a value needs quotes or escapes in %q, which the shell would not add", filepath.Base(path)),
		"write the file with your file tool, or "+resolveInstead)
}

// resolveInstead is the way to have a value written into a file with the quotes that its place needs.
const resolveInstead = "write the text '${PENTECT_NAME}' there and run: pentect resolve --template FILE -o FILE"
