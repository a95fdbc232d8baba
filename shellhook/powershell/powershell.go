// Package powershell runs PowerShell text that holds references.
package powershell

import (
	"path/filepath"
	"strings"

	"pentect/internal/fault"
	"pentect/shellhook"
)

func errUnsupported() error {
	return fault.New("this build cannot run PowerShell text", "use bash, or pass values with --env")
}

// Runs reports whether args start PowerShell.
func Runs(args []string) bool {
	return len(args) > 0 && strings.TrimSuffix(strings.ToLower(filepath.Base(args[0])), ".exe") == "pwsh"
}

// Prepare makes cmd ready to start.
func Prepare(shellhook.Command, shellhook.Store) (*shellhook.Launch, error) {
	return nil, errUnsupported()
}

// Explain says how each value would reach its command, without running anything.
func Explain(shellhook.Command, shellhook.Store) ([]shellhook.Use, error) {
	return nil, errUnsupported()
}

// Hook returns the text that loads the hook. self is the path of the pentect program.
func Hook(string) string { return "throw 'pentect: this build has no PowerShell hook'\n" }
