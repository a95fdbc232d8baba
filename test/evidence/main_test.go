//go:build linux

// Package evidence_test tries to break the promises of docs/security.md across the whole
// binary. scripts/soak runs the same tests at greater length.
package evidence_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"pentect/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// setting returns a number that scripts/soak raises.
func setting(t *testing.T, variable string, usual int) int {
	t.Helper()
	text := os.Getenv(variable)
	if text == "" {
		return usual
	}
	number, err := strconv.Atoi(text)
	harness.Check(t, err)
	return number
}

// imported returns a sandbox whose .env has given the session the name TOKEN.
func imported(t *testing.T) (s *harness.Sandbox, value, handle string) {
	t.Helper()
	s, value = harness.New(t), harness.Token()
	s.Write(".env", "TOKEN="+value+"\n")
	return s, value, strings.TrimSpace(strings.TrimPrefix(s.OK("import"), "TOKEN="))
}

// delivers requires that ref gives a command exactly value, and returns the warnings.
func delivers(s *harness.Sandbox, ref, value string) string {
	s.T.Helper()
	result := s.Run("exec", "--secret-stdin", ref, "--", "sha256sum")
	harness.Equal(s.T, result.OK(s.T), harness.Digest(value)+"  -\n")
	return result.Stderr
}

// pieces returns parts of a token, at least one of which is in any 15 bytes of it.
func pieces(token string) (parts []string) {
	const size = 8
	for at := 0; at < len(token); at += size {
		parts = append(parts, token[min(at, len(token)-size):][:size])
	}
	return parts
}

// memoryKiB returns a figure of /proc/PID/status, such as VmHWM.
func memoryKiB(s *harness.Sandbox, pid int, field string) int {
	s.T.Helper()
	_, rest, _ := strings.Cut(s.Read("/proc/"+strconv.Itoa(pid)+"/status"), field+":")
	size, err := strconv.Atoi(strings.Fields(rest)[0])
	harness.Check(s.T, err)
	return size
}
