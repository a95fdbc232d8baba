//go:build unix

package safefile

import (
	"os"
	"syscall"
)

func makeDir(dir string) error { return os.MkdirAll(dir, 0o700) }

func createDraft(dir string) (*os.File, error) { return os.CreateTemp(dir, draftPrefix) }

func checkAccess(dir string, info os.FileInfo) error {
	if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return errForeign(dir)
	}
	if info.Mode().Perm()&0o077 != 0 {
		return errOpen(dir, "check what it holds, then give it mode 0700 with chmod")
	}
	return nil
}
