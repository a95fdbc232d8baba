package mask

// buffer is a stream's recent input. It leaves no copy behind as it grows.
type buffer struct {
	text    []byte
	hasher  *hasher
	resting bool // text is scrambled
	dirty   int  // how much of text's array has held input
}

func (b *buffer) append(p []byte) {
	b.text = append(reserve(b.text, len(p)), p...)
	b.dirty = max(b.dirty, len(b.text))
}

func (b *buffer) dropFront(size int) {
	if size > 0 {
		b.text = b.text[:copy(b.text, b.text[size:])]
	}
}

// rest keeps a secret that a server once printed from lying in memory, as context, for as long as the server is quiet.
func (b *buffer) rest() {
	b.wake()
	clear(b.text[len(b.text):b.dirty])
	b.hasher.scramble(b.text)
	b.resting, b.dirty = true, len(b.text)
}

// wake undoes rest.
func (b *buffer) wake() {
	if b.resting {
		b.hasher.scramble(b.text)
	}
	b.resting = false
}

func (b *buffer) wipe() {
	wipe(b.text)
	b.text, b.resting, b.dirty = b.text[:0], false, 0
}
