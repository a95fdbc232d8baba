package dotenv

import (
	"errors"
	"strings"
	"testing"
)

func TestUpdateChangesOnlyTheValue(t *testing.T) {
	for before, want := range map[string]string{
		"":                                    "K='v'\n",
		"A=1":                                 "A=1\nK='v'\n",
		"# note\r\nA=1\r\n":                   "# note\r\nA=1\r\nK='v'\r\n",
		"A=1\rB=2":                            "A=1\rB=2\rK='v'\r",
		"A=1\r\nB=2\nK=old\r\n\r\n\nC=3":      "A=1\r\nB=2\nK='v'\r\n\r\n\nC=3",
		"  export K = old  # why\nA=1\n":      "  export K = 'v'  # why\nA=1\n",
		"K= # fill in\n":                      "K='v' # fill in\n",
		"K=\r\nA=1\r\n":                       "K='v'\r\nA=1\r\n",
		"K=\"old\"#note\n":                    "K='v' #note\n",
		"K=a#b":                               "K='v'",
		"K=\"1\r\n2\" # two\r\nA=1\r\n":       "K='v' # two\r\nA=1\r\n",
		"K=1\nA=2\nK=3\n":                     "K='v'\nA=2\nK='v'\n",
		"# K=old\nKK=1\nk=2\nA='\nK=3\n'\n":   "# K=old\nKK=1\nk=2\nA='\nK=3\n'\nK='v'\n",
		"\xef\xbb\xbfK=old\nA=caf\xe9\n":      "\xef\xbb\xbfK='v'\nA=caf\xe9\n",
		"\xff\xfeK\x00=\x00a\x00\r\x00\n\x00": "\xff\xfeK\x00=\x00'\x00v\x00'\x00\r\x00\n\x00",
	} {
		got, err := Update([]byte(before), []Pair{{Key: "K", Value: []byte("v")}})
		if err != nil || string(got) != want {
			t.Errorf("%q became %q, %v, want %q", before, got, err, want)
		}
	}
}

func TestUpdateRefusesWhatReadersDisagreeOn(t *testing.T) {
	for _, tail := range []string{"\x00", "\xff", "\r\n", `\\x`, `\`, "${X}", `'"`, `'$x`, "'`", `'\n`} {
		_, err := Update(nil, []Pair{{Key: "K", Value: []byte("hunter2" + tail)}})
		if bad, ok := errors.AsType[*UnwritableError](err); !ok || bad.Key != "K" || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("a value ending in %q gave %v", tail, err)
		}
	}
}

func TestUpdateRefusesAFileThatItCannotRead(t *testing.T) {
	_, err := Update([]byte("A='open\n"), []Pair{{Key: "K", Value: []byte("v")}})
	if !errors.As(err, new(*SyntaxError)) {
		t.Errorf("got %v", err)
	}
}

func FuzzUpdate(f *testing.F) {
	f.Add("export A='1\r\n2' # note\r\nK=\"a\\n\"\nC=x#y", "it's\nnew")
	f.Fuzz(func(t *testing.T, file, value string) {
		before, err := Parse([]byte(file))
		if err != nil || strings.Contains(file, "${") {
			return
		}
		updated, err := Update([]byte(file), []Pair{{Key: "K", Value: []byte(value)}})
		if err != nil {
			return
		}
		want := map[string]string{}
		for _, pair := range before {
			want[pair.Key] = string(pair.Value)
		}
		want["K"] = value
		after, err := Parse(updated)
		if err != nil || len(after) != len(want) {
			t.Fatalf("%q became %q: %v", file, updated, err)
		}
		for _, pair := range after {
			if string(pair.Value) != want[pair.Key] {
				t.Fatalf("%q became %q, which changes %s", file, updated, pair.Key)
			}
		}
	})
}
