package exec

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/term"

	"pentect/broker"
	"pentect/internal/proc"
)

// Read reads the source until it ends or, after the child's exit, is empty.
func (o *output) Read(p []byte) (int, error) {
	n, err := o.source.Read(p)
	if errors.Is(err, windows.ERROR_OPERATION_ABORTED) || errors.Is(err, os.ErrClosed) {
		err = broker.ErrUnfinished
	}
	return n, err
}

// childExited cancels a read that is waiting, which it only does while the pipe is empty.
func (o *output) childExited() {
	go func() {
		for range time.Tick(lingerAfterExit) {
			if control(o.source, func(pipe int) error { _ = windows.CancelIoEx(windows.Handle(pipe), nil); return nil }) != nil {
				return
			}
		}
	}()
}

// handToRelay leaves a daemon's output to a process that drops it, since a stream cannot move between processes here.
func (o *output) handToRelay() error {
	cmd, err := proc.Helper(proc.DrainCommand)
	if err != nil {
		return err
	}
	cmd.Stdin = o.source
	return cmd.Start()
}

func readerIsGone(err error) bool {
	return errors.Is(err, windows.ERROR_NO_DATA) || errors.Is(err, windows.ERROR_BROKEN_PIPE)
}

// terminal is never made: a child writes to pipes, and keeps the console for its input.
type terminal struct{}

func (w *wiring) newOutput(dst *os.File) (*output, error) { return newPipeOutput(dst) }

func (w *wiring) shareTerminal(Spec) error { return nil }

func sameFile(a, b *os.File) bool {
	if a.Fd() == b.Fd() || (term.IsTerminal(int(a.Fd())) && term.IsTerminal(int(b.Fd()))) {
		return true
	}
	compare := windows.NewLazySystemDLL("kernelbase.dll").NewProc("CompareObjectHandles")
	if compare.Find() != nil {
		return false
	}
	same, _, _ := compare.Call(a.Fd(), b.Fd())
	return same != 0
}
