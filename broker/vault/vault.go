// Package vault keeps values encrypted in memory.
//
// Each value is a NaCl secretbox under one key, and that key rests in a memguard enclave. An enclave takes about 200 µs
// to open, so the key stays in a locked page until the work on values has paused. One enclave also needs a fixed few
// locked pages, which matters since memguard deadlocks, or destroys every enclave, when it cannot lock one more.
package vault

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/awnumar/memcall"
	"github.com/awnumar/memguard"
	"golang.org/x/crypto/nacl/secretbox"

	"pentect/internal/fault"
)

const (
	keySize = 32
	// lockedPages are memguard's three for its own key, a view of that, and the open enclave.
	lockedPages = 5
	// closeDelay is how long the key stays open after its last use.
	closeDelay = 50 * time.Millisecond
)

var errGone = errors.New("the value has been erased")

// Vault seals and opens values. It is safe for concurrent use. A process has one.
type Vault struct {
	mu      sync.Mutex
	enclave *memguard.Enclave
	// openKey is nil while the vault rests.
	openKey *memguard.LockedBuffer
	closer  *time.Timer
	// sealedCount makes the nonces.
	sealedCount uint64
}

// Sealed is an encrypted value. The zero Sealed is the empty value.
type Sealed struct {
	number uint64
	box    []byte
}

// Size returns the length of the value.
func (s Sealed) Size() int { return max(0, len(s.box)-secretbox.Overhead) }

func (s Sealed) nonce() (nonce [24]byte) {
	binary.BigEndian.PutUint64(nonce[:], s.number)
	return nonce
}

// New checks that the process may lock enough memory, and makes a key.
func New() (*Vault, error) {
	probe, err := memcall.Alloc(lockedPages * os.Getpagesize())
	if err != nil {
		return nil, err
	}
	if memcall.Lock(probe) != nil {
		return nil, fault.New(fmt.Sprintf("the broker cannot lock the %d KiB of memory that keep its key out of swap", len(probe)>>10),
			"raise the limit on locked memory, for example with: ulimit -l 1024")
	}
	if err := errors.Join(memcall.Unlock(probe), memcall.Free(probe)); err != nil {
		return nil, err
	}
	v := &Vault{enclave: memguard.NewEnclaveRandom(keySize)}
	v.closer = time.AfterFunc(closeDelay, v.closeKey)
	return v, nil
}

// key returns nil once the vault is destroyed. The caller holds mu for as long as it uses the key.
func (v *Vault) key() *[keySize]byte {
	if v.openKey == nil && v.enclave != nil {
		v.openKey, _ = v.enclave.Open() // it fails only once memguard has purged everything
	}
	if v.openKey == nil {
		return nil
	}
	v.closer.Reset(closeDelay)
	return v.openKey.ByteArray32()
}

func (v *Vault) closeKey() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.openKey != nil {
		v.openKey.Destroy()
		v.openKey = nil
	}
}

// Seal encrypts a copy of value. What a destroyed vault seals does not open.
func (v *Vault) Seal(value []byte) Sealed {
	v.mu.Lock()
	defer v.mu.Unlock()
	key := v.key()
	if key == nil {
		return Sealed{box: make([]byte, len(value)+secretbox.Overhead)}
	}
	v.sealedCount++
	sealed := Sealed{number: v.sealedCount}
	nonce := sealed.nonce()
	sealed.box = secretbox.Seal(nil, value, &nonce, key)
	return sealed
}

// Open returns the values, which the caller wipes after use.
func (v *Vault) Open(sealed ...Sealed) ([][]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	key := v.key()
	values := make([][]byte, len(sealed))
	for i, s := range sealed {
		values[i] = make([]byte, 0, s.Size())
		ok := s.box == nil
		if !ok && key != nil {
			nonce := s.nonce()
			values[i], ok = secretbox.Open(values[i], s.box, &nonce, key)
		}
		if !ok {
			for _, value := range values {
				clear(value)
			}
			return nil, errGone
		}
	}
	return values, nil
}

// Erase overwrites the values, so that not even their ciphertext remains.
func (v *Vault) Erase(sealed ...Sealed) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, s := range sealed {
		clear(s.box)
	}
}

// Destroy wipes the key, and with it every value.
func (v *Vault) Destroy() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.enclave, v.openKey = nil, nil
	memguard.Purge()
}
