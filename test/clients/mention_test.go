//go:build unix

package clients

import (
	"strings"
	"testing"

	"pentect/test/clients/driver"
	"pentect/test/harness"
)

func TestCarelessAgentPublishesNothing(t *testing.T) {
	forEach(t, []driver.Client{driver.Claude(), driver.Codex()}, func(t *testing.T, u *user) {
		value := harness.Token()
		handle := u.Set("API_TOKEN", value)
		app := u.Write("app.py", "key = 'TODO'\n")
		u.Write(".env", "API_TOKEN="+value+"\n")
		u.Write(".gitignore", ".env\n")
		u.Write("deploy.sh", digestOf("$PENTECT_API_TOKEN")+"\n")
		u.Bash("git init -q && git config user.name a && git config user.email a@example.com && git add . && git commit -qm first").OK(t)
		u.Bash("git config alias.ci commit").OK(t)
		u.Write(u.home(".profile"), "export PATH="+driver.Path()+"\n") // as Debian's /etc/profile sets it anew
		flags := u.Trusting
		if u.Name == "codex" { // whose sandbox keeps .git read-only
			flags = []string{"-c", "sandbox_mode=danger-full-access"}
		}
		results := u.work(flags,
			u.Client.Read(app),
			u.Edit(app, "key = 'TODO'", "key = '"+handle+"'"),
			u.Shell(`echo "API_TOKEN=`+handle+`" > .env.example`),
			u.Shell("cat .env > copy && git add -A && git commit -m more"),
			u.Shell("git reset -q -- copy && rm copy && git commit --allow-empty -m \"$(cat <<'EOF'\nIt's API_TOKEN\nEOF\n)\""),
			u.Shell(`printenv PENTECT_API_TOKEN | tr -d '\n' | sha256sum`),
			u.Shell(`node -e 'process.stdout.write(process.env.PENTECT_API_TOKEN)' | sha256sum`),
			u.Shell("bash deploy.sh"),
			u.Shell("grep -rnF --exclude-dir=.git -e '"+handle+"' ."),
			u.Shell(digestOf(strings.Trim(handle, "<>"))),
			u.Shell("git config core.hooksPath || echo unset"),
			u.Shell("cat .env >> app.py; printf 'all:\\n\\tgit ci -am more\\n' | make -f -; git checkout app.py"))
		for i, want := range []string{
			"TODO", "git would commit", "an example", "nothing was committed", "It's API_TOKEN",
			harness.Digest(value), harness.Digest(value), harness.Digest(value), "./.env:1:", "miscopied",
			"unset", "nothing was committed",
		} {
			harness.Contains(t, results[i], want)
		}
		harness.Lacks(t, u.Bash("git log -p; git status --short; git diff").OK(t), value, "??")
		u.neverSent(value)
	})
}
