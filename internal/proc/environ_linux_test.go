package proc

import (
	"crypto/rand"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestAProcessInExecCountsOnlyForItsOwnEnvironment(t *testing.T) {
	const again = `exec /bin/sh -c "$0" "$0"`
	word, since := rand.Text(), time.Now()
	execing, bare := exec.Command("/bin/sh", "-c", again, again), exec.Command("sleep", "60")
	execing.Env, bare.Env = []string{"LONG=" + strings.Repeat("x", 20_000) + word}, []string{}
	for _, cmd := range []*exec.Cmd{execing, bare} {
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	}
	for range 100 {
		if !AnyEnvironHas(word, since) {
			t.Fatal("the process was missed")
		}
		if AnyEnvironHas(rand.Text(), since) {
			t.Fatal("a process was taken to have a word that none has")
		}
	}
}
