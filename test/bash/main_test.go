//go:build linux

// Package bash_test runs rewritten text and the hook in real shells.
package bash_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pentect/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const hookLine = `eval "$(pentect hook bash)"`

// awkward is a value that would do harm if it were ever read as shell text.
const awkward = "p@ss  w/rd&\"Q\\z+='7781x' $$ `touch ran` $(touch ran) * !!\n\tsecond line\n\n"

// A session is a sandbox with the token T in it.
type session struct {
	*harness.Sandbox
	token, handle string
}

func newSession(t *testing.T) session {
	t.Helper()
	t.Parallel()
	s := session{Sandbox: harness.New(t), token: harness.Token()}
	s.handle = s.Set("T", s.token)
	return s
}

// fill puts the token's handle in the place of @H@.
func (s session) fill(text string) string { return strings.ReplaceAll(text, "@H@", s.handle) }

func (s session) exec(text string) harness.Result { return s.Run("exec", s.fill(text)) }

// hooked runs text as a script that loads the hook on its first line.
func (s session) hooked(text string, args ...string) harness.Result {
	s.Write("hooked.sh", hookLine+"\n"+s.fill(text))
	return s.Capture(s.Command("bash", append([]string{"hooked.sh"}, args...)...))
}

// digest is what sha256sum prints for the token.
func (s session) digest() string { return harness.Digest(s.token) + "  -\n" }

// useOldBash makes bash 4.4 the sandbox's bash.
func (s session) useOldBash() string {
	dir := filepath.Join(s.Root, "old")
	harness.Check(s.T, os.Mkdir(dir, 0o755))
	path := filepath.Join(dir, "bash")
	harness.Check(s.T, os.Symlink(harness.Need(s.T, "bash-4.4"), path))
	s.Env = append(s.Env, "PATH="+dir+string(os.PathListSeparator)+harness.Path())
	return path
}
