package broker

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"

	"pentect/broker/detect"
	"pentect/broker/mask"
	"pentect/broker/wire"
	"pentect/internal/fill"
)

// After a hello that asks for it, a connection carries one stream until its end. The client sends
// data, pause, sync and end. The broker sends data and warnings, and answers sync and end with a reply
// that has the report. A reply with an error ends the stream early.
const (
	kindData    = "data"
	kindPause   = "pause"
	kindSync    = "sync"
	kindEnd     = "end"
	kindWarning = "warning"
)

// StreamOptions describe a stream to mask.
type StreamOptions struct {
	Hint detect.Hint
	// Output is where the result goes, if that is a file. OpenStream sets ToRunner if GitHub's runner may read it.
	Output   *os.File `json:"-"`
	ToRunner bool
	// Preview is set when only the detectors are to run, with no output, and the same text is then masked.
	Preview bool `json:",omitempty"`
	// Command and Step say whose stream it is. OpenStream fills them in.
	Command RunningCommand
	Step    string
}

func (c *call) beginStream(options StreamOptions) {
	masker := c.masker()
	masker.Placed, c.previewing = c.places.recorder(fill.ForFile(options.Hint.FileName)), options.Preview
	c.then = func() error {
		defer c.running.add(options.Command)()
		if options.ToRunner && !options.Preview {
			// The filter changes the text, so no detector can read ahead of it.
			stopped := func(stopped bool) { c.noteStoppedCommands(options.Step, stopped) }
			filter := &addMaskFilter{Stream: masker.NewStream(options.Hint), keep: c.keepAddMask, stopped: stopped}
			return c.serveStream(filter, new(mask.Lookahead))
		}
		lookahead, masker := masker.NewLookahead(options.Hint)
		if options.Preview {
			return c.serveStream(masker.NewPreview(options.Hint), lookahead)
		}
		return c.serveStream(masker.NewStream(options.Hint), lookahead)
	}
}

func (c *call) serveStream(stream maskingStream, lookahead *mask.Lookahead) error {
	defer stream.Wipe()
	// Findings are logged at each pause too, so that a server's are not kept until it exits.
	logged := map[string]int{}
	logFindings := func() { c.recordFindings(newFindings(stream.Report().Findings, logged)) }
	defer logFindings()
	ended := false
	for frame := range c.readAhead(lookahead) {
		var out []byte
		switch frame.Kind {
		case kindData:
			out = stream.Write(frame.Blobs[0])
		case kindPause:
			out = stream.Pause()
			logFindings()
		case kindEnd:
			out, ended = stream.Close(), true
			logFindings()
		}
		if err := c.plugins.Err(); err != nil {
			return cmp.Or(wire.Write(c.conn, errorFrame(err)), err)
		}
		if err := c.sendMasked(out); err != nil {
			return err
		}
		if frame.Kind == kindSync || frame.Kind == kindEnd {
			if err := c.sendReport(stream.Report()); err != nil {
				return err
			}
		}
	}
	if !ended {
		return errors.New("the stream broke off")
	}
	return nil
}

// newFindings returns the counts that have been added to total since logged, and brings logged up to date.
func newFindings(total, logged map[string]int) map[string]int {
	added := map[string]int{}
	for label, count := range total {
		if count > logged[label] {
			added[label], logged[label] = count-logged[label], count
		}
	}
	return added
}

func (c *call) sendMasked(out []byte) error {
	for _, warning := range c.takeWarnings() {
		if err := wire.Write(c.conn, wire.Frame{Kind: kindWarning, Meta: []byte(warning)}); err != nil {
			return err
		}
	}
	if len(out) == 0 {
		return nil
	}
	return wire.Write(c.conn, wire.Frame{Kind: kindData, Blobs: [][]byte{out}})
}

func (c *call) sendReport(report mask.Report) error {
	meta, err := json.Marshal(envelope[mask.Report]{Reply: report})
	if err != nil {
		return err
	}
	return wire.Write(c.conn, wire.Frame{Kind: kindReply, Meta: meta})
}
