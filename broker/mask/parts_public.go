package mask

import (
	"bytes"
	"encoding/asn1"
	"encoding/base64"
	"encoding/binary"
)

// A private key's file holds its public key too. If pieces of that were hidden, so would be a part of
// authorized_keys or of a certificate, wherever the base64 happens to be aligned alike.
const (
	// minPrivate is the length in bytes below which a run between public fields is only framing.
	minPrivate = 8
	// publicOverlap is how many public digits a window may have. The five others tell it from the public key.
	publicOverlap = windowSize - 5
)

// isBareKey reports whether text is the body of a key file, without the lines around it.
func isBareKey(text []byte) bool {
	if !bytes.HasPrefix(text, []byte("M")) && !bytes.HasPrefix(text, []byte("b3BlbnNzaC")) { // a DER sequence, or "openssh"
		return false
	}
	parts := privateParts(text)
	return len(parts) > 0 && parts[0] != extent{0, len(text)}
}

// privateParts returns the stretches of a key's base64 body whose pieces are secret. For an unknown format that is all of it.
func privateParts(body []byte) (parts []extent) {
	key := make([]byte, base64.StdEncoding.DecodedLen(len(body)))
	defer wipe(key)
	size, err := base64.StdEncoding.Decode(key, body)
	if err != nil {
		return []extent{{0, len(body)}}
	}
	fields := append(opensshPublicFields(key[:size]), derPublicFields(key[:size])...)
	if len(fields) == 0 {
		return []extent{{0, len(body)}}
	}
	isPublic := make([]byte, size)
	for _, field := range fields {
		markCopies(isPublic, key[:size], field)
	}
	for at := 0; at < size; {
		start := at + span(isPublic[at:], func(c byte) bool { return c != 0 })
		at = start + span(isPublic[start:], func(c byte) bool { return c == 0 })
		if at-start >= minPrivate {
			parts = append(parts, extent{max(0, start*4/3-publicOverlap), min(len(body), (at*4+2)/3+publicOverlap)})
		}
	}
	return parts
}

func markCopies(marks, key, field []byte) {
	for at := 0; len(field) > 0; at += len(field) {
		skip := bytes.Index(key[at:], field)
		if skip < 0 {
			return
		}
		at += skip
		for i := range field {
			marks[at+i] = 1
		}
	}
}

// maxKeyFields is more than any format of key has.
const maxKeyFields = 16

// opensshPublicFields returns the header, which ends in the public key, and that key's fields, which the private section repeats.
func opensshPublicFields(key []byte) (fields [][]byte) {
	const lengthSize = 4
	// next cuts one length-prefixed string off text.
	next := func(text []byte) (field, rest []byte) {
		if len(text) < lengthSize || int64(binary.BigEndian.Uint32(text)) > int64(len(text)-lengthSize) {
			return nil, nil
		}
		end := lengthSize + int(binary.BigEndian.Uint32(text))
		return text[:end], text[end:]
	}
	rest, ok := bytes.CutPrefix(key, []byte("openssh-key-v1\x00"))
	for range 3 { // the cipher, the key derivation and its options
		_, rest = next(rest)
	}
	rest, single := bytes.CutPrefix(rest, []byte{0, 0, 0, 1})
	public, rest := next(rest)
	if !ok || !single || public == nil {
		return nil
	}
	fields = append(fields, key[:len(key)-len(rest)])
	for rest = public[lengthSize:]; len(rest) > 0 && len(fields) < maxKeyFields; {
		var field []byte
		field, rest = next(rest)
		fields = append(fields, field)
		if len(field) > windowSize {
			fields = append(fields, field[lengthSize:]) // Ed25519 has it after the seed as well
		}
	}
	return fields
}

// derPublicFields reads PKCS #1, SEC 1, and PKCS #8 around either.
func derPublicFields(key []byte) (fields [][]byte) {
	const rsaFields = 9
	members := derSequence(key)
	if len(members) >= 3 && members[1].Tag == asn1.TagSequence && members[2].Tag == asn1.TagOctetString {
		fields = append(fields, members[1].FullBytes) // the algorithm
		members = derSequence(members[2].Bytes)
	}
	switch {
	case len(members) >= rsaFields && members[1].Tag == asn1.TagInteger:
		fields = append(fields, members[1].FullBytes, members[2].FullBytes) // the modulus and the public exponent
	case len(members) > 2 && members[1].Tag == asn1.TagOctetString:
		for _, member := range members[2:] { // the curve and the public point
			if member.Class == asn1.ClassContextSpecific {
				fields = append(fields, member.FullBytes)
			}
		}
	}
	return fields
}

// derSequence returns the members of the sequence that is all of der, or nil. They point into der, so no copy is left.
func derSequence(der []byte) (members []asn1.RawValue) {
	var sequence asn1.RawValue
	rest, err := asn1.Unmarshal(der, &sequence)
	if err != nil || len(rest) > 0 || sequence.Tag != asn1.TagSequence {
		return nil
	}
	for rest = sequence.Bytes; len(rest) > 0; {
		var member asn1.RawValue
		rest, err = asn1.Unmarshal(rest, &member)
		if err != nil || len(members) == maxKeyFields {
			return nil
		}
		members = append(members, member)
	}
	return members
}
