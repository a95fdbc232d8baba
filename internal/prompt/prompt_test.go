package prompt

import (
	"strings"
	"testing"
)

func TestOnlyWhatWasMeantIsInTheAnswer(t *testing.T) {
	for keys, want := range map[string]string{
		"wrong\x15ab\u00e9\x7fc":                            "abc",
		"\x16a\x1b[Db\x1bOH\x1b[3~\x1b[1;5Cc\td":            "abc\td",
		"\x16" + pasteStart + "a\r\n\x1b[D\x16b" + pasteEnd: "a\n\x1b[D\x16b",
	} {
		e := editor{limit: 100}
		if err := e.read(strings.NewReader(keys + "\r")); err != nil || string(e.text) != want {
			t.Errorf("%q gave %q, %v, want %q", keys, e.text, err, want)
		}
	}
}
