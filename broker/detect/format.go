package detect

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"strings"
)

// Format is one vendor's kind of token. The lengths include the prefix.
type Format struct {
	Vendor, Name, Label, Prefix string
	MinLen, MaxLen              int

	alphabet alphabet
	checksum checksum
}

// Formats lists the vendor table.
func Formats() []Format {
	formats := make([]Format, len(formatRows))
	for i := range formatRows {
		formats[i] = formatRows[i].format()
	}
	return formats
}

func (r *formatRow) format() Format {
	return Format{r.vendor, r.name, r.label, r.prefix, len(r.prefix) + r.min, len(r.prefix) + r.max, r.alphabet, r.checksum}
}

// Identify returns the format that the whole of value has: prefix, alphabet and length. Of several, the longest prefix wins.
func Identify(value []byte) (format Format, ok bool) {
	for i := range formatRows {
		row := &formatRows[i]
		body, found := bytes.CutPrefix(value, []byte(row.prefix))
		if found && row.min <= len(body) && len(body) <= row.max && all(body, row.alphabet.class()) && len(row.prefix) > len(format.Prefix) {
			format, ok = row.format(), true
		}
	}
	return format, ok
}

// Allows reports whether the part of a token after the prefix can have the byte c.
func (f Format) Allows(c byte) bool { return f.alphabet.class()(c) }

// Mistyped reports whether the format has a checksum and value fails it.
// Scanning does not ask: a token with one wrong letter gives the rest away.
func (f Format) Mistyped(value []byte) bool {
	return f.checksum != unchecked && !f.checksum.holds(value, len(f.Prefix))
}

type alphabet uint8

const (
	base62 alphabet = iota
	hexadecimal
	capitals
	urlSafe
	dotted
	base64Std
	anyBase64
	tokenBytes
	percent
	dollars
	colons
)

func (a alphabet) class() func(byte) bool {
	switch a {
	case hexadecimal:
		return isHex
	case capitals:
		return isUpperAlnum
	case urlSafe:
		return isURLSafe
	case dotted:
		return isDotted
	case base64Std:
		return isBase64
	case anyBase64:
		return isAnyBase64
	case tokenBytes:
		return isTokenByte
	case percent:
		return func(c byte) bool { return isAlnum(c) || c == '%' }
	case dollars:
		return func(c byte) bool { return isAlnum(c) || c == '$' }
	case colons:
		return func(c byte) bool { return isAlnum(c) || c == ':' }
	default:
		return isAlnum
	}
}

type checksum uint8

const (
	unchecked   checksum = iota
	crc32Base62          // the last six digits are the CRC-32 of the rest of the body
	crc32Hex             // after the last underscore comes the CRC-32 of all before it, low byte first
	bech32
)

func (c checksum) holds(token []byte, prefix int) bool {
	switch {
	case len(token) < prefix+9:
		return false
	case c == crc32Base62:
		const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		sum := 0
		for _, digit := range token[len(token)-6:] {
			sum = sum*len(digits) + strings.IndexByte(digits, digit)
		}
		return uint32(sum) == crc32.ChecksumIEEE(token[prefix:len(token)-6])
	case c == crc32Hex:
		var sum [4]byte
		_, err := hex.Decode(sum[:], token[len(token)-8:])
		return err == nil && binary.LittleEndian.Uint32(sum[:]) == crc32.ChecksumIEEE(token[:len(token)-9])
	}
	return c == bech32 && bech32Holds(token[:prefix-1], token[prefix:])
}

// bech32Holds verifies the checksum that BIP 173 defines.
func bech32Holds(readable, data []byte) bool {
	sum := uint32(1)
	add := func(value byte) {
		top := sum >> 25
		sum = (sum&(1<<25-1))<<5 ^ uint32(value)
		for bit, generator := range [...]uint32{0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3} {
			sum ^= generator * (top >> bit & 1)
		}
	}
	for _, c := range readable {
		add(toLower(c) >> 5)
	}
	add(0)
	for _, c := range readable {
		add(toLower(c) & 31)
	}
	for _, c := range data {
		add(byte(strings.IndexByte("qpzry9x8gf2tvdw0s3jn54khce6mua7l", toLower(c))))
	}
	return sum == 1
}
