package mask

import "bytes"

// runOfBytes is how many bytes in a row of a key in source code make a piece of it. A window of "0x8f, 0x02, 0x3c"
// has under three, and would be in any other table of bytes.
const runOfBytes = 6

// isByteList reports whether text is a key as source code has it: 0x8f, 0x02, and so on.
func isByteList(text []byte) bool {
	commas := bytes.Count(text, []byte(","))
	return commas >= runOfBytes && bytes.HasPrefix(text, []byte("0x")) && len(text) < 8*commas && all(text, inHexRun)
}

// byteRuns adds each runOfBytes bytes in a row of a list.
func (a adder) byteRuns(list []byte) {
	a.inPart = true
	var starts []int
	for at := range list {
		if bytes.HasPrefix(list[at:], []byte("0x")) {
			starts = append(starts, at)
		}
	}
	for i := 0; i+runOfBytes <= len(starts); i++ {
		last := starts[i+runOfBytes-1] + len("0x")
		a.reflowed(list[starts[i]:last+span(list[last:], isHex)], " ")
	}
}
