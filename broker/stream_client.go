package broker

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"pentect/broker/detect"
	"pentect/broker/mask"
	"pentect/broker/plugin"
	"pentect/broker/wire"
	"pentect/internal/cijob"
	"pentect/internal/fault"
)

const (
	firstChunkSize = 8 << 10
	maxChunkSize   = 256 << 10
	// pauseAfter is how long a source is quiet before the masker shows what it may of a prompt.
	pauseAfter = 30 * time.Millisecond
	// watchAfter is when a stream that has had no input connects all the same, to be ready for it and to see the broker die.
	watchAfter = 10 * time.Millisecond
)

// ErrUnfinished from a source makes Copy return without ending the stream, which can then go on in another process.
var ErrUnfinished = errors.New("the stream goes on")

// Stream masks one stream, on a connection of its own.
type Stream struct {
	conn    *lazyConn
	writeMu sync.Mutex
	// session shows warnings. A stream that was inherited has none.
	session *Session
	// toRunner is the output, if GitHub's runner may read it.
	toRunner *os.File
}

// OpenStream opens a stream. It connects when there is something to mask, but at once
// for a user with rules or plugins, whose faults should be known before a command runs.
func (c *Client) OpenStream(options StreamOptions) (*Stream, error) {
	if err := c.CheckMasksKept(); err != nil {
		return nil, err
	}
	options.Command, options.Step = RunningCommand{os.Getpid(), c.session.Program}, cijob.Step()
	options.ToRunner = options.Output != nil && cijob.RunnerReads(options.Output)
	s := &Stream{session: c.session, conn: newLazyConn(func() (transport, error) {
		clone, err := c.clone(&options)
		if _, isPath := errors.AsType[*os.PathError](err); isPath {
			err = fault.New("cannot reach the broker: "+err.Error(), fault.Hint(err)) // or it would pass for a failure of the destination
		}
		if err != nil {
			return nil, err
		}
		return clone.conn, nil
	})}
	if options.ToRunner {
		s.toRunner = options.Output
	}
	if c.session.Config.Redaction.HasRules() || plugin.MayBeApproved(c.session.Dirs.State) {
		if _, err := s.conn.get(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// MaskStream copies src to dst, masked, until src ends.
func (c *Client) MaskStream(dst io.Writer, src io.Reader, hint detect.Hint) (mask.Report, error) {
	file, _ := dst.(*os.File)
	stream, err := c.OpenStream(StreamOptions{Hint: hint, Output: file})
	if err != nil {
		return mask.Report{}, err
	}
	defer stream.Close()
	return stream.Copy(dst, src)
}

// Close drops the stream, and whatever the masker still holds of it.
func (s *Stream) Close() { s.conn.close() }

// Copy copies src to dst, masked. It returns at once if the broker dies or dst fails,
// even though a read of src may still be waiting.
func (s *Stream) Copy(dst io.Writer, src io.Reader) (mask.Report, error) {
	sourceErr := make(chan error, 1)
	go func() {
		err := s.sendAll(src)
		sourceErr <- err
		// Only the true end of the input releases what is held back, which may be the start of a secret.
		if err != nil {
			s.send(wire.Frame{Kind: kindSync})
		} else if !s.conn.forgo() {
			s.send(wire.Frame{Kind: kindEnd})
		}
	}()
	conn, err := s.conn.await(watchAfter)
	if errors.Is(err, errForgone) {
		return mask.Report{}, nil
	}
	if err != nil {
		return mask.Report{}, err
	}
	return s.deliver(dst, conn, sourceErr)
}

func (s *Stream) deliver(dst io.Writer, conn transport, sourceErr <-chan error) (mask.Report, error) {
	reader := wire.Reader{R: conn}
	for {
		frame, err := reader.Read()
		if err != nil {
			return mask.Report{}, connectionError(err)
		}
		if frame.Kind == kindReply {
			answer, err := openEnvelope[mask.Report](frame.Meta)
			if err == nil {
				err = <-sourceErr
			}
			return answer.Reply, err
		}
		if frame.Kind == kindWarning && s.session != nil {
			s.session.Warn(string(frame.Meta))
		}
		for _, masked := range frame.Blobs {
			if s.toRunner != nil {
				masked = cijob.DivertMasks(masked, s.toRunner)
			}
			if _, err := dst.Write(masked); err != nil {
				return mask.Report{}, err
			}
		}
	}
}

func (s *Stream) sendAll(src io.Reader) error {
	pause := time.AfterFunc(time.Hour, func() { s.send(wire.Frame{Kind: kindPause}) })
	defer pause.Stop()
	canPause := !isRegularFile(src)
	chunk := make([]byte, firstChunkSize)
	defer func() { clear(chunk) }()
	for {
		n, err := src.Read(chunk)
		pause.Stop()
		if n > 0 && !s.send(wire.Frame{Kind: kindData, Blobs: [][]byte{chunk[:n]}}) {
			return ErrBrokerGone
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if n == len(chunk) && n < maxChunkSize {
			clear(chunk)
			chunk = make([]byte, 2*n)
		}
		if canPause {
			pause.Reset(pauseAfter)
		}
	}
}

// send reports whether the frame went out. If not, the reading side fails too and says why.
func (s *Stream) send(frame wire.Frame) bool {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	conn, err := s.conn.get()
	return err == nil && wire.Write(conn, frame) == nil
}

func isRegularFile(src io.Reader) bool {
	file, ok := src.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
