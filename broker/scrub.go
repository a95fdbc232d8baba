package broker

import (
	"runtime"
	"runtime/debug"
	"time"
)

// runtimeSettings make the Go runtime leave no copy of a value behind. The collector overwrites
// what it frees, stacks are not copied to shrink them, and no signal saves registers to preempt a goroutine.
const runtimeSettings = "GODEBUG=clobberfree=1,gcshrinkstackoff=1,asyncpreemptoff=1"

const (
	scrubDelay = 50 * time.Millisecond
	// stackReach is more than any request's calls use.
	stackReach = 24 << 10
)

// scrubber removes the copies of values that explicit wiping cannot reach: those that
// libraries leave on the stack, and in buffers that they have outgrown.
type scrubber struct{ collect *time.Timer }

func newScrubber() *scrubber {
	s := &scrubber{time.AfterFunc(time.Hour, debug.FreeOSMemory)}
	s.collect.Stop()
	return s
}

// clean brackets work on values: defer s.clean()(). The stack grows before the work, since
// growing in the midst of it would abandon a copy.
func (s *scrubber) clean() (after func()) {
	wipeStack()
	return func() {
		wipeStack()
		s.collect.Reset(scrubDelay)
	}
}

//go:noinline
func wipeStack() {
	var frame [stackReach]byte
	runtime.KeepAlive(&frame)
}
