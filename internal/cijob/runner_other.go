//go:build !linux

package cijob

import (
	"os"
	"runtime"
)

// openRunner cannot see who reads a pipe here. The runner gives stdout and stderr a pipe each, which `2>&1 | tee` does not.
func openRunner() (pipe *os.File, release func(), err error) {
	stdout, outErr := os.Stdout.Stat()
	stderr, errErr := os.Stderr.Stat()
	if outErr != nil || errErr != nil || !RunnerReads(os.Stderr) || samePipe(stdout, stderr) {
		return nil, nil, errNoRunner
	}
	return os.Stderr, func() {}, nil
}

func isReadByOthers(*os.File) bool { return false }

// samePipe goes by the handle on Windows, where os.SameFile tells no pipes apart.
func samePipe(stdout, stderr os.FileInfo) bool {
	if runtime.GOOS == "windows" {
		return os.Stdout.Fd() == os.Stderr.Fd()
	}
	return os.SameFile(stdout, stderr)
}
