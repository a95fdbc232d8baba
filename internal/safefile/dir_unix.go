//go:build unix

package safefile

import (
	"fmt"
	"os"
	"syscall"

	"pentect/bindings"
	"pentect/internal/fault"
)

func makeDir(dir string) error { return os.MkdirAll(dir, 0o700) }

// CheckDir returns an error unless dir is a real folder that belongs to the user and is closed to others.
func CheckDir(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	const elsewhere = "remove it, or name another place in " + bindings.EnvHome
	switch {
	case !info.IsDir():
		return fault.New(dir+" is a link or a file, not a folder", elsewhere)
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid():
		return fault.New(dir+" belongs to another user", elsewhere)
	case info.Mode().Perm()&0o077 != 0:
		return fault.New(fmt.Sprintf("%s is open to other users (mode %04o)", dir, info.Mode().Perm()),
			"check what it holds, then give it mode 0700 with chmod")
	}
	return nil
}
