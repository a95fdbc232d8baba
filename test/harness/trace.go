package harness

import (
	"encoding/hex"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// Exec is one program start that strace saw.
type Exec struct {
	Args, Env []string
}

var (
	execLine    = regexp.MustCompile(`execve(?:at)?\([^\[\n]*\[([^\]\n]*)\], \[([^\]\n]*)\]`)
	quotedBytes = regexp.MustCompile(`"([\\x0-9a-f]*)"`)
)

// Trace runs cmd under strace and returns every program start below it, however short-lived.
// It waits for all of them to end, so start the broker first.
func (s *Sandbox) Trace(cmd *exec.Cmd) (Result, []Exec) {
	s.T.Helper()
	strace := Need(s.T, "strace")
	log := filepath.Join(s.T.TempDir(), "execve")
	flags := []string{strace, "-f", "--seccomp-bpf", "-qq", "-v", "-xx", "-s", "1000000", "-e", "trace=execve,execveat", "-e", "signal=none", "-o", log, cmd.Path}
	cmd.Path, cmd.Args = strace, append(flags, cmd.Args[1:]...)
	result := s.Capture(cmd)

	var execs []Exec
	for _, match := range execLine.FindAllStringSubmatch(s.Read(log), -1) {
		execs = append(execs, Exec{s.unquote(match[1]), s.unquote(match[2])})
	}
	if len(execs) == 0 {
		s.T.Fatalf("strace saw no program start: %s", result.Stderr)
	}
	return result, execs
}

func (s *Sandbox) unquote(list string) (texts []string) {
	for _, match := range quotedBytes.FindAllStringSubmatch(list, -1) {
		text, err := hex.DecodeString(strings.ReplaceAll(match[1], `\x`, ""))
		Check(s.T, err)
		texts = append(texts, string(text))
	}
	return texts
}

// Arguments returns the argument lists of execs, one a line.
func Arguments(execs []Exec) string {
	var lines strings.Builder
	for _, started := range execs {
		lines.WriteString(strings.Join(started.Args, " ") + "\n")
	}
	return lines.String()
}
