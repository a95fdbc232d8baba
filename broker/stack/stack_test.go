package stack

import "testing"

// The broker recovers on a connection's own goroutine. A panic on any other would lose every value.
func TestPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "a fault" {
			t.Errorf("recovered %v", cause)
		}
	}()
	Both(true, func() {}, func() { panic("a fault") })
}
