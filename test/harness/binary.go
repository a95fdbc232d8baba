package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Main is the TestMain of an end-to-end package: func TestMain(m *testing.M) { harness.Main(m) }.
func Main(m *testing.M) {
	cleanup, err := Build()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer cleanup()
	m.Run()
}

// Build builds the binary, unless scripts/test has, and puts it and the private tools on PATH.
func Build() (cleanup func(), err error) {
	cleanup = func() {}
	if Binary() == "" {
		dir, err := os.MkdirTemp("", "pentect-build-")
		if err != nil {
			return nil, err
		}
		cleanup = func() { _ = os.RemoveAll(dir) }
		build := exec.Command("go", "build", "-o", filepath.Join(dir, "pentect"), "pentect/cmd/pentect")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			cleanup()
			return nil, fmt.Errorf("building pentect: %w\n%s", err, output)
		}
		if err := os.Chmod(dir, 0o755); err != nil {
			return nil, err
		}
		_ = os.Setenv("TEST_PENTECT", filepath.Join(dir, "pentect"))
	}
	return cleanup, os.Setenv("PATH", Path()+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// Binary returns the path of the pentect under test.
func Binary() string { return os.Getenv("TEST_PENTECT") }

// Tools returns the folder in which scripts/tools installs programs.
func Tools() string {
	if tools := os.Getenv("TEST_TOOLS"); tools != "" {
		return tools
	}
	cache, _ := os.UserCacheDir()
	return filepath.Join(cache, "pentect-tools")
}

// Path returns a sandbox's PATH: pentect, the private tools and the system's own programs.
func Path() string {
	dirs := []string{filepath.Dir(Binary()), filepath.Join(Tools(), "bin"), "/usr/bin", "/bin", "/usr/sbin", "/sbin"}
	return strings.Join(dirs, string(os.PathListSeparator))
}

// Need returns the path of a program that the test cannot do without, or skips the test.
func Need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Skip(t, program+" is not installed")
	}
	return path
}

// Skip skips the test so that scripts/test reports it. Under CI=true it fails the test instead.
func Skip(t *testing.T, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s, and CI skips nothing", reason)
	}
	if log, err := os.OpenFile(os.Getenv("TEST_SKIP_LOG"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		fmt.Fprintf(log, "%s: %s\n", reason, t.Name())
		log.Close()
	}
	t.Skip(reason)
}
