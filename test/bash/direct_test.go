//go:build linux

package bash_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pentect/test/harness"
)

// newShowing returns a session with the program ./show, which writes its arguments and environment to the file "shown".
func newShowing(t *testing.T) session {
	s := newSession(t)
	s.Set("X", awkward)
	program := "#!" + harness.Need(t, "perl") + "\nopen F, '>shown'; print F join \"\\n\", @ARGV, map { \"$_=$ENV{$_}\" } sort keys %ENV;"
	harness.Check(t, os.Chmod(s.Write("show", program), 0o755))
	s.Env = append(s.Env, "SHLVL=1", "PWD=/stale")
	return s
}

func (s session) startsBash(text string) bool {
	_, execs := s.Trace(s.Command("pentect", "exec", s.fill(text)))
	return slices.ContainsFunc(execs, func(e harness.Exec) bool { return e.Args[0] == "bash" })
}

func TestASimpleCommandStartsNoShell(t *testing.T) {
	s := newShowing(t)
	harness.Check(t, os.Chmod(s.Write("bare-script", "true\n"), 0o755))
	for text, want := range map[string]bool{
		`A=$PENTECT_T ./show`: false,
		`A="${PENTECT_T}" B=@H@ C='a b' ./show -x "y z" # note`: false,
		`A=$PENTECT_T ./show 2>&1`:                              true,
		`A=$PENTECT_T ./bare-script`:                            true,
		`A=$PENTECT_T no-such-program`:                          true,
		`A=$PENTECT_T PATH=/nowhere ./show`:                     true,
		`A=$PENTECT_T echo`:                                     true,
		`A=$PENTECT_T ./show ` + s.token:                        true,
	} {
		if got := s.startsBash(text); got != want {
			t.Errorf("%s: started bash: %v", strings.ReplaceAll(text, s.token, "TOKEN"), got)
		}
	}
}

func TestASimpleCommandKeepsToFunctionsAndStartUpFiles(t *testing.T) {
	s := newSession(t)
	for _, entry := range []string{"BASH_FUNC_id%%=() { echo mine; }", "BASH_ENV=" + s.Write("startup", "id() { echo mine; }")} {
		cmd := s.Command("pentect", "exec", "A=$PENTECT_T id")
		cmd.Env = append(slices.Clone(cmd.Env), entry)
		harness.Equal(t, s.Capture(cmd).OK(t), "mine\n")
	}
}

func TestASimpleCommandIsLoggedWithItsHost(t *testing.T) {
	s := newShowing(t)
	s.exec("A=$PENTECT_T ./show https://api.example.com/v1").OK(t)
	harness.Contains(t, s.OK("log"), "show", "api.example.com")
}

func TestRandomSimpleCommandsRunAsInBash(t *testing.T) {
	s := newShowing(t)
	g := &generator{Rand: rand.New(rand.NewPCG(1, 2))}
	word := func() string {
		if g.IntN(10) == 0 {
			return g.pick("sh*", "~", "{a,b}", "x=~", `$'a\tb'`, "$HOME", "sho[w]", "PENTECT_T")
		}
		return g.several(3, "", func() string {
			return g.pick("a", "-", "=", "é", "\xff", "!", "%", "''", `""`, `'* $x\'`, `"a\"\$\q\\ ~"`, `\ `, `\\`, "b\\\nc", "'\n'")
		})
	}
	assignment := func() string {
		name := g.pick("A=", "B=", "C=", "D=", "HOME=", "LC_ALL_=", "A+=", "UID=", "PWD=", "OLDPWD=", "TMOUT=")
		return name + g.pick("$PENTECT_X", `"${PENTECT_X}"`, "@H@", `"@H@"`, "x$PENTECT_T", `"$PENTECT_T"'"'`, "", word(), word())
	}
	shown := func(args ...string) string {
		s.Write("shown", "")
		return fmt.Sprint(s.Run(args...).Status, s.Read("shown"))
	}
	for range 150 {
		text := s.fill("T=$PENTECT_T " + g.several(2, " ", assignment) + " ./show " + g.several(3, " ", word))
		if got, want := shown("exec", text), shown("exec", "--", "bash", "-c", text); got != want {
			t.Fatalf("%s\ngave %q\nand in bash %q", text, got, want)
		}
	}
}
