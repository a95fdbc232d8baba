package main

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
)

// input is size bytes of unit, repeated.
type input struct {
	name string
	size int
	unit []byte
}

func (b *bench) inputs() []input {
	random := make([]byte, 3*mb)
	rand.Read(random)
	var misses, secrets []byte
	for _, value := range b.stored {
		misses = fmt.Appendf(misses, "request %s. took 12 ms\n", value[:15])
		secrets = fmt.Appendf(secrets, "request %s took 12 ms\n", value)
	}
	return []input{
		{"Go source", 500 * mb, b.source},
		{"one line", 100 * mb, bytes.ReplaceAll(b.source[:10*mb], []byte("\n"), []byte(" "))},
		{"binary data", 100 * mb, random},
		{"base64", 100 * mb, base64.StdEncoding.AppendEncode(nil, random)},
		{"a near-miss on each line", 50 * mb, misses},
		{"a secret on each line", 50 * mb, secrets},
	}
}

// repeater reads unit for ever.
type repeater struct {
	unit []byte
	at   int
}

func (r *repeater) Read(p []byte) (int, error) {
	n := copy(p, r.unit[r.at:])
	r.at = (r.at + n) % len(r.unit)
	return n, nil
}
