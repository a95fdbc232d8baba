package mask

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pentect/broker/detect"
)

func TestCachedCopiesAreMaskedLikeScannedOnes(t *testing.T) {
	shortcuts := 0
	for seed := range uint64(150) {
		r, s := seeded(seed), newSession()
		// The values are cut from one text, so that they overlap, nest and start alike.
		whole := randomText(r, []string{alnum, alnum + symbols, "0123456789abcdef"}[seed%3], 150)
		parts := []string{whole}
		for i := range 1 + r.IntN(4) {
			start := r.IntN(100)
			value := whole[start : start+6+r.IntN(40)]
			s.set(fmt.Sprint("V", i), value)
			parts = append(parts, value, value, value, toBase64(value), whole[start:start+50], strings.ReplaceAll(value, "a", "%61"))
		}
		var text []byte
		for range 60 {
			text = append(text, parts[r.IntN(len(parts))]+[]string{"", " ", "\n", `\"`, "=", "\n12:00 "}[r.IntN(6)]...)
		}
		cached, plain := newEngine(s.Masker), newEngine(s.Masker)
		plain.scanner.uncached = true
		if got, want := cached.maskText(text, nil), plain.maskText(text, nil); string(got) != string(want) {
			t.Fatalf("seed %d: %q\n with the cache %q\nwithout %q", seed, text, got, want)
		}
		shortcuts += len(cached.scanner.candidates.copies)
	}
	if shortcuts < 500 {
		t.Errorf("only %d copies took the shortcut", shortcuts)
	}
}

func TestAValueThatIsAddedLaterOverlapsACachedCopy(t *testing.T) {
	s := newSession()
	text := randomText(seeded(1), alnum, 45)
	s.set("FIRST", text[:40])
	stream := s.NewStream(detect.Hint{})
	stream.Write([]byte(strings.Repeat(text[:40]+", ", 5)))
	stream.Pause()
	s.set("SECOND", text[31:])
	if got := shape(string(stream.Write([]byte(text+"!"))) + string(stream.Close())); got != "§!" {
		t.Errorf("got %q", got)
	}
}

func TestValuesAddedTogetherAreAllFound(t *testing.T) {
	r, s := seeded(1), newSession()
	values := make([]Value, 4*ParallelValues)
	for i := range values {
		value := []byte(randomText(r, alnum, 30))
		h, _ := s.Intern(value, "KEY", nil)
		values[i] = Value{value, h, "KEY", detect.Secret}
	}
	s.Index.Add(values...)
	for _, v := range values {
		value := string(v.Bytes)
		if got := shape(s.mask(value + " " + value[7:23] + " " + toBase64(value))); got != "§ § §" {
			t.Fatalf("masking gives %q", got)
		}
		if labels := s.Index.Search(Query{Args: [][]byte{[]byte("echo"), v.Bytes[5:20]}}); labels[1] != "KEY" {
			t.Fatalf("a fragment of %q is not found", value)
		}
	}
}

func TestACopyIsFoundAnywhereInEncodedNoise(t *testing.T) {
	r, s := seeded(1), newSession()
	long, short := randomText(r, alnum, 900), randomText(r, alnum, 9)
	s.set("LONG", long)
	s.set("SHORT", short)
	for round := range 32 {
		var data []byte
		copies := [][]string{{long[100:116]}, {long}, {long[:16], long[500:516], long[800:816]}, {short}}[round%4]
		for _, value := range copies {
			data = slices.Concat(data, randomBytes(r, 20+r.IntN(1200)), []byte(value))
		}
		data = append(data, randomBytes(r, r.IntN(2)*r.IntN(1200))...)
		for _, text := range []string{toBase64(string(data)), hex.EncodeToString(data)} {
			if got := strings.Count(shape(s.check(t, text)), "§"); got != len(copies) {
				t.Fatalf("round %d: %d handles for %d copies", round, got, len(copies))
			}
		}
	}
}
