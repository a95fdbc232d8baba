//go:build linux

package ci_test

import (
	"testing"

	"pentect/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
