//go:build linux

package keep_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pentect/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// withKeyFile returns a sandbox whose store has a key file.
func withKeyFile(t *testing.T) *harness.Sandbox {
	t.Parallel()
	s := harness.New(t)
	s.UseKeyFile()
	return s
}

// in returns the same user in another folder.
func in(s *harness.Sandbox, dir string) *harness.Sandbox {
	other := *s
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(s.Root, dir)
	}
	other.Dir = dir
	harness.Check(s.T, os.MkdirAll(dir, 0o700))
	s.T.Cleanup(func() {
		stop := other.Command(harness.Binary(), "stop")
		_ = stop.Run() // the folder may be gone
	})
	return &other
}

// repository returns the same user in a new git repository with one commit.
func repository(s *harness.Sandbox, dir string) *harness.Sandbox {
	harness.Need(s.T, "git")
	r := in(s, dir)
	r.Bash(`git init -q && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m first`).OK(s.T)
	return r
}

func use(s *harness.Sandbox, ref string) harness.Result {
	s.T.Helper()
	return s.Run("exec", "--secret-stdin", ref, "--", "sha256sum")
}

// gives requires that ref stands for value, and returns the warnings.
func gives(s *harness.Sandbox, ref, value string) string {
	s.T.Helper()
	result := use(s, ref)
	if !strings.HasPrefix(result.OK(s.T), harness.Digest(value)) {
		s.T.Errorf("%s has another value", ref)
	}
	return result.Stderr
}

// projectFile returns the store's file for the only project.
func projectFile(s *harness.Sandbox) string {
	return s.HomeFile("state/store/[0-9]*/" + strings.Repeat("[0-9a-f]", 32) + ".age")
}

// snapshot returns the digest of every file of the store.
func snapshot(s *harness.Sandbox) string {
	return s.Bash(`find "$PENTECT_HOME/state/store" -type f | sort | xargs sha256sum`).OK(s.T)
}

// atTerminal runs bash text on a terminal, and answers each question in turn.
func atTerminal(s *harness.Sandbox, script string, questionsAndAnswers ...string) (screen string, status int) {
	s.T.Helper()
	term := s.Terminal(s.Command("bash", "-c", script))
	for i := 0; i < len(questionsAndAnswers); i += 2 {
		term.Expect(questionsAndAnswers[i])
		term.Type(questionsAndAnswers[i+1] + "\r")
	}
	status = term.Wait()
	return term.Screen(), status
}

// recipe returns the manual's way to recover the values with one kind of key.
func recipe(s *harness.Sandbox, comment string) string {
	harness.Need(s.T, "age")
	manual, err := os.ReadFile("../../docs/reference/store.md")
	harness.Check(s.T, err)
	_, rest, found := strings.Cut(string(manual), "\n# "+comment+"\n")
	if !found {
		s.T.Fatal("the manual has no recipe for", comment)
	}
	command, _, _ := strings.Cut(rest, "\n\n")
	return `cd "$PENTECT_HOME"/state/store/[0-9]*` + "\n" +
		strings.NewReplacer("PROJECT.age", filepath.Base(projectFile(s)), "/path/to", s.Root).Replace(command)
}
