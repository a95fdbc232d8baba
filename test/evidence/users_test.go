//go:build linux

package evidence_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pentect/test/harness"
)

// shared returns a sandbox whose folders, up to PENTECT_HOME itself, any user can enter, and a way to run bash as another user.
func shared(t *testing.T) (s *harness.Sandbox, asStranger func(script string) harness.Result) {
	t.Parallel()
	s = harness.New(t)
	s.NeedRoot()
	for _, dir := range []string{filepath.Dir(s.Root), s.Root, s.Home, s.Dir, s.Dir + "/.pentect"} {
		harness.Check(t, os.Chmod(dir, 0o755))
	}
	return s, func(script string) harness.Result {
		return s.Capture(harness.AsNobody(s.Command("bash", "-c", script)))
	}
}

func TestAnotherUserGetsNothing(t *testing.T) {
	s, asStranger := shared(t)
	value := harness.Token()
	s.Write(".env", "TOKEN="+value)
	s.Bash("umask 0; pentect import").OK(t)
	startGateway(s, newProvider(t).URL).post(message(value), 200)

	for _, command := range []string{"exec --env TOKEN -- printenv TOKEN", "env show-bindings", "set TOKEN <<<theirs", "forget TOKEN", "log", "stop"} {
		if result := asStranger("pentect " + command); result.Status != 125 || result.Stdout != "" {
			t.Errorf("%s: %+v", command, result)
		}
	}
	for _, pattern := range []string{"state", "run", "state/identity.key", "state/*.pointers", "state/*.traces", "state/activity.log"} {
		harness.Contains(t, asStranger("cat "+s.HomeFile(pattern)).Stderr, "Permission denied")
	}
	harness.Contains(t, asStranger("curl -v -m 60 --unix-socket /proc/self/cwd/../pentect/run/"+filepath.Base(s.HomeFile("run/*.sock"))+" http://localhost").Stderr, "Permission denied")
	delivers(s, "TOKEN", value)
}

func TestAnotherUserCannotPlantAFolder(t *testing.T) {
	for name, plant := range map[string]string{
		"state":           "mkdir -m 700 $PENTECT_HOME/state",
		"sockets":         "mkdir -m 777 $PENTECT_HOME/run",
		"link to a state": "mkdir -m 700 $PENTECT_HOME/theirs; ln -s theirs $PENTECT_HOME/state",
		"their broker":    "pentect exec -- true",
	} {
		t.Run(name, func(t *testing.T) {
			s, asStranger := shared(t)
			harness.Check(t, os.Chmod(s.Home, 0o777|os.ModeSticky))
			asStranger(plant).OK(t)
			defer asStranger("pentect stop")
			s.Feed(harness.Token(), "set", "TOKEN").Refused(t, s.Home)
			harness.Equal(t, strings.TrimSpace(s.Bash(`find "$PENTECT_HOME" -mindepth 1 -user root`).OK(t)), "")
		})
	}
}
