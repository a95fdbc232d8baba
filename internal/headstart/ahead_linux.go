package headstart

import (
	"hash/crc32"
	"syscall"
	"unsafe"
)

const (
	// populateWrite is MADV_POPULATE_WRITE, which maps pages and leaves their contents alone.
	populateWrite = 23
	// A start takes about three steps of heap.
	step = 512 << 10
	// Anything over 32 KiB is put at the heap's end.
	probeSize = 40 << 10
)

var probe []byte

// workAhead has another processor map the heap that the start is about to use.
func workAhead() {
	probe = make([]byte, probeSize)
	free := (uintptr(unsafe.Pointer(&probe[0])) + probeSize) &^ uintptr(syscall.Getpagesize()-1)
	go func() {
		populate(free, step)
		crc32.MakeTable(crc32.Castagnoli) // zstd's init asks for it, and it is made once
		populate(free+step, 2*step)
	}()
}

// populate fails on a kernel before 5.14, and where the heap is not yet mapped. The pages then come one by one.
func populate(address, size uintptr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, address, size, populateWrite)
}
