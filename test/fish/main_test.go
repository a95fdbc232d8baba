//go:build linux

// Package fish_test runs rewritten text and the hook in the real fish, in the system's and in fish 4.
package fish_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pentect/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	hookLine     = "pentect hook fish | source\n"
	printsDigest = "printf %s $PENTECT_T | sha256sum\n"
)

// A session is a sandbox with the token T in it, and a program called prog that does nothing.
type session struct {
	*harness.Sandbox
	token, handle, program string
}

func inEachFish(t *testing.T, test func(t *testing.T, s session)) {
	t.Parallel()
	for _, program := range []string{"fish", "fish-4"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			s := session{Sandbox: harness.New(t), token: harness.Token(), program: program}
			bin := filepath.Join(s.Root, "bin")
			s.Write(filepath.Join(bin, "prog"), "#!/bin/sh\n")
			harness.Check(t, os.Symlink(harness.Need(t, program), filepath.Join(bin, "fish")))
			// With this folder, fish does not start to read the manual pages.
			for _, dir := range []string{"data", "cache"} {
				s.Write(filepath.Join(s.Root, dir, "fish/generated_completions/none"), "")
			}
			// Of two that start at once and make this folder, one warns.
			harness.Check(t, os.MkdirAll(filepath.Join(s.Root, "config/fish"), 0o700))
			s.Env = append(s.Env, "PATH="+bin+string(os.PathListSeparator)+harness.Path(), "PENTECT_SESSION=fish", "LC_ALL=C.UTF-8",
				"XDG_CONFIG_HOME="+filepath.Join(s.Root, "config"), "XDG_DATA_HOME="+filepath.Join(s.Root, "data"),
				"XDG_CACHE_HOME="+filepath.Join(s.Root, "cache"))
			s.handle = s.Set("T", s.token)
			test(t, s)
		})
	}
}

// runs reports whether this fish runs a case of a long table. The system's runs a sample.
func (s session) runs(name string) bool { return s.program == "fish-4" || harness.Sampled(name) }

func (s session) fish() string { return filepath.Join(s.Root, "bin/fish") }

// configure writes one of the user's files for fish.
func (s session) configure(name, text string) {
	s.Write(filepath.Join(s.Root, "config/fish", name), text)
}

// fill puts the token's handle in the place of @H@.
func (s session) fill(text string) string { return strings.ReplaceAll(text, "@H@", s.handle) }

func (s session) exec(text string) harness.Result {
	return s.Run("exec", "--shell", "fish", s.fill(text))
}

func (s session) run(args ...string) harness.Result { return s.Capture(s.Command(s.fish(), args...)) }

// digest is what sha256sum prints for the token.
func (s session) digest() string { return harness.Digest(s.token) + "  -\n" }

// folder returns a new one within the project.
func (s session) folder(t *testing.T) string {
	dir, err := os.MkdirTemp(s.Dir, "")
	harness.Check(t, err)
	return dir
}
