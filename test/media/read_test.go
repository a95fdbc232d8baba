//go:build unix

package media_test

import (
	"strings"
	"testing"

	"pentect/test/harness"
)

func TestRead(t *testing.T) {
	s := newSession(t, "")
	value := token(1, 35)
	handle := s.Set("KEY", value)
	shown := terminal(t, "$ cat notes\n«"+value+"»\n$ make deploy")

	s.Write("shot.jpg", string(asJPEG(t, shown)))
	result := s.Run("read", "shot.jpg", "-o", "safe.png")
	harness.Equal(t, result.OK(t), "")
	harness.Contains(t, result.Stderr, handle)
	harness.Equal(t, strings.HasPrefix(s.Read("safe.png"), "\x89PNG"), true)
	shown.checkCovered(t, []byte(s.Read("safe.png")))
	s.Terminal(s.Command("pentect", "read", "shot.jpg")).Expect("name a file with -o")

	clean := string(asPNG(t, terminal(t, "$ make deploy")))
	s.Write("clean.png", clean)
	harness.Equal(t, s.OK("read", "clean.png") == clean, true)

	s.Write("broken.png", clean[:100])
	s.Run("read", "broken.png", "-o", "never.png").Refused(t, "cannot inspect broken.png")

	s.Write("clean.pdf", string(document{text: "Runbook"}.pdf(t)))
	harness.Contains(t, s.OK("read", "clean.pdf"), "Runbook")
	s.Write("key.pdf", string(document{text: "use " + value, figure: shown}.pdf(t)))
	harness.Contains(t, s.OK("read", "key.pdf"), "use "+handle, "make deploy")
	s.Run("read", "key.pdf", "-o", "never.pdf").Refused(t, ".txt")
	harness.Equal(t, s.Exists("never.png") || s.Exists("never.pdf"), false)

	s.Write("notes.txt", "use "+value)
	s.OK("read", "notes.txt", "-o", "safe.txt")
	harness.Equal(t, s.Read("safe.txt"), "use "+handle)
}

func TestNoFileIsWrittenWhileReading(t *testing.T) {
	s := newSession(t, "")
	s.Write("key.pdf", string(document{text: "Runbook", figure: terminal(t, "$ make deploy")}.pdf(t)))
	s.Capture(s.Command(harness.Need(t, "strace"), "-f", "--seccomp-bpf", "-e", "trace=openat,creat", "-o", "trace", harness.Binary(), "read", "key.pdf")).OK(t)
	harness.Contains(t, s.Read("trace"), "traineddata")
	for line := range strings.Lines(s.Read("trace")) {
		// Fontconfig may refresh its cache.
		if (strings.Contains(line, "O_CREAT") || strings.Contains(line, "O_TMPFILE")) && !strings.Contains(line, "fontconfig") {
			t.Errorf("a file was created: %s", line)
		}
	}
}
