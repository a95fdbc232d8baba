// Package safefile makes folders and files that only their owner can open, and never leaves one half written.
package safefile

import (
	"errors"
	"os"
	"path/filepath"
)

// MakeDir creates a private folder, or checks that the existing one is the user's own and private.
func MakeDir(dir string) error {
	err := CheckDir(dir)
	if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := makeDir(dir); err != nil {
		return err
	}
	return CheckDir(dir)
}

// Replace gives path the content data and mode 0600, whole or not at all.
func Replace(path string, data []byte) error { return publish(path, data, os.Rename) }

// Create is like Replace, but fails with os.ErrExist if path exists.
func Create(path string, data []byte) error { return publish(path, data, os.Link) }

func publish(path string, data []byte, name func(draft, path string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".pentect-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return name(draft.Name(), path)
}
