package broker

import (
	"iter"

	"pentect/broker/mask"
	"pentect/broker/stack"
	"pentect/broker/wire"
)

// framesAhead is how many of a stream's frames may be in the broker at once. The detector and the masker are slow
// on different stretches of a text, so with 4 frames `pentect mask` takes 7% longer.
const framesAhead = 16

// aheadFrame is a frame, and the reader whose memory it is in.
type aheadFrame struct {
	wire.Frame
	reader *wire.Reader
}

// readAhead yields a stream's frames up to its end, or to one that is malformed. Another goroutine reads each and shows
// it to lookahead while the earlier ones are being masked. Stopping early closes the connection.
func (c *connection) readAhead(lookahead *mask.Lookahead) iter.Seq[wire.Frame] {
	return func(yield func(wire.Frame) bool) {
		frames, idle := make(chan aheadFrame, framesAhead), make(chan *wire.Reader, framesAhead)
		for range framesAhead {
			idle <- &wire.Reader{R: c.conn}
		}
		read := func() {
			defer close(frames)
			defer lookahead.Wipe()
			for reader := range idle {
				frame, err := reader.Read()
				if err != nil || !show(frame, lookahead) {
					reader.Wipe()
					return
				}
				frames <- aheadFrame{frame, reader}
				if frame.Kind == kindEnd {
					return
				}
			}
		}
		use := func() {
			stoppedEarly := true
			defer func() {
				if stoppedEarly {
					c.conn.Close() // which ends a read that is waiting
				}
				close(idle)
				for frame := range frames {
					frame.reader.Wipe()
				}
			}()
			for frame := range frames {
				goesOn := yield(frame.Frame)
				frame.reader.Wipe()
				if !goesOn {
					return
				}
				idle <- frame.reader
			}
			stoppedEarly = false
		}
		stack.Both(true, use, read)
	}
}

// show passes a frame to lookahead, and reports whether it is one that a stream can have.
func show(frame wire.Frame, lookahead *mask.Lookahead) bool {
	switch {
	case frame.Kind == kindData && len(frame.Blobs) == 1:
		lookahead.Write(frame.Blobs[0])
	case frame.Kind == kindPause:
		lookahead.Pause()
		stack.Wipe()
	case frame.Kind == kindEnd:
		lookahead.Close()
	case frame.Kind != kindSync:
		return false
	}
	return true
}
