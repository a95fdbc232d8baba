package filestamp

import (
	"os"
	"syscall"
)

// Of returns the stamp of the file or folder at path, following links.
func Of(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}
	}
	created, modified := info.Sys().(*syscall.Win32FileAttributeData).CreationTime, info.ModTime().UnixNano()
	return Stamp{info.Mode().IsRegular(), uint64(created.Nanoseconds()), info.Size(), modified, modified}
}
