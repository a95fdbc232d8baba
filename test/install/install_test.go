//go:build linux

package install_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pentect/test/harness"
)

// installer returns a sandbox without pentect on its PATH, but with Go and its caches. $REPO is the checkout.
func installer(t *testing.T) *harness.Sandbox {
	t.Parallel()
	s := harness.New(t)
	repository, err := filepath.Abs("../..")
	harness.Check(t, err)
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	harness.Check(t, err)
	build, modules, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	s.Env = append(s.Env, "REPO="+repository, "GOCACHE="+build, "GOMODCACHE="+modules, "GOPROXY=off", "GOFLAGS=-buildvcs=false",
		"PATH="+filepath.Dir(harness.Need(t, "go"))+":/usr/bin:/bin")
	return s
}

func runsTheMainJob(s *harness.Sandbox, bin string) {
	s.T.Helper()
	value := harness.Token()
	s.Write(".env", "API_TOKEN="+value)
	harness.Contains(s.T, s.Bash(`PATH=`+bin+`:$PATH; pentect import .env && pentect exec 'printf %s "$PENTECT_API_TOKEN" | sha256sum'`).OK(s.T), harness.Digest(value))
}

func TestFromACheckoutAndUninstall(t *testing.T) {
	s := installer(t)
	s.Bash(`"$REPO/install.sh"`).OK(t)
	runsTheMainJob(s, "~/.local/bin")
	s.Bash(`"$REPO/install.sh" --uninstall && ! ls ~/.local/bin/*`).OK(t)
}

func TestFromAGitURL(t *testing.T) {
	s := installer(t)
	if _, err := os.Stat("../../.git"); err != nil {
		harness.Skip(t, "this copy of the source is no git repository")
	}
	s.Bash(`git config --global safe.directory '*'; bash -s -- --from "file://$REPO" --prefix='my tools' <"$REPO/install.sh"`).OK(t)
	runsTheMainJob(s, `"$PWD/my tools/bin"`)
}
