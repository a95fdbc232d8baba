//go:build unix

package exec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const defaultSearchPath = "/usr/local/bin:/usr/bin:/bin"

// Find returns the file that a shell would run for program with this PATH, or a *StartError.
func Find(program, searchPath string) (string, error) {
	if strings.Contains(program, "/") {
		return program, startError(program, checkRunnable(program))
	}
	err := error(&StartError{StatusNotFound, fmt.Errorf("%s: command not found", program)})
	for _, dir := range filepath.SplitList(cmp.Or(searchPath, defaultSearchPath)) {
		path := cmp.Or(dir, ".") + "/" + program
		if info, statErr := os.Stat(path); statErr != nil || info.IsDir() {
			continue
		}
		if err = startError(path, checkRunnable(path)); err == nil {
			return path, nil
		}
	}
	return "", err
}

func checkRunnable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return syscall.EISDIR
	}
	return unix.Access(path, unix.X_OK)
}

func startError(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrNotExist):
		return &StartError{StatusNotFound, fmt.Errorf("%s: %w", path, err)}
	}
	return &StartError{StatusCannotRun, fmt.Errorf("%s: %w", path, err)}
}

// NeedsShell reports whether a file is a script without a #! line, which only a shell can start.
// It tells that from a program for another machine as shells do, by a NUL near its start.
func NeedsShell(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 80)
	n, _ := file.Read(head) // an empty file is a script too
	return !bytes.HasPrefix(head, []byte("#!")) && !bytes.Contains(head[:n], []byte{0})
}
