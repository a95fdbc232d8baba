//go:build linux

package install_test

import (
	"runtime"
	"testing"

	"pentect/test/harness"
)

func TestRelease(t *testing.T) {
	s := installer(t)
	harness.Need(t, "dpkg")
	s.Env = append(s.Env, "SOURCE_DATE_EPOCH=1700000000", "PLATFORM=linux/"+runtime.GOARCH)
	sums := s.Bash(`"$REPO/scripts/release" dist "$PLATFORM"`).OK(t)
	harness.Contains(t, sums, ".tar.gz\n", ".deb\n")

	again := s.Bash(`umask 077; mkdir copy; cp -r "$REPO"/* copy; TZ=Asia/Tokyo copy/scripts/release again "$PLATFORM"`).OK(t)
	harness.Equal(t, again, sums)

	s.Bash(`"$REPO/install.sh" --from dist/*.tar.gz --prefix good`).OK(t)
	runsTheMainJob(s, "$PWD/good/bin")

	s.Bash(`PATH=$PATH:/usr/sbin:/sbin; mkdir system; dpkg --root=system --log=log --force-not-root -i dist/*.deb`).OK(t)
	runsTheMainJob(s, "$PWD/system/usr/bin")

	tampered := s.Bash(`echo >>dist/*.tar.gz; "$REPO/install.sh" --from dist/*.tar.gz --prefix bad`)
	harness.Contains(t, tampered.Stderr, "does not match")
	harness.Equal(t, s.Exists("bad"), false)
}
