//go:build linux

package install_test

import (
	"testing"

	"pentect/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
