// Package bash runs bash text that holds references.
package bash

import (
	"errors"
	"strings"

	"pentect/bindings"
	"pentect/shellhook"
)

var errReference = errors.New("references in shell text are not supported yet")

// Prepare makes cmd ready to start. It refuses anything that may hold a reference.
func Prepare(cmd shellhook.Command, _ shellhook.Store) (*shellhook.Launch, error) {
	if len(cmd.Args) == 0 {
		cmd.Args = []string{"bash", "-c", cmd.Script}
	}
	text := strings.Join(cmd.Args, " ")
	for range bindings.FindHandles([]byte(text)) {
		return nil, errReference
	}
	if strings.Contains(text, bindings.Prefix) {
		return nil, errReference
	}
	return &shellhook.Launch{Args: cmd.Args}, nil
}

// Explain says how each value would reach its command.
func Explain(shellhook.Command, shellhook.Store) ([]shellhook.Use, error) { return nil, errReference }

// Hook returns the text that loads the hook.
func Hook(string) string { return "false\n" }
