package exec

import (
	"cmp"
	"os"

	"golang.org/x/term"

	"pentect/broker"
	"pentect/broker/mask"
	"pentect/internal/cijob"
)

// wiring is what a child gets as its stdin, stdout and stderr.
type wiring struct {
	stdio   [3]*os.File
	outputs []*output
	// terminal is nil unless an output is one.
	terminal *terminal
	// dump is the output for stdout if that is a file or pipe apart from stderr.
	dump *output
}

// connect gives stdout and stderr one output if they go to one place, which keeps them in order.
func (w *wiring) connect(spec Spec, client *broker.Client) (err error) {
	w.stdio = [3]*os.File{cmp.Or(spec.Stdin, os.Stdin), os.Stdout, os.Stderr}
	if spec.Unmasked {
		return nil
	}
	if !spec.RawStdout {
		if w.stdio[1], err = w.mask(os.Stdout); err != nil {
			return err
		}
		if sameFile(os.Stdout, os.Stderr) {
			w.stdio[2] = w.stdio[1]
		} else if len(w.outputs) > 0 && !term.IsTerminal(int(os.Stdout.Fd())) {
			w.dump = w.outputs[0]
		}
	}
	if w.stdio[2] == os.Stderr {
		if w.stdio[2], err = w.mask(os.Stderr); err != nil {
			return err
		}
	}
	return cmp.Or(w.openStreams(client), w.shareTerminal(spec))
}

// mask returns the file to give the child in place of dst.
func (w *wiring) mask(dst *os.File) (childEnd *os.File, err error) {
	if isNullDevice(dst) {
		return dst, nil
	}
	o, err := w.newOutput(dst)
	if err != nil {
		return nil, err
	}
	w.outputs = append(w.outputs, o)
	return o.childEnd, nil
}

func (w *wiring) openStreams(client *broker.Client) (err error) {
	for _, o := range w.outputs {
		if o.stream, err = client.OpenStream(broker.StreamOptions{ToRunner: cijob.RunnerReads(o.dst)}); err != nil {
			return err
		}
	}
	return nil
}

// startPumps is for once the child has started. Each output delivers one result.
func (w *wiring) startPumps() <-chan error {
	pumped := make(chan error, len(w.outputs))
	for _, o := range w.outputs {
		o.childEnd.Close()
		go func() { pumped <- o.pump() }()
	}
	return pumped
}

func (w *wiring) writeNotes(spec Spec, client *broker.Client) {
	var reports []mask.Report
	for _, o := range w.outputs {
		reports = append(reports, o.report)
	}
	if len(reports) > 0 {
		WarnOfFindings(client.Session(), reports...)
	}
	if w.dump != nil && w.dump.report.Masked > 0 && !spec.Quiet {
		noteMaskedDump(w.dump.report.Masked)
	}
}

func (w *wiring) closeOutputs() {
	for _, o := range w.outputs {
		o.close()
	}
}

func isNullDevice(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return false
	}
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(info, null) && !term.IsTerminal(int(file.Fd())) // Windows tells no devices apart
}
