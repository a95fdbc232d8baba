package clients

import (
	"errors"

	"pentect/internal/fault"
)

// replaceProcess is never reached: on Windows a launcher makes no shims.
func replaceProcess(string, []string, []string) (int, error) {
	return fault.Status, errors.ErrUnsupported
}
