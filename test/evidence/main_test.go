//go:build linux

// Package evidence_test tries to break the promises of docs/reference/security.md across the whole
// binary. scripts/soak runs the same tests at greater length. It prints the seed, which TEST_SEED sets. A seed
// repeats the choice of points, but not the machine's timing.
//
//   - The canaries run each command and its failures under strace, with new random values. They look for those values,
//     whole, in part and encoded, in each program start, each write to a file, the output, the calling shell and the
//     provider's requests. TestCanariesCatchPlantedLeaks leaks a value into each of those places, and must see it there.
//   - TestKills sends SIGKILL to a command, a gateway or their broker at a seeded point. Then nothing may have leaked
//     or been lost, and the next command has to work.
//   - Others try a full disk, damaged files, another user's account, 200 commands at once, and each limit under a cap
//     on memory.
//   - TestStoredFormats opens the files that each release wrote.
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
