package vault

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestValuesSurviveSharingPagesWithErasedOnes(t *testing.T) {
	v, err := New()
	if err != nil {
		t.Fatal(err)
	}
	random := rand.NewChaCha8([32]byte{})
	var values [][]byte
	for _, size := range []int{0, 1, 35, v.pageSize - 36, v.pageSize, 7, 256 << 10, 0, 40} {
		value := make([]byte, size)
		_, _ = random.Read(value)
		values = append(values, value)
	}
	sealed := v.Seal(values...)
	for _, erased := range []int{2, 5} {
		v.Erase(sealed[erased])
		clear(values[erased])
	}
	for i, want := range values {
		if got, err := v.Open(sealed[i]); err != nil || !bytes.Equal(got, want) {
			t.Errorf("value %d came back changed: %v", i, err)
		}
	}
}
