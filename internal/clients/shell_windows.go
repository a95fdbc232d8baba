package clients

import (
	"errors"

	"pentect/internal/fault"
)

// CodexMCP is never reached: on Windows Codex starts `pentect mcp` itself.
func CodexMCP() (int, error) { return fault.Status, errors.ErrUnsupported }

// replaceProcess is never reached: on Windows a launcher makes no shims.
func replaceProcess(string, []string, []string) (int, error) {
	return fault.Status, errors.ErrUnsupported
}
