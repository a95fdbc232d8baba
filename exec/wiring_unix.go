//go:build unix

package exec

import (
	"cmp"
	"os"

	"golang.org/x/term"

	"pentect/broker"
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
		if w.stdio[1], err = w.mask(os.Stdout, client); err != nil {
			return err
		}
		if sameFile(os.Stdout, os.Stderr) {
			w.stdio[2] = w.stdio[1]
		} else if w.terminal == nil && len(w.outputs) > 0 {
			w.dump = w.outputs[0]
		}
	}
	if w.stdio[2] == os.Stderr {
		if w.stdio[2], err = w.mask(os.Stderr, client); err != nil {
			return err
		}
	}
	if w.terminal == nil {
		return nil
	}
	if err := w.terminal.configure(); err != nil {
		return err
	}
	if w.terminal.takenOver && spec.Stdin == nil {
		w.stdio[0] = w.stdio[1]
	}
	return nil
}

// mask returns the file to give the child in place of dst.
func (w *wiring) mask(dst *os.File, client *broker.Client) (childEnd *os.File, err error) {
	var o *output
	switch {
	case isNullDevice(dst):
		return dst, nil
	case w.terminal == nil && term.IsTerminal(int(dst.Fd())):
		w.terminal, o, err = openTerminal(dst)
	default:
		o, err = newPipeOutput(dst)
	}
	if err != nil {
		return nil, err
	}
	w.outputs = append(w.outputs, o)
	o.stream, err = client.OpenStream(broker.StreamOptions{ToRunner: cijob.RunnerReads(dst)})
	return o.childEnd, err
}

func (w *wiring) close() {
	w.terminal.release()
	for _, o := range w.outputs {
		o.close()
	}
}

func sameFile(a, b *os.File) bool {
	first, err := a.Stat()
	if err != nil {
		return false
	}
	second, err := b.Stat()
	return err == nil && os.SameFile(first, second)
}

func isNullDevice(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return false
	}
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(info, null)
}
