package memfile

import (
	"crypto/rand"
	"io"
	"net"
	"os"

	"github.com/Microsoft/go-winio"

	"pentect/internal/winacl"
)

// OutlivesMaker is false, because this process has to feed a file's pipe.
const OutlivesMaker = false

// New returns a pipe that delivers data.
func New(data []byte) (*os.File, error) { return Pipe(data) }

// Path returns the name of a pipe at which the user's processes can read file's content, any
// number of times, while this process lives. If it cannot be made, opening the path fails.
func Path(file *os.File) string {
	path := `\\.\pipe\pentect-` + rand.Text()
	data, err := io.ReadAll(file)
	sddl, sddlErr := winacl.SDDL("", "GA")
	if err != nil || sddlErr != nil {
		return path
	}
	if listener, err := winio.ListenPipe(path, &winio.PipeConfig{SecurityDescriptor: sddl}); err == nil {
		go serve(listener, data)
	}
	return path
}

func serve(listener net.Listener, data []byte) {
	for {
		reader, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer reader.Close()
			_, _ = reader.Write(data) // the reader is free to stop early
		}()
	}
}

// Lend returns a path at which other processes can open file, and whether they must inherit its descriptor for that.
func Lend(file *os.File) (path string, inherit bool) { return Path(file), false }
