package egress

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"time"
)

const (
	bufferSize = 64 << 10
	// quietTime is how long a server must be silent before the end of what it has sent is judged as it stands.
	quietTime = 5 * time.Millisecond
)

// nextPiece returns more of a masked body, which is valid until the next call. The piece may come with an error.
type nextPiece func() ([]byte, error)

// pieces is a reader of what next returns.
type pieces struct {
	io.Closer
	next  nextPiece
	ready []byte
	err   error
}

func (r *pieces) Read(p []byte) (int, error) {
	for len(r.ready) == 0 && r.err == nil {
		r.ready, r.err = r.next()
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	if len(r.ready) > 0 {
		return n, nil
	}
	return n, r.err
}

// maskStream masks bytes as they come. If the body is live, such as server-sent events, the client may be
// waiting for its last bytes, so those that give nothing away are not held back.
func (e *echoes) maskStream(source io.Reader, isLive bool) nextPiece {
	s := &maskedStream{echoes: e, source: source, isLive: isLive, stream: e.newStream(), buffer: buffers{}.Get()}
	return s.next
}

type maskedStream struct {
	echoes *echoes
	source io.Reader
	isLive bool
	stream *echoStream
	buffer []byte
	// pending has the result of a read that outlasted quietTime.
	pending chan readResult
}

type readResult struct {
	size int
	err  error
}

func (s *maskedStream) read() readResult {
	size, err := s.source.Read(s.buffer)
	return readResult{size, err}
}

func (s *maskedStream) next() ([]byte, error) {
	if pending := s.pending; pending != nil {
		s.pending = nil
		return s.take(<-pending)
	}
	if !s.isLive || !s.stream.Holding() {
		return s.take(s.read())
	}
	pending := make(chan readResult, 1)
	go func() { pending <- s.read() }()
	select {
	case result := <-pending:
		return s.take(result)
	case <-time.After(quietTime):
		s.pending = pending
		return s.stream.Pause(), nil
	}
}

// take masks what was read. After a failure, what is held back is lost: it may be the start of an echo.
func (s *maskedStream) take(result readResult) ([]byte, error) {
	out := s.stream.Write(s.buffer[:result.size])
	if !errors.Is(result.err, io.EOF) {
		return out, result.err
	}
	out = bytes.Clone(out)
	out = append(out, s.stream.Close()...)
	s.echoes.streams.Put(s.stream)
	buffers{}.Put(s.buffer)
	return out, io.EOF
}

var bufferPool sync.Pool

// buffers is an httputil.BufferPool.
type buffers struct{}

func (buffers) Get() []byte {
	if buffer, ok := bufferPool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (buffers) Put(buffer []byte) { bufferPool.Put((*[bufferSize]byte)(buffer)) }

// readUpTo reads source if it ends within limit bytes. Either way, again gives all that source would have given.
func readUpTo(source io.Reader, limit int64) (data []byte, again io.Reader, whole bool) {
	data, err := io.ReadAll(io.LimitReader(source, limit+1))
	if err == nil && int64(len(data)) <= limit {
		return data, bytes.NewReader(data), true
	}
	if err != nil {
		source = &pieces{err: err}
	}
	return data, io.MultiReader(bytes.NewReader(data), source), false
}
