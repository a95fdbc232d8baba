package memfile

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// OutlivesMaker says that a file stays whole when the process that made it is replaced.
const OutlivesMaker = true

// New returns a read-only file in memory that holds data and can be opened any number of times.
func New(data []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("pentect", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, fmt.Errorf("cannot make an in-memory file: %w", err)
	}
	file := os.NewFile(uintptr(fd), "in-memory file")
	if _, err = file.WriteAt(data, 0); err == nil {
		err = file.Chmod(0o400)
	}
	if err == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_WRITE|unix.F_SEAL_GROW|unix.F_SEAL_SHRINK|unix.F_SEAL_SEAL)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Lend returns a path at which other processes can open file for as long as this process has it
// open, and whether they must inherit its descriptor for that. Here they need not, so the path
// also serves programs that close their descriptors, as ssh does.
func Lend(file *os.File) (path string, inherit bool) {
	pid, err := os.Readlink("/proc/self")
	if err != nil {
		return Path(file), true
	}
	return fmt.Sprintf("/proc/%s/fd/%d", pid, file.Fd()), false
}
