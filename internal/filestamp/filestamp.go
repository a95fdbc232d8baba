// Package filestamp tells whether a file has changed, without reading it.
package filestamp

import "time"

// Stamp is comparable. The zero Stamp stands for a file that is missing.
type Stamp struct {
	Regular                 bool
	inode                   uint64
	size, modified, changed int64
}

// Settled reports whether the next write is certain to give another stamp. One within the
// same tick of the file system's clock is not, and some file systems count in seconds.
func (s Stamp) Settled() bool {
	tick := 25 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(0, s.changed)).Abs() > tick
}
