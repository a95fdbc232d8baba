//go:build unix

package memfile

import (
	"fmt"
	"os"
)

// Path returns the path at which a child that inherits file under the same number can open it.
func Path(file *os.File) string { return fmt.Sprintf("/dev/fd/%d", file.Fd()) }
