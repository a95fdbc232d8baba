package mask

import (
	"bytes"
	"slices"
	"testing"

	"pentect/bindings"
)

func texts(data ...string) (out []Text) {
	for _, text := range data {
		out = append(out, Text{Data: []byte(text)})
	}
	return out
}

func shapes(out [][]byte) (list []string) {
	for _, text := range out {
		list = append(list, shape(string(text)))
	}
	return list
}

func TestValueFoundInOneTextIsHiddenInAll(t *testing.T) {
	token := randomText(seeded(1), alnum, 30)
	s := newSession().useMarks()
	var seen []string
	before := s.Index.Revision()
	out, report := s.Texts(texts("use "+token, "", "a hunter", "«"+token+"» «hunter»"), func(value []byte, h bindings.Handle) {
		seen = append(seen, s.values[h]+"="+string(value))
	})
	if got, want := shapes(out), []string{"use §", "", "", "«§» «§»"}; !slices.Equal(got, want) || out[2] != nil {
		t.Errorf("got %q, want %q", got, want)
	}
	if want := []string{token + "=" + token, token + "=" + token, "hunter=hunter"}; !slices.Equal(seen, want) {
		t.Errorf("saw %q, want %q", seen, want)
	}
	if steps := s.Index.Revision() - before; report.Learned != 2 || steps != 2 {
		t.Errorf("learned %d values in %d revisions", report.Learned, steps)
	}
	if _, report := s.Texts(texts("«"+token+"»"), nil); report.Learned != 0 || s.Index.Revision() != before+2 {
		t.Error("a known value changed the revision")
	}
}

func TestTraces(t *testing.T) {
	key := []byte("identity key")
	values := []string{randomText(seeded(1), alnum, 30), password, "x7k2p9", "postgres"}
	var traces []Trace
	for _, value := range values {
		stored, err := NewTrace(key, []byte(value), "OLD").MarshalBinary()
		var trace Trace
		if err != nil || trace.UnmarshalBinary(stored) != nil || bytes.Contains(stored, []byte(value[:4])) {
			t.Fatalf("trace of %q is stored as %q, error %v", value, stored, err)
		}
		for _, damaged := range [][]byte{nil, stored[:10], stored[:traceHeader], slices.Concat([]byte{9}, stored[1:])} {
			if new(Trace).UnmarshalBinary(damaged) == nil {
				t.Errorf("%q is accepted", damaged)
			}
		}
		traces = append(traces, trace)
	}
	request := texts(toBase64(values[0]), "a"+values[0]+"b", password, "pin x7k2p9", "start postgres", values[0][:15])

	s := newSession()
	s.Index.AddTraces([]byte("another key"), traces)
	if out, report := s.Texts(request, nil); report.Masked != 0 {
		t.Errorf("traces under another key give %q", out)
	}
	s.Index.AddTraces(key, traces)
	out, _ := s.Texts(request, nil)
	if got, want := shapes(out), []string{"§", "a§b", "§", "pin §", "", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := s.mask(password); got != s.handles[password].String() || s.handles[password].Label != "OLD" {
		t.Errorf("a stream then gives %q", got)
	}
}
