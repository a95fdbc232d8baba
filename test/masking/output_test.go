//go:build unix

package masking_test

import (
	"fmt"
	"strings"
	"testing"

	"pentect/test/harness"
)

func TestImportedSettingsDoNotWreckALog(t *testing.T) {
	s := harness.New(t)
	token := harness.Token()
	s.Write(".env", "PORT=3000\nDB_PASSWORD=postgres\nDATABASE_URL=postgres://app:"+token+"@db.example.com/app\n"+
		`ACCOUNT='{"type":"robot","password":"`+harness.Token()+`"}'`+"\n")
	handles := strings.Split(s.OK("import", ".env"), "\n")

	const log = "took 130005 ms on port 3000\n{\nconnecting to postgres on db.example.com as {\"type\":\"robot\"}\n" +
		"auth = f\"Bearer {key}\"\nTOKEN=r.json()[\"token\"]\n\xff\xfe\x00\x80"
	harness.Equal(t, mask(s, log), log)
	harness.Equal(t, shape(mask(s, "refused "+token+"\n")), "refused §\n")
	for _, line := range handles[1:4] {
		name, own, _ := strings.Cut(line, "=")
		harness.Equal(t, s.OK("exec", "--env", name, "--", "printenv", name), own+"\n")
	}
}

func TestTerminal(t *testing.T) {
	s := newSandbox(t)
	s.Set("KEY", newKey(t))
	s.Set("S", harness.Token())
	script := s.Write("run", `#!/bin/sh
printf %s "$KEY"
printf 'Continue? '
read -r answer
printf '\033[31m%.20s\033[0m%s\n' "$S" "${S#????????????????????}"
`)
	term := s.Terminal(s.Command("pentect", "exec", "--env", "KEY", "--env", "S", "--", script))
	harness.Equal(t, shape(term.Expect("Continue? ")), "-----BEGIN PRIVATE KEY-----\r\n§\r\n-----END PRIVATE KEY-----\r\n")
	for _, key := range "(yes)" {
		term.Type(string(key))
		term.Expect(string(key))
	}
	term.Type("\n")
	harness.Equal(t, term.Wait(), 0)
	harness.Contains(t, shape(term.Screen()), "(yes)\r\n\x1b[31m§\x1b[0m§\r\n")
}

func TestPauseInsideASecret(t *testing.T) {
	s := newSandbox(t)
	token := harness.Token()
	s.Set("S", token)
	var script strings.Builder
	for _, cut := range []int{1, 3, 4, 15, 16, 34} {
		fmt.Fprintf(&script, `printf '= %%s' "${S:0:%d}"; sleep 0.2; echo "${S:%d}"; `, cut, cut)
	}
	masked := s.OK("exec", "--env", "S", script.String())
	for line := range strings.Lines(shape(masked)) {
		if shown, rest, _ := strings.Cut(line, "§"); len(shown) > len("= ")+3 || rest != "\n" {
			t.Errorf("a pause shows %q", line)
		}
	}
	harness.Equal(t, s.Feed(masked, "resolve").OK(t), strings.Repeat("= "+token+"\n", 6))
}

func TestFoundValueIsHiddenFromThenOn(t *testing.T) {
	s := harness.New(t)
	token := harness.Token()
	harness.Equal(t, shape(mask(s, "api_key="+token+"\nsent "+token+"\n")), "api_key=§\nsent §\n")
	harness.Equal(t, shape(mask(s, fmt.Sprintf("%x\n", token))), "§\n")
}

func TestCopyEndsWithItsSource(t *testing.T) {
	s := harness.New(t)
	token := harness.Token()
	s.Set("S", token)
	masked := mask(s, fmt.Sprintf("secret=%x\n", token))
	s.OK("forget", "S")
	result := s.Feed(masked, "resolve")
	if result.Status == 0 || strings.Contains(result.Stdout, fmt.Sprintf("%x", token)) {
		t.Errorf("a copy of a forgotten value resolves: %+v", result)
	}
}
