//go:build unix

package filestamp

import "golang.org/x/sys/unix"

// Of returns the stamp of the file or folder at path, following links.
func Of(path string) Stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return Stamp{}
	}
	return Stamp{stat.Mode&unix.S_IFMT == unix.S_IFREG, stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()}
}
