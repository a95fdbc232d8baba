package safefile

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// newDraft makes a file without a name, where the file system can.
func newDraft(dir string) (d draft, err error) {
	const descriptors = "/proc/self/fd/"
	if _, err = os.Stat(descriptors); err == nil {
		d.File, err = os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, 0o600)
	}
	if err != nil {
		return newVisibleDraft(dir)
	}
	d.path = filepath.Join(dir, draftPrefix+rand.Text())
	d.appear = func() error {
		return os.NewSyscallError("link "+d.path, unix.Linkat(unix.AT_FDCWD, fmt.Sprint(descriptors, d.Fd()), unix.AT_FDCWD, d.path, unix.AT_SYMLINK_FOLLOW))
	}
	return d, nil
}
