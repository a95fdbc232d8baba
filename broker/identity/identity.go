// Package identity keeps the device's identity key, and derives every other lasting key from it.
package identity

import (
	"bytes"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"pentect/internal/fault"
	"pentect/internal/safefile"
)

// FileName is the key's file in the state folder.
const FileName = "identity.key"

const keySize = 32

// Key is stored as one line: "pentect-identity-v1", the key in hex, and its CRC-32 in hex.
type Key []byte

// Load reads the key in dir, and makes one if there is none. It never replaces a key.
func Load(dir string) (Key, error) {
	path := filepath.Join(dir, FileName)
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		key := Random()
		if err = safefile.Create(path, key.line()); !errors.Is(err, os.ErrExist) {
			return key, err
		}
		text, err = os.ReadFile(path) // another session's broker was first
	}
	if err != nil {
		return nil, err
	}
	var key Key
	if _, err := fmt.Sscanf(string(text), "pentect-identity-v1 %x", (*[]byte)(&key)); err != nil ||
		len(key) != keySize || !bytes.Equal(bytes.TrimSpace(text), bytes.TrimSpace(key.line())) {
		return nil, fault.New("the identity key "+path+" is damaged, or from a newer version of Pentect",
			"restore it from a backup, or delete it to get a new one: every handle then changes, and files must be imported again")
	}
	return key, nil
}

// Random returns a key that is stored nowhere.
func Random() Key {
	key := make(Key, keySize)
	_, _ = rand.Read(key)
	return key
}

// Derive returns an independent key for one purpose.
func (k Key) Derive(purpose string) Key {
	derived, err := hkdf.Key(sha256.New, k, nil, purpose, keySize)
	if err != nil {
		panic(err) // only for a length that SHA-256 cannot give
	}
	return derived
}

func (k Key) line() []byte {
	return fmt.Appendf(nil, "pentect-identity-v1 %x %08x\n", []byte(k), crc32.ChecksumIEEE(k))
}
