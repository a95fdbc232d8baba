//go:build unix

package exec

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"pentect/broker"
	"pentect/internal/proc"
)

// RelayCommand is the hidden command that runs Relay.
const RelayCommand = "__relay"

// releasePipeAfter is how long a daemon is quiet before the relay lets go of a pipe, whose
// reader, such as $(…) or a test runner, waits for every writer.
const releasePipeAfter = 1500 * time.Millisecond

// handToRelay leaves the source to a detached process, for a daemon that still has its other end.
// The stream goes with it, so that a secret which is half written by now is masked whole.
func (o *output) handToRelay() error {
	conn, err := o.stream.File()
	if errors.Is(err, errors.ErrUnsupported) {
		// A sandbox's stream ends with the command, so the relay gets none and drops what follows.
		conn, err = os.Open(os.DevNull)
	}
	if err != nil {
		return err
	}
	defer conn.Close()
	cmd, err := proc.Helper(RelayCommand)
	if err != nil {
		return err
	}
	cmd.Dir, cmd.Stdout, cmd.ExtraFiles = "/", o.dst, []*os.File{o.source, conn}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot go on masking what the command left running: %w", err)
	}
	return cmd.Process.Release()
}

// Relay masks descriptor 3 onto stdout through the stream on descriptor 4. When it can
// deliver no more it still reads, so that the daemon never gets SIGPIPE.
func Relay() error {
	signal.Ignore(syscall.SIGPIPE)
	if err := syscall.SetNonblock(3, true); err != nil {
		return err
	}
	source := &daemonOutput{file: os.NewFile(3, "source")}
	if info, err := os.Stdout.Stat(); err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 {
		source.patience = releasePipeAfter
	}
	if stream, err := broker.InheritStream(os.NewFile(4, "stream")); err == nil {
		_, _ = stream.Copy(os.Stdout, source) // there is nobody left to tell
		stream.Close()
	}
	os.Stdout.Close()
	for {
		_ = source.file.SetReadDeadline(time.Time{})
		if _, err := io.Copy(io.Discard, source.file); !errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		}
	}
}

// daemonOutput fails after a silence of patience, unless that is zero.
type daemonOutput struct {
	file     *os.File
	patience time.Duration
}

func (d *daemonOutput) Read(p []byte) (int, error) {
	if d.patience > 0 {
		_ = d.file.SetReadDeadline(time.Now().Add(d.patience))
	}
	n, err := d.file.Read(p)
	if errors.Is(err, syscall.EIO) {
		err = io.EOF
	}
	return n, err
}
