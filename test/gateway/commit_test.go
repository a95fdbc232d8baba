//go:build unix

package gateway_test

import (
	"os/exec"
	"strings"
	"testing"

	"pentect/internal/envvar"
	"pentect/test/harness"
	"pentect/test/provider"
)

func TestAgentsCommitOfAStoredSecretIsStopped(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	r.Write("hooks/pre-commit", "#!/bin/sh\necho own hook in $(git config core.hooksPath); test ! -e private/fail\n")
	r.Write("release", "#!/bin/sh\nset -e\ngit commit -am release\n")
	r.Bash("chmod +x release hooks/*; git config core.hooksPath hooks").OK(t)
	for _, c := range [][2]string{
		{`git commit --allow-empty -F .env`, "API_TOKEN in its message"},
		{`cat .env >> app.py; git commit -am more`, `API_TOKEN in "app.py", line 2`},
		{`git -C private commit --no-verify -m more ../app.py`, `"app.py"`},
		{`./release`, `"app.py"`},
		{`git checkout -q app.py; cp .env copy; git add -A && sh -c 'git commit -m more'`, `"copy"`},
	} {
		result := r.agents(c[0])
		harness.Contains(t, result.Stderr, "nothing was committed", c[1])
		harness.Equal(t, result.Status, 1)
	}
	harness.Equal(t, r.Bash("git rev-list --count HEAD").OK(t), "1\n")

	advised := r.agents(`echo copy >> .gitignore; git reset -q -- copy; git commit -am "use API_TOKEN"`)
	harness.Contains(t, advised.OK(t)+advised.Stderr, "own hook in hooks\n")
	harness.Equal(t, r.agents(`touch private/fail; git commit --allow-empty -m no`).Status, 1)

	// What the user has committed is no longer added by a copy.
	r.Bash("rm private/fail; git add -f copy; git commit -qm mine").OK(t)
	r.agents(`cp copy again; git add again; git commit -m again`).OK(t)

	other := harness.Token()
	r.Set("OTHER", other)
	r.Write("app.py", other)
	a := startAgent(r.Sandbox)
	commit := a.ask(`"go"`, provider.Do(provider.Call{Tool: "Bash", Input: `{"command":"git commit -am more"}`}))
	harness.Contains(t, a.shell(commit.Input.Command), "nothing was committed")
}

func realGit(t *testing.T) string {
	path, err := exec.LookPath("git")
	harness.Check(t, err)
	return path
}

func TestCommitIsCheckedWhoeverStartsGit(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ needs, command string }{
		"make":        {"make", `make release`},
		"npm":         {"npm", `npm version --force --no-update-notifier patch`},
		"fish":        {"fish", `fish -c 'git commit -m more'`},
		"PowerShell":  {"pwsh", `pwsh -NoProfile -Command 'git commit -m more'`},
		"alias":       {"git", `git ci -m more`},
		"shell alias": {"git", `git save`},
		"variable":    {"git", `G=git; $G commit -m more`},
		"full path":   {"git", `G=` + realGit(t) + `; $G commit -m more`},
		"hooks off":   {"git", `git -c core.hooksPath=/dev/null -C . commit -n -m more`},
		"new home":    {"git", `env -u PENTECT_HOME -u PENTECT_SESSION HOME=/none git commit -m more`},
		"own config":  {"git", `GIT_CONFIG_PARAMETERS="'a.b=c'" GIT_CONFIG_COUNT=0 git commit -m more`},
		"nested":      {"git", `pentect exec -- git commit -m more`},
		"patch":       {"git", `(printf 'From: a <a@example.com>\nSubject: more\n\n---\n'; git diff --cached) > private/p; git reset -q --hard; git am private/p`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			harness.Need(t, c.needs)
			r := newRepository(t)
			r.Write("Makefile", "release:\n\tgit commit -m release\n")
			r.Write("package.json", `{"name":"shop","version":"1.0.0"}`)
			r.Bash(`git config alias.ci commit; git config alias.save '!git commit -m more'; cp .env copy; git add -A`).OK(t)
			result := r.agents(c.command)
			harness.Contains(t, result.Stderr, "nothing was committed", `API_TOKEN in "copy"`)
			harness.Equal(t, result.Status != 0, true)
			harness.Equal(t, r.Bash("git rev-list --count HEAD").OK(t), "1\n")

			r.Bash(`git am --abort; git rm -qf copy; echo >> app.py; git add -A`)
			r.agents(c.command).OK(t)
			harness.Equal(t, r.Bash("git rev-list --count HEAD").OK(t), "2\n")
		})
	}
}

func TestProgramBehindTheGatewayHasItsCommitsChecked(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	r.Bash(`cp .env copy; git add -A`).OK(t)
	harness.Contains(t, r.Bash(`pentect gateway -- git commit -m more`).Stderr, "nothing was committed")
}

// A detached job keeps the agent's environment, and a new broker would not know the values that ended with the old one.
func TestCommitIsStoppedOnceTheBrokerHasEnded(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	r.agents(`cp .env copy; git add -A; export -p > private/environment`).OK(t)
	result := r.Bash(`pentect stop; . private/environment; git commit -m more`)
	harness.Equal(t, r.Bash("git rev-list --count HEAD").OK(t), "1\n")
	harness.Contains(t, result.Stderr, "the commit cannot be checked")
	harness.Equal(t, result.Status, 1)
}

func TestMessageFromAFileIsChecked(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	r.Bash(`git checkout -qb side; git commit -q --allow-empty -m side; git checkout -q -`).OK(t)
	r.Write("private/fine", "use API_TOKEN\n")
	for _, command := range []string{
		`git tag -F FILE v1`, `git tag -F - v2 < FILE`, realGit(t) + ` tag -f -F FILE v1`, `git merge --no-ff --no-verify -F FILE side`,
		`GIT_EDITOR='cp FILE' git commit --allow-empty`, `git notes add -F FILE`, `git notes append -F FILE`,
	} {
		before := r.Bash("git for-each-ref").OK(t)
		result := r.agents(strings.ReplaceAll(command, "FILE", ".env"))
		harness.Contains(t, result.Stderr, "API_TOKEN", "write the message again")
		harness.Equal(t, result.Status != 0, true)
		harness.Equal(t, r.Bash("git merge --abort 2>/dev/null; git for-each-ref").OK(t), before)
		r.agents(strings.ReplaceAll(command, "FILE", "private/fine")).OK(t)
	}
}

func TestWhatTheUserCommittedCanBeMovedAbout(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	r.Bash(`git branch -m main; git checkout -qb side; cp .env copy; git add copy; git commit -qm mine; git tag -F .env mine
		git notes add -F .env
		git checkout -q main; echo >> app.py; git commit -qam more`).OK(t)
	for _, command := range []string{
		`git checkout -qb merged main && git merge --no-edit side`,
		`git checkout -qb picked main && git cherry-pick side`,
		`git checkout -qb rebased side && git rebase main`,
		`git checkout -qb applied side && git rebase --apply main`,
		`git checkout -q main && cat .env >> app.py && git stash && git stash drop`,
		`git checkout -qb removed side && git rm -q copy && GIT_EDITOR=true git commit -v -e -m removed`,
		`git pack-refs --all && git tag light side && git tag -d light`,
		`git notes add -m fine main && git notes remove side`,
		`git init -q private/other && cd private/other && git pull --tags ../.. side`,
	} {
		r.agents(command).OK(t)
	}
}

// The same day with and without Pentect gives the same output, with the same hooks run on the same input.
func TestGitDoesWhatItDoesWithoutPentect(t *testing.T) {
	t.Parallel()
	const hook = `#!/bin/sh
echo "${0##*/} $# $(git config core.hooksPath) $(git config a.b) $name" >> "$LOG"
case $0 in *-transaction | *-rewrite | *-push) cat >> "$LOG" ;; esac
`
	const day = `set -e; exec 2>&1
export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000' LOG=$PWD/private/log name=kept
export GIT_CONFIG_NOSYSTEM=1
rm -rf private/day private/far "$LOG"; git init -q --bare private/far; git init -q -b main private/day; cd private/day
git config user.name a; git config user.email a@example.com
git config core.hooksPath || echo unset; git rev-parse --git-path hooks; git config --list --show-scope
mkdir .husky; for h in pre-commit prepare-commit-msg commit-msg post-commit post-checkout post-merge pre-merge-commit \
  pre-rebase post-rewrite pre-push reference-transaction; do cp ../hook .husky/$h; chmod +x .husky/$h; done
git config core.hooksPath .husky; git config core.hooksPath; echo .husky > .gitignore
git add .; git -c "a.b=it's  \$x!" -C . --no-pager commit -m 'one  "two"' -m ''
git -c core.hooksPath=/dev/null commit --allow-empty -m quiet
git checkout -b side; echo a > a; git add a; echo piped | git commit -F -; git checkout main; git commit --allow-empty -m b
git rebase main side; git checkout main; git merge --no-ff -m merge side; git tag -m one v1; git tag -d v1
git worktree add -q ../far/tree side; git -C ../far/tree commit --allow-empty -m tree
git push -q ../far main; GIT commit --allow-empty -m full; GIT checkout side~; GIT push -q ../far side
git --version; git --version commit; git -c || echo $?; git none || echo $?; git log --all --oneline; cat "$LOG"`
	r := newRepository(t)
	r.Write("private/hook", hook)
	r.Write("private/day.sh", strings.ReplaceAll(day, "GIT ", realGit(t)+" "))
	harness.Equal(t, r.agents("bash private/day.sh").OK(t), r.Bash("bash private/day.sh").OK(t))
}

func TestPreCommitInstallsItsHookAndItRuns(t *testing.T) {
	t.Parallel()
	harness.Need(t, "pre-commit")
	r := newRepository(t)
	r.Write(".pre-commit-config.yaml", "repos: [{repo: local, hooks: [{id: a, name: own check, entry: 'true', language: system}]}]\n")
	result := r.agents(`pre-commit install && git add -A && git commit -m more`)
	harness.Contains(t, result.OK(t)+result.Stderr, ".git/hooks/pre-commit", "own check")
}

func TestRememberedPathOfGitWorksForTheUser(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	remembered := strings.TrimSpace(r.agents(`command -v git`).OK(t))
	r.Bash(`cp .env copy; git add -A; '` + remembered + `' commit -m mine`).OK(t)
}

// Test suites wrap the git that they find, or put it on a PATH of its own.
func TestPathOfGitServesATestSuite(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	r.Write("private/suite.sh", `set -e; exec 2>&1; cd private; mkdir wrapped linked; real=$(command -v git)
printf '#!/bin/sh\ntest -z "$WRAPPED" && WRAPPED=1 exec "%s" "$@"' "$real" > wrapped/git; chmod +x wrapped/git
ln -s "$real" linked/git; printf '#!/bin/sh\necho edited > "$1"' > linked/edit; chmod +x linked/edit
for path in "$PWD/wrapped:$PATH" "$PWD/wrapped" "${real%/*}" "$PWD/linked"; do
  PATH=$path git commit -q --allow-empty -m more
done
PATH=$PWD/linked GIT_EDITOR=edit git commit -q --allow-empty; git log --format=%s`)
	harness.Equal(t, r.agents("bash private/suite.sh").OK(t), "edited\nmore\nmore\nmore\nmore\nfirst\n")
}

func TestGuardOfAnotherVersionServesInAReadOnlyFolder(t *testing.T) {
	t.Parallel()
	harness.Need(t, "bwrap")
	r := newRepository(t)
	r.agents(`cp .env copy; git add copy`).OK(t)
	result := r.Bash(`guard=$PENTECT_HOME/run/git-guard; echo '# older' >> "$guard/hooks/prepare-commit-msg"
		` + envvar.Launcher + `=test bwrap --dev-bind / / --ro-bind "$guard" "$guard" pentect exec -- git commit -m more`)
	harness.Contains(t, result.Stderr, "nothing was committed")
}

func TestCommitThatLeavesTheGuardBehindIsRefused(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	r.Bash(`cp .env copy; git add copy`).OK(t)
	for _, command := range []string{
		`env -i git commit -m more`, `true && env -i PATH="$PATH" git -C . commit -m more`,
		`test -n HANDLE; env -i git commit -m more`, realGit(t) + ` -c core.hooksPath=/dev/null commit -m more`,
	} {
		harness.Contains(t, r.agents(command).Stderr, "without env -i")
	}
	harness.Equal(t, r.Bash("git rev-list --count HEAD").OK(t), "1\n")
	r.agents(`git reset -q; env -i git status; git commit --allow-empty -m "Refuse env -i git commit"`).OK(t)
}
