package plugin

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pentect/broker/detect"
)

func matching(pattern string, triggers ...string) member {
	re := regexp.MustCompile(pattern)
	return member{Finder: &lineFinder{triggers: triggers, inspect: func(text []byte) (found []detect.Finding) {
		for _, at := range re.FindAllIndex(text, -1) {
			found = append(found, detect.Finding{Start: at[0], End: at[1], Label: "X"})
		}
		return found
	}}}
}

// hidden feeds text in writes of the given sizes, and returns what is found and how much is settled before the end.
func hidden(text string, size func() int) (found []string, early int) {
	u := &union{members: []member{matching(`ab+c`, "ab", "zab"), matching(`c[0-9]+`, "c"), matching(`k=[0-9<>A-Za-f_]+`, "k=")}}
	for end, from := 0, 0; ; {
		final := end == len(text)
		end, early = min(len(text), end+size()), from
		var findings []detect.Finding
		findings, from = u.Scan([]byte(text[:end]), from, final)
		for _, f := range findings {
			found = append(found, text[f.Start:f.End])
		}
		if final {
			return found, early
		}
	}
}

func whole() int { return 1 << 30 }

func TestOverlapsMergeAndHandlesAreSpared(t *testing.T) {
	got, _ := hidden("x abbc12 c3\r\nk=<<A_0123456789abcdef>>7", whole)
	if !slices.Equal(got, []string{"abbc12", "c3", "k=", "7"}) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyATriggerHoldsBackAPrompt(t *testing.T) {
	for text, want := range map[string]int{"Continue? ": 10, "abc\nsay za": 8, "x abc y": 2} {
		if _, early := hidden(text, whole); early != want {
			t.Errorf("%q is settled up to %d, want %d", text, early, want)
		}
	}
}

func TestPauseShowsAWordUnlessAMemberHoldsIt(t *testing.T) {
	d, _ := detect.New(detect.Options{})
	for text, want := range map[string]int{"still waiting": 13, "x abc waiting": 2, "password=waiting": 9} {
		u := &union{members: []member{{Finder: d.NewScanner(detect.Hint{})}, matching(`ab+c`, "ab")}}
		if _, settled := u.Scan([]byte(text), 0, false); settled+u.Harmless() != want {
			t.Errorf("%q is shown up to %d, want %d", text, settled+u.Harmless(), want)
		}
	}
}

func TestFindingsDoNotDependOnTheCuts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"a", "b", "bb", "c", "1", "k=", "z", " ", "\n", "abc"}
	for range 300 {
		var text strings.Builder
		for range 60 {
			text.WriteString(words[random.IntN(len(words))])
		}
		want, _ := hidden(text.String(), whole)
		if got, _ := hidden(text.String(), func() int { return 1 + random.IntN(4) }); !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", text.String(), got, want)
		}
	}
}

func TestLongLineLosesNothingBetweenItsPieces(t *testing.T) {
	const secret = "abbbbbbbbc123456789"
	got, _ := hidden(strings.Repeat(secret+"....", 20_000), func() int { return 50_000 })
	if !slices.Equal(got, slices.Repeat([]string{secret}, 20_000)) {
		t.Errorf("found %d secrets", len(got))
	}
}
