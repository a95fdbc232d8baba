//go:build unix

package ask_test

import (
	"testing"

	"pentect/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
