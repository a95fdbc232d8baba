package memfile

import "os"

// OutlivesMaker is false, because this process has to feed a large file's pipe.
const OutlivesMaker = false

// New returns a pipe that delivers data, since macOS has no file in memory. It can be read
// once, and past the pipe's buffer only while this process lives.
func New(data []byte) (*os.File, error) { return Pipe(data) }

// Lend returns a path at which other processes can open file, and whether they must inherit its descriptor for that.
func Lend(file *os.File) (path string, inherit bool) { return Path(file), true }
