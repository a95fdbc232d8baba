package broker

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"pentect/broker/detect"
	"pentect/broker/mask"
	"pentect/broker/wire"
	"pentect/internal/cijob"
)

const (
	firstChunkSize = 8 << 10
	maxChunkSize   = 256 << 10
	// pauseAfter is how long a source is quiet before the masker shows what it may of a prompt.
	pauseAfter = 30 * time.Millisecond
)

// ErrUnfinished from a source makes Copy return without ending the stream, which can then go on in another process.
var ErrUnfinished = errors.New("the stream goes on")

// Stream is a connection that masks one stream.
type Stream struct {
	conn    transport
	writeMu sync.Mutex
	// session shows warnings. A stream that was inherited has none.
	session *Session
	// unused is set until the first input, and lets a silent command end without waiting for the broker.
	unused bool
}

// OpenStream opens a stream on a connection of its own.
func (c *Client) OpenStream(options StreamOptions) (*Stream, error) {
	clone, err := c.clone(&options)
	if err != nil {
		return nil, err
	}
	return &Stream{conn: clone.conn, session: c.session, unused: true}, nil
}

// MaskStream copies src to dst, masked, until src ends.
func (c *Client) MaskStream(dst io.Writer, src io.Reader, hint detect.Hint) (mask.Report, error) {
	file, isFile := dst.(*os.File)
	stream, err := c.OpenStream(StreamOptions{Hint: hint, ToRunner: isFile && cijob.RunnerReads(file)})
	if err != nil {
		return mask.Report{}, err
	}
	defer stream.Close()
	return stream.Copy(dst, src)
}

// Close drops the stream, and whatever the masker still holds of it.
func (s *Stream) Close() error { return s.conn.Close() }

// Copy copies src to dst, masked. It returns at once if the broker dies or dst fails,
// even though a read of src may still be waiting.
func (s *Stream) Copy(dst io.Writer, src io.Reader) (mask.Report, error) {
	sourceErr := make(chan error, 1)
	var empty atomic.Bool
	go func() {
		err := s.sendAll(src)
		if err == nil && s.unused {
			empty.Store(true)
			s.Close()
			return
		}
		sourceErr <- err
		// Only the true end of the input releases what is held back, which may be the start of a secret.
		if err == nil {
			s.send(wire.Frame{Kind: kindEnd})
		} else {
			s.send(wire.Frame{Kind: kindSync})
		}
	}()
	reader := wire.Reader{R: s.conn}
	for {
		frame, err := reader.Read()
		if err != nil && empty.Load() {
			return mask.Report{}, nil
		}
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
		if s.unused = s.unused && n == 0; n > 0 && !s.send(wire.Frame{Kind: kindData, Blobs: [][]byte{chunk[:n]}}) {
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
	return wire.Write(s.conn, frame) == nil
}

func isRegularFile(src io.Reader) bool {
	file, ok := src.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
