package pins

import (
	"strconv"
	"strings"
	"testing"

	"pentect/test/harness"
)

func TestTheChildNeverHeldTheValue(t *testing.T) {
	f := newFixture(t)
	f.NeedRoot()
	f.Bash("mkfifo go").OK(t)
	cmd := f.Command(harness.Binary(), "exec", "--env", "TOKEN", "--secret-file", "FILE=TOKEN", "--secret-stdin", "TOKEN",
		`read -r input; kept="$input $(<$FILE) $PENTECT_TOKEN"; ./send $TOKEN >reply; cp $FILE file; env >environment; echo $$ >pid; read <go`)
	harness.Check(t, cmd.Start())
	harness.Eventually(t, "the request", func() bool { return f.Exists("pid") && strings.HasSuffix(f.Read("pid"), "\n") })
	harness.Equal(t, f.server.take(), f.value)

	child, err := strconv.Atoi(strings.TrimSpace(f.Read("pid")))
	harness.Check(t, err)
	standIn, piece := f.Read("file"), f.value[8:24]
	isStandIn(t, standIn, f.value)
	harness.Contains(t, strings.Join(f.MemoryHolding(child, standIn), " "), standIn)
	harness.Equal(t, len(f.MemoryHolding(child, piece)), 0)
	harness.Contains(t, f.Read("environment"), "TOKEN="+standIn)
	harness.Equal(t, strings.Join(harness.FilesHolding(t, f.Root, piece), " "), "")
	f.Bash("echo >go").OK(t)
	harness.Check(t, cmd.Wait())
}

func TestADaemonKeepsItsProxyUntilItEnds(t *testing.T) {
	f := newFixture(t)
	f.Bash("mkfifo go").OK(t)
	f.Write("daemon", "#!/bin/sh\nread line <go; ./send $TOKEN >reply 2>&1; echo >sent; read line <go\n")
	f.Env = append(f.Env, "SSL_CERT_FILE=own-ca.pem")
	f.Write("own-ca.pem", f.Read(f.Root+"/ca.pem"))
	heirs := func() int { return len(f.Processes("__proxy")) }
	start := func() {
		harness.Equal(t, f.Run("exec", "--env", "TOKEN", "--", "sh", "-c", "setsid ./daemon >/dev/null 2>&1 &"), harness.Result{})
		f.Bash("rm -f sent; echo >go").OK(t)
		harness.Eventually(t, "the daemon's request", func() bool { return f.Exists("sent") })
		harness.Equal(t, f.Read("reply"), "served\n")
		harness.Equal(t, f.server.take(), f.value)
		harness.Equal(t, heirs(), 1)
	}
	f.delivers(f.Run("exec", "./send $PENTECT_TOKEN"), f.value)
	harness.Equal(t, heirs(), 0)

	start()
	f.Bash("echo >go").OK(t)
	harness.Eventually(t, "the proxy to end with the daemon", func() bool { return heirs() == 0 })
	harness.Equal(t, strings.Count(f.OK("log"), "swapped"), 2)
	harness.Equal(t, f.Bash(`ls -A "$TMPDIR"`).OK(t), "")

	start()
	f.Run("stop")
	harness.Eventually(t, "the proxy to end with the session", func() bool { return heirs() == 0 })
	f.Bash("echo >go").OK(t)
}

func TestCtrlCLeavesNothingOfTheProxy(t *testing.T) {
	f := newFixture(t)
	term := f.Terminal(f.Command("bash", "-i", "-c", `pentect exec --env TOKEN -- sh -c 'echo ready; exec sleep 60'; :`))
	term.Expect("ready")
	term.Type("\x03")
	term.Wait()
	harness.Lacks(t, term.Screen(), "pentect:")
	harness.Equal(t, f.Bash(`ls -A "$TMPDIR"`).OK(t), "")
}

func TestAtThePromptAStandInWorksAndLeavesNoProxy(t *testing.T) {
	f := newFixture(t)
	f.Write("rc", "PS1='ready> '\neval \"$(pentect hook bash)\"\n")
	term := f.Terminal(f.Command("bash", "--rcfile", "rc"))
	term.Expect("ready> ")
	term.Type("./send $PENTECT_TOKEN\n")
	term.Expect("served")
	term.Expect("ready> ")
	term.Type("echo \"proxy=[$HTTPS_PROXY]\"; exit\n")
	term.Expect("proxy=[]")
	term.Wait()
	harness.Equal(t, f.server.take(), f.value)
}
