//go:build unix

package ask_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"pentect/test/harness"
)

var (
	linkPattern   = regexp.MustCompile(`https?://\S+/[0-9a-f]{32}#\S+\n`)
	codePattern   = regexp.MustCompile(`\b[2-9A-Z]{3}-[2-9A-Z]{3}\b`)
	originPattern = regexp.MustCompile(`^https?://[^/]+`)
)

// asking is a running `pentect ask`.
type asking struct {
	s              *harness.Sandbox
	cmd            *exec.Cmd
	stdout, stderr string // the files that they go to
}

func startAsk(s *harness.Sandbox, args ...string) *asking {
	s.T.Helper()
	a := &asking{s: s, cmd: s.Command(harness.Binary(), append([]string{"ask"}, args...)...)}
	capture := func() (*os.File, string) {
		file, err := os.CreateTemp(s.Root, "output")
		harness.Check(s.T, err)
		s.T.Cleanup(func() { _ = file.Close() })
		return file, file.Name()
	}
	a.cmd.Stdout, a.stdout = capture()
	a.cmd.Stderr, a.stderr = capture()
	harness.Check(s.T, a.cmd.Start())
	return a
}

func (a *asking) link() string {
	a.s.T.Helper()
	return waitForLink(a.s, a.stderr)
}

func (a *asking) code() string { return codePattern.FindString(a.s.Read(a.stderr)) }

func (a *asking) wait() harness.Result {
	defer time.AfterFunc(harness.Patience, func() { _ = a.cmd.Process.Kill() }).Stop()
	_ = a.cmd.Wait()
	return harness.Result{Stdout: a.s.Read(a.stdout), Stderr: a.s.Read(a.stderr), Status: a.cmd.ProcessState.ExitCode()}
}

func waitForLink(s *harness.Sandbox, file string) (link string) {
	s.T.Helper()
	harness.Eventually(s.T, "a link in "+file, func() bool {
		text, _ := os.ReadFile(file)
		link = strings.TrimSpace(linkPattern.FindString(string(text)))
		return link != ""
	})
	return link
}

// fakeBrowser makes the system's browser a script that notes links in the returned file.
func fakeBrowser(s *harness.Sandbox) string {
	links := filepath.Join(s.Root, "links")
	onPath(s, "xdg-open", "#!/bin/sh\necho \"$1\" >>"+links+"\n")
	onPath(s, "open", "#!/bin/sh\nexec xdg-open \"$1\"\n")
	s.Env = append(s.Env, "DISPLAY=:99")
	return links
}

func onPath(s *harness.Sandbox, name, script string) {
	bin := filepath.Dir(s.Write(filepath.Join(s.Root, "bin", name), script))
	s.Env = append(s.Env, "PATH="+bin+":"+harness.Path())
}

// holds requires that ref gives a command exactly value.
func holds(s *harness.Sandbox, ref, value string) {
	s.T.Helper()
	s.OK("exec", "--secret-stdin", ref, "--", "sh", "-c", "test \"$(sha256sum)\" = '"+harness.Digest(value)+"  -'")
}

func freePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	harness.Check(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
