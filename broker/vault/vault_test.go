package vault

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func newVault(t *testing.T) *Vault {
	t.Helper()
	v, err := New()
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestValuesOpenAfterTheKeyHasClosed(t *testing.T) {
	v := newVault(t)
	random := rand.NewChaCha8([32]byte{})
	values, sealed := [][]byte{{}}, []Sealed{{}}
	for _, size := range []int{0, 1, 35, 4096, 256 << 10} {
		value := make([]byte, size)
		_, _ = random.Read(value)
		values, sealed = append(values, value), append(sealed, v.Seal(value))
	}
	for isOpen := true; isOpen; time.Sleep(closeDelay) {
		v.mu.Lock()
		isOpen = v.openKey != nil
		v.mu.Unlock()
	}
	if got, err := v.Open(sealed...); err != nil || !slices.EqualFunc(got, values, bytes.Equal) {
		t.Errorf("the values came back changed: %v", err)
	}
}

func TestEqualValuesAreSealedApart(t *testing.T) {
	v := newVault(t)
	value := []byte("a made-up value")
	first, second := v.Seal(value), v.Seal(value)
	if bytes.Equal(first.box, second.box) || bytes.Contains(first.box, value) {
		t.Error("the boxes give the value away")
	}
	v.Erase(first)
	if _, err := v.Open(first); err == nil {
		t.Error("an erased value opens")
	}
	if got, err := v.Open(second); err != nil || !bytes.Equal(got[0], value) {
		t.Errorf("the other came back as %q, %v", got, err)
	}
}

func TestADestroyedVaultOpensNothing(t *testing.T) {
	v := newVault(t)
	before := v.Seal([]byte("before"))
	v.Destroy()
	for _, sealed := range []Sealed{before, v.Seal([]byte("after"))} {
		if got, err := v.Open(sealed); err == nil {
			t.Errorf("got %q", got)
		}
	}
}
