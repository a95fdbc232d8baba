//go:build linux

package keep_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"pentect/test/harness"
)

func worktrees(t *testing.T) (main, linked *harness.Sandbox) {
	main = repository(withKeyFile(t), "shop")
	main.Bash(`git worktree add -q ../feature`).OK(t)
	return main, in(main, "feature")
}

func TestNoWorktreeServesWhatAnotherHasReplaced(t *testing.T) {
	main, linked := worktrees(t)
	linked.OK("exec", "--", "true") // its broker is older than the store
	for i := range 6 {
		writer, reader := main, linked
		if i%2 == 1 {
			writer, reader = linked, main
		}
		value := harness.Token()
		writer.Keep("TOKEN", value)
		gives(reader, "TOKEN", value)
	}
	oldHandle := main.Keep("TOKEN", harness.Token())
	linked.OK("forget", "--kept", "TOKEN")
	use(main, "TOKEN").Refused(t)
	use(main, oldHandle).Refused(t)
}

func TestTwoWritersLoseNothing(t *testing.T) {
	main, linked := worktrees(t)
	const each = 8
	value := func(writer, i int) string { return harness.Digest(fmt.Sprint(main.Root, writer, i)) }
	var writers sync.WaitGroup
	for writer, s := range []*harness.Sandbox{main, linked, main, linked} { // they also race to make the store
		writers.Go(func() {
			for i := range each {
				harness.Equal(t, s.Feed(value(writer, i), "set", "--keep", fmt.Sprintf("K%d_%d", writer, i)).Status, 0)
			}
		})
	}
	writers.Wait()
	main.OK("stop")
	for _, s := range []*harness.Sandbox{main, linked} {
		harness.Equal(t, strings.Count(s.OK("env", "show-bindings"), "\nK"), 4*each)
		gives(s, "K3_7", value(3, 7))
	}
}

func TestARenameLosesNothing(t *testing.T) {
	s, value := withKeyFile(t), harness.Token()
	for _, project := range []*harness.Sandbox{s, repository(s, "shop")} {
		project.Keep("TOKEN", value)
		project.OK("stop")
		harness.Check(t, os.Rename(project.Dir, project.Dir+"-renamed"))
		gives(in(s, project.Dir+"-renamed"), "TOKEN", value)
	}
}

func TestValuesSurviveGitInit(t *testing.T) {
	s, value := withKeyFile(t), harness.Token()
	s.Keep("TOKEN", value)
	gives(repository(s, s.Dir), "TOKEN", value)
	s.Bash(`git worktree add -q ../feature`).OK(t)
	gives(in(s, "feature"), "TOKEN", value)
}

func TestAMovedWorktreeSaysWhatToDo(t *testing.T) {
	main, linked := worktrees(t)
	value := harness.Token()
	main.Keep("TOKEN", value)
	harness.Check(t, os.Rename(linked.Dir, linked.Dir+"2"))
	moved := in(main, linked.Dir+"2")
	moved.Feed("x", "set", "--keep", "OTHER").Refused(t, "git worktree repair")
	moved.Bash("git worktree repair").OK(t)
	gives(moved, "TOKEN", value)
}

func TestNoOtherFolderGetsAProjectsValues(t *testing.T) {
	main, _ := worktrees(t)
	value := harness.Token()
	main.Keep("TOKEN", value)
	main.Bash(`git clone -q . ../clone; cp -r ../feature ../copied-worktree
		mkdir ../file ../link; echo "gitdir: $PWD/.git" >../file/.git; ln -s "$PWD/.git" ../link/.git`).OK(t)
	for _, dir := range []string{"clone", "copied-worktree", "file", "link"} {
		use(in(main, dir), "TOKEN").Refused(t)
	}

	// A clone in the project's own place has nothing either, though the broker still runs.
	id := strings.TrimSpace(main.Read(".git/pentect-project"))
	in(main, ".").Bash(`rm -rf shop; mv clone shop`).OK(t)
	use(main, "TOKEN").Refused(t)
	harness.Contains(t, main.OK("store", "list"), id, main.Dir)
	main.Run("store", "adopt", "../"+id).Refused(t, "no project with that ID")
	main.OK("store", "adopt", id)
	gives(main, "TOKEN", value)
}

func TestTheEndOfACIJobLosesNothing(t *testing.T) {
	s, value := withKeyFile(t), harness.Token()
	job := *s
	job.Env = append(job.Env[:len(job.Env):len(job.Env)],
		"GITLAB_CI=true", "CI_JOB_ID=1", "GITLAB_ENV="+s.Write(s.Tmp+"/job", ""))
	job.Keep("TOKEN", value)
	broker := job.BrokerPID()
	harness.Equal(t, harness.Alive(broker), true)
	harness.Check(t, os.Remove(s.Tmp+"/job"))
	harness.Eventually(t, "the job's broker to end", func() bool { return !harness.Alive(broker) })
	gives(s, "TOKEN", value)
}
