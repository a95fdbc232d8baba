package plugin

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	tableSection    = 4
	maxTableEntries = 1 << 16
	hasMaximum      = 1
)

var errNotWasm = errors.New("the module is not a WebAssembly binary")

// checkTables bounds a module's tables. They live outside its memory, and the runtime has no limit for them.
func checkTables(module []byte) error {
	rest, ok := bytes.CutPrefix(module, []byte("\x00asm\x01\x00\x00\x00"))
	if !ok {
		return errNotWasm
	}
	for len(rest) > 0 {
		size, n := binary.Uvarint(rest[1:])
		if n <= 0 || size > uint64(len(rest)-1-n) {
			return errNotWasm
		}
		if rest[0] == tableSection && !tablesAreBounded(bytes.NewReader(rest[1+n:][:size])) {
			return fmt.Errorf("the module's tables must declare their maximum sizes, of at most %d entries together", maxTableEntries)
		}
		rest = rest[1+n:][size:]
	}
	return nil
}

func tablesAreBounded(section *bytes.Reader) bool {
	count, err := binary.ReadUvarint(section)
	for room := uint64(maxTableEntries); err == nil && count > 0; count-- {
		var fields [4]uint64 // the element type, the flags, the minimum and the maximum
		for i := 0; err == nil && i < len(fields); i++ {
			fields[i], err = binary.ReadUvarint(section)
		}
		if fields[1] != hasMaximum || fields[3] > room {
			return false
		}
		room -= fields[3]
	}
	return err == nil
}
