//go:build linux

package broker_test

import (
	"testing"

	"pentect/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
