//go:build !linux

package driver

import "errors"

// Offline fails: only Linux has network namespaces.
func Offline(func()) error { return errors.New("the real clients are run only on Linux") }
