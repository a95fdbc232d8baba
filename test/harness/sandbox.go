// Package harness drives the built binary for the end-to-end tests, each in a
// home and a project folder of its own.
package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Patience is how long a test waits for anything that should happen at once.
const Patience = 60 * time.Second

// Sandbox is one user's machine: nothing of the real environment reaches it but PATH.
type Sandbox struct {
	T *testing.T
	// Root holds all the folders below.
	Root string
	// Home is PENTECT_HOME, Dir a project root and the working folder, and Tmp is TMPDIR.
	Home, Dir, Tmp string
	// Env is the environment of every command; tests may append to it.
	Env []string
}

// New returns an empty sandbox whose brokers stop when the test ends.
func New(t *testing.T) *Sandbox {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	Check(t, err)
	s := &Sandbox{T: t, Root: root,
		Home: filepath.Join(root, "pentect"), Dir: filepath.Join(root, "project"), Tmp: filepath.Join(root, "tmp")}
	user := filepath.Join(root, "user")
	for _, dir := range []string{s.Home, s.Tmp, user, filepath.Join(s.Dir, ".pentect")} {
		Check(t, os.MkdirAll(dir, 0o700))
	}
	s.Env = []string{
		"PATH=" + Path(), "HOME=" + user, "TMPDIR=" + s.Tmp, "PENTECT_HOME=" + s.Home, "LANG=C.UTF-8", "TERM=xterm",
	}
	t.Cleanup(s.stopBrokers)
	return s
}

// stopBrokers stops the project's broker. Any other ends by itself once its socket is gone.
func (s *Sandbox) stopBrokers() {
	stop := exec.Command(Binary(), "stop")
	stop.Dir, stop.Env = s.Dir, s.Env
	_ = stop.Run() // a test may have damaged the home on purpose
}

// Command prepares a program, found on the sandbox's PATH, that is killed if the test outlasts it.
func (s *Sandbox) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*Patience)
	s.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.Dir, append([]string(nil), s.Env...), Patience
	return cmd
}

// Result is what a finished command left.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Capture runs cmd to its end.
func (s *Sandbox) Capture(cmd *exec.Cmd) Result {
	s.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		Check(s.T, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Run runs pentect with no input.
func (s *Sandbox) Run(args ...string) Result {
	s.T.Helper()
	return s.Capture(s.Command(Binary(), args...))
}

// Feed runs pentect with stdin as its input.
func (s *Sandbox) Feed(stdin string, args ...string) Result {
	s.T.Helper()
	cmd := s.Command(Binary(), args...)
	cmd.Stdin = strings.NewReader(stdin)
	return s.Capture(cmd)
}

// Bash runs text in a plain bash that has pentect on its PATH.
func (s *Sandbox) Bash(text string) Result {
	s.T.Helper()
	return s.Capture(s.Command("bash", "-c", text))
}

// OK runs pentect, requires status 0 and returns stdout.
func (s *Sandbox) OK(args ...string) string {
	s.T.Helper()
	return s.Run(args...).OK(s.T)
}

// OK requires status 0 and returns stdout.
func (r Result) OK(t *testing.T) string {
	t.Helper()
	if r.Status != 0 {
		t.Fatalf("status %d\nstdout: %s\nstderr: %s", r.Status, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

// Refused requires status 125, no output, and a message with each of the given parts.
func (r Result) Refused(t *testing.T, parts ...string) {
	t.Helper()
	if r.Status != 125 || r.Stdout != "" {
		t.Fatalf("want a refusal, got status %d\nstdout: %s\nstderr: %s", r.Status, r.Stdout, r.Stderr)
	}
	Contains(t, r.Stderr, parts...)
}

// Set stores exactly value under name and returns its handle.
func (s *Sandbox) Set(name, value string) string {
	s.T.Helper()
	return strings.TrimSpace(s.Feed(value, "set", "--raw", name).OK(s.T))
}

// Write creates a file below the project folder, or at an absolute path, and returns its path.
// A file with a shebang is executable.
func (s *Sandbox) Write(path, content string) string {
	s.T.Helper()
	path, mode := s.path(path), os.FileMode(0o600)
	if strings.HasPrefix(content, "#!") {
		mode = 0o700
	}
	Check(s.T, os.MkdirAll(filepath.Dir(path), 0o700))
	// A child forked by a parallel test would keep the file open for writing, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	Check(s.T, os.WriteFile(path, []byte(content), mode))
	return path
}

// Read returns the content of a file that Write could have made.
func (s *Sandbox) Read(path string) string {
	s.T.Helper()
	content, err := os.ReadFile(s.path(path))
	Check(s.T, err)
	return string(content)
}

// Exists reports whether such a file exists.
func (s *Sandbox) Exists(path string) bool {
	_, err := os.Lstat(s.path(path))
	return err == nil
}

// Config writes the user's config.
func (s *Sandbox) Config(toml string) { s.Write(filepath.Join(s.Home, "config.toml"), toml) }

// BrokerPID returns the process id of the session's broker, or 0 if none runs.
func (s *Sandbox) BrokerPID() int {
	s.T.Helper()
	var status struct{ PID int }
	Check(s.T, json.Unmarshal([]byte(s.OK("status", "--json")), &status))
	return status.PID
}

func (s *Sandbox) path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}

// HomeFile returns the one file below PENTECT_HOME that matches pattern.
func (s *Sandbox) HomeFile(pattern string) string {
	s.T.Helper()
	paths, _ := filepath.Glob(filepath.Join(s.Home, pattern))
	if len(paths) != 1 {
		s.T.Fatalf("%s matches %q", pattern, paths)
	}
	return paths[0]
}
