package exec

import (
	"cmp"
	"fmt"
	"os"

	"golang.org/x/term"

	"pentect/broker"
	"pentect/broker/mask"
	"pentect/internal/fault"
)

// wiring is what a child gets as its stdin, stdout and stderr.
type wiring struct {
	stdio   [3]*os.File
	outputs []*output
	// terminal is nil unless the child gets a controlling terminal of its own.
	terminal *terminal
	plan     stdoutPlan
	// stdout is nil if the child writes to this process's stdout itself.
	stdout *output
}

// connect gives stdout and stderr one output if they go to one place, which keeps them in order.
// It adds to the child's environment.
func (w *wiring) connect(spec *Spec, client *broker.Client) (err error) {
	w.stdio = [3]*os.File{cmp.Or(spec.Stdin, os.Stdin), os.Stdout, os.Stderr}
	if spec.Unmasked {
		return nil
	}
	w.openTerminal()
	w.plan = planStdout(*spec)
	if w.plan.kind != rawStdout && !isNullDevice(os.Stdout) {
		w.stdout, err = w.outputTo(os.Stdout)
		if err != nil {
			return err
		}
		w.stdio[1] = w.stdout.childEnd
		if w.plan.kind == fileStdout {
			w.stdout.treatment = maskText
		}
	}
	if !w.plan.rawStderr && !isNullDevice(os.Stderr) {
		stderr, err := w.outputTo(os.Stderr)
		if err != nil {
			return err
		}
		w.stdio[2] = stderr.childEnd
	}
	spec.Env = w.plan.passOn(spec.Env, w.stdio[1])
	return w.openStreams(client)
}

// outputTo returns the one output that leads to dst.
func (w *wiring) outputTo(dst *os.File) (*output, error) {
	for _, o := range w.outputs {
		if o.leadsTo(dst) {
			return o, nil
		}
	}
	o, err := newOutput(dst)
	if err != nil {
		return nil, err
	}
	w.outputs = append(w.outputs, o)
	return o, nil
}

func (w *wiring) openStreams(client *broker.Client) (err error) {
	for _, o := range w.outputs {
		o.session = client.Session()
		o.stream, err = client.OpenStream(broker.StreamOptions{Output: o.dst})
		if err != nil {
			return err
		}
	}
	return nil
}

// pumped is the end of an output.
type pumped struct {
	output *output
	err    error
}

// startPumps is for once the child has started. Each output delivers one result.
func (w *wiring) startPumps() <-chan pumped {
	results := make(chan pumped, len(w.outputs))
	for _, o := range w.outputs {
		o.childEnd.Close()
		go func() { results <- pumped{o, o.pump()} }()
	}
	return results
}

// finish is for once all output has been delivered. It tells the user what masking did, and returns the status
// to exit with in place of the child's.
func (w *wiring) finish(spec Spec, client *broker.Client, status int) int {
	var reports []mask.Report
	for _, o := range w.outputs {
		reports = append(reports, o.report)
	}
	if len(reports) > 0 {
		WarnOfFindings(client.Session(), reports...)
	}
	sign, note := w.verdict(spec)
	if note != "" {
		fmt.Fprint(os.Stderr, note)
	}
	if sign == "" {
		return status
	}
	fault.Print(os.Stderr, w.plan.maskedData(spec, client, sign, w.stdout.report.Masked))
	return cmp.Or(status, fault.Status)
}

// verdict judges the handles in stdout. It returns the sign that they have damaged data, a note, or neither.
func (w *wiring) verdict(spec Spec) (sign, note string) {
	if w.stdout == nil || w.stdout.report.Masked == 0 {
		return "", ""
	}
	sign = w.plan.signOfData(spec, w.stdout)
	if sign != "" {
		return sign, ""
	}
	return "", w.plan.note(spec, w.stdout.report.Masked)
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
