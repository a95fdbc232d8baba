package exec

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	osexec "os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"pentect/broker"
	"pentect/internal/proc"
)

// Find returns the file that a shell would run for program with this PATH, or a *StartError.
// The working folder is not searched.
func Find(program, searchPath string) (string, error) {
	dirs := filepath.SplitList(searchPath)
	if strings.ContainsAny(program, `\/:`) {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		candidate, err := filepath.Abs(filepath.Join(dir, program))
		if err != nil {
			continue
		}
		if path, err := osexec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", &StartError{StatusNotFound, fmt.Errorf("%s: command not found", program)}
}

// NeedsShell is always true here, where bash translates a program's arguments and environment.
func NeedsShell(string) bool { return true }

// Anticipate runs first in the background. There is nothing else to prepare here.
func Anticipate(first func()) { go first() }

// Run runs the child to its end and returns its exit status. With an error the status is its StatusOf.
func Run(spec Spec, client *broker.Client) (int, error) {
	var w wiring
	defer w.closeOutputs()
	err := w.connect(&spec, client)
	status := 0
	if err == nil {
		status, err = runInJob(spec, &w)
	}
	if err != nil {
		return StatusOf(err), err
	}
	return w.finish(spec, client, status), nil
}

// Replace runs the program with nothing masked, and exits with its status. It is for a process
// that a wrapper already surrounds, and returns only on failure.
func Replace(spec Spec) error { return runAndExit(spec) }

// runInJob puts this process in a job object first, so that the child and its descendants are born
// in it. If this process is killed or fails, they end with it. After a normal end, daemons live on.
func runInJob(spec Spec, w *wiring) (status int, failure error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err == nil {
		err = cmp.Or(limitJob(job, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE), windows.AssignProcessToJobObject(job, windows.CurrentProcess()))
	}
	if err != nil {
		return 0, fmt.Errorf("cannot make a job object for the command: %w", err)
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // the console tells the child itself
	cmd := &osexec.Cmd{Path: spec.Path, Args: spec.Args, Env: spec.Env, Stdin: w.stdio[0], Stdout: w.stdio[1], Stderr: w.stdio[2]}
	if err := proc.QuoteForBatch(cmd); err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, &StartError{StatusCannotRun, err}
	}
	results := w.startPumps()
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // its state says how it ended
		for _, o := range w.outputs {
			o.childExited()
		}
		close(exited)
	}()
	for range w.outputs {
		err := (<-results).err
		if err != nil && !errors.Is(err, errCannotWrite) {
			_ = cmd.Process.Kill()
			return 0, err
		}
		failure = cmp.Or(failure, err)
	}
	<-exited
	return cmd.ProcessState.ExitCode(), cmp.Or(failure, limitJob(job, 0))
}

func limitJob(job windows.Handle, flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}
