package mask

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pentect/broker/detect"
)

// bothSessions returns a session that indexes the values at once, and one that defers them.
func bothSessions(t *testing.T, values ...string) (eager, deferring *session) {
	t.Helper()
	eager, deferring = newSession(), newSession()
	deferring.defers = true
	for i, value := range values {
		eager.set(fmt.Sprint("V", i), value)
		deferring.set(fmt.Sprint("V", i), value)
	}
	if !deferring.Index.hasDeferred() {
		t.Fatalf("none of %q is deferred", values)
	}
	return eager, deferring
}

func TestADeferredValueIsHiddenLikeAnyOther(t *testing.T) {
	for seed := range *rounds / 4 {
		r := seeded(seed)
		value := randomText(r, []string{alnum, alnum + "++/", "0123456789abcdef"}[seed%3], 32+r.IntN(60))
		texts := []string{value, value + " " + value[5:], value + value, `\n` + value + "%20", value[:10] + "...", value[:9] + "\n" + value[9:]}
		for _, e := range slices.Concat(encoders, layered) {
			texts = append(texts, e.encode(r, value))
		}
		for at := 0; at+windowSize <= len(value); at++ {
			texts = append(texts, value[at:at+windowSize], toBase64(value[at:at+windowSize]))
		}
		for _, text := range texts {
			text = "got (" + text + ") back\n"
			eager, deferring := bothSessions(t, value)
			if got, want := deferring.writes(false, randomCuts(r, text)...), eager.mask(text); got != want {
				t.Fatalf("seed %d: %q\n got %q\nwant %q", seed, text, got, want)
			}
		}
	}
}

func TestDeferredValuesThatShareBytesAreAllHidden(t *testing.T) {
	r := seeded(1)
	shared := randomText(r, alnum, 24)
	var values []string
	for i := range 30 {
		values = append(values, randomText(r, alnum, i%12)+shared[:12+i%13]+randomText(r, alnum, 24))
	}
	for _, value := range values {
		for at := 0; at+windowSize <= len(value); at += 3 {
			_, s := bothSessions(t, values...)
			if got := shape(s.mask(value[at : at+windowSize])); got != "§" {
				t.Fatalf("%q of %q shows %q", value[at:at+windowSize], value, got)
			}
		}
	}
}

func TestAWrappedPieceOfADeferredValueIsHiddenLineByLine(t *testing.T) {
	value := randomText(seeded(1), alnum, 60)
	for start := range 20 {
		for size := minSignificant; size < windowSize; size++ {
			lines := []string{"got " + value[start:start+size] + "\n", value[start+size:] + "\n"}
			eager, deferring := bothSessions(t, value)
			if got, want := deferring.writes(false, lines...), eager.writes(false, lines...); got != want {
				t.Errorf("%q:\n got %q\nwant %q", lines, got, want)
			}
		}
	}
}

func TestPausesShowLittleOfADeferredValue(t *testing.T) {
	value := randomText(seeded(1), alnum, 60)
	for at := 0; at+windowSize <= len(value); at++ {
		_, s := bothSessions(t, value)
		shown, rest, _ := strings.Cut(shape(s.writes(true, chunks(value[at:], 1)...)), "§")
		if len(shown) >= windowSize || at == 0 && len(shown) >= longNgram || strings.Trim(rest, "§") != "" {
			t.Errorf("from byte %d on, %q and %q show", at, shown, rest)
		}
	}
}

func TestSearchFindsFragmentsOfALargeImport(t *testing.T) {
	r, s := seeded(1), newSession()
	values := make([]Value, eagerBytes/100+100)
	for i := range values {
		value := []byte(randomText(r, alnum, 100))
		h, _ := s.Intern(value, "KEY", nil)
		values[i] = Value{value, h, "KEY", detect.Secret}
	}
	s.Index.Add(values...)
	last := values[len(values)-2:]
	args := [][]byte{[]byte("echo"), last[0].Bytes[3:13], []byte(toBase64(string(last[1].Bytes)))}
	if labels := s.Index.Search(Query{Args: args}); !s.Index.hasDeferred() || labels[1] != "KEY" || labels[2] != "KEY" {
		t.Errorf("the labels are %q", labels)
	}
}

func TestAnExactCopyLeavesAValueDeferredAndHidesWhatOverlapsIt(t *testing.T) {
	text := randomText(seeded(1), alnum, 100)
	_, s := bothSessions(t, text[:60])
	s.expect(t, "none", "none")
	if got := shape(s.mask(text[:60] + "\n")); got != "§\n" || !s.Index.hasDeferred() {
		t.Errorf("got %q", got)
	}
	for start := 1; start < 60; start++ {
		for _, end := range []int{61, 70, 100} {
			_, s := bothSessions(t, text[:60], text[start:max(end, start+minToken)])
			if got := shape(s.mask(text[:max(end, start+minToken)])); got != "§" {
				t.Fatalf("with bytes %d to %d stored too: %q", start, end, got)
			}
		}
	}
}

func TestAFindingThatStartsInADeferredCopyIsHidden(t *testing.T) {
	text := randomText(seeded(1), alnum, 100)
	for start := 1; start < 60; start++ {
		s := newSession()
		s.Index.shortBytes = windowBudget
		for _, value := range []string{text[:60], text[start:]} {
			h, _ := s.Intern([]byte(value), "FOUND", nil)
			s.Index.addFound([]byte(value), h, detect.Secret)
		}
		if got := shape(s.mask(text)); got != "§" {
			t.Fatalf("with the bytes from %d on found too: %q", start, got)
		}
	}
}

func TestFindingsPastTheirBudgetAreHiddenElsewhere(t *testing.T) {
	r, s := seeded(1), newSession().useMarks()
	s.Index.shortBytes = windowBudget
	found, stored := randomText(r, alnum, 40), randomText(r, alnum, 40)
	s.mask("«" + found + "» «" + stored + "»")
	s.set("STORED", stored)
	s.expect(t, found+" "+toBase64(found)+" "+stored[9:29], "§ § §")
}
