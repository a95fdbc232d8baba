package broker

import (
	"runtime/debug"
	"time"

	"pentect/broker/stack"
)

// runtimeSettings make the Go runtime leave no copy of a value behind. The collector overwrites
// what it frees, stacks are not copied to shrink them, and no signal saves registers to preempt a goroutine.
const runtimeSettings = "GODEBUG=clobberfree=1,gcshrinkstackoff=1,asyncpreemptoff=1"

const scrubDelay = 50 * time.Millisecond

// scrubber removes the copies of values that explicit wiping cannot reach: those that
// libraries leave on the stack, and in buffers that they have outgrown.
type scrubber struct{ collect *time.Timer }

func newScrubber() *scrubber {
	s := &scrubber{time.AfterFunc(time.Hour, debug.FreeOSMemory)}
	s.collect.Stop()
	return s
}

// clean brackets work on values: defer s.clean()().
func (s *scrubber) clean() (after func()) {
	stack.Wipe()
	return func() {
		stack.Wipe()
		s.collect.Reset(scrubDelay)
	}
}
