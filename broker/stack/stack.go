// Package stack wipes what calls have left on a goroutine's stack.
package stack

import "runtime"

// reach is more than any request's calls use.
const reach = 24 << 10

// Wipe zeroes the stack below its caller. Call it before work on values as well as
// after: that grows the stack, and growing in the midst of the work would abandon a copy.
//
//go:noinline
func Wipe() {
	var frame [reach]byte
	runtime.KeepAlive(&frame)
}
