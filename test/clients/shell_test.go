//go:build unix

package clients

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pentect/internal/envvar"
	"pentect/test/clients/driver"
	"pentect/test/harness"
	"pentect/test/provider"
)

func TestShellCommands(t *testing.T) {
	forEach(t, realClients, func(t *testing.T, u *user) {
		value := harness.Token() + ` "$x' \ ` + "`y`"
		handle := u.Set("API_TOKEN", value)
		printed := harness.Token()
		u.Set("PRINTED", printed)
		u.Write("notes.txt", "see "+printed+"\n")
		u.setenv("GITHUB_SHA=0") // makes Gemini CLI filter its commands' environment

		results := u.work(u.Trusting,
			u.Shell(digestOf(handle)),
			u.Shell(digestOf("$PENTECT_API_TOKEN")),
			u.Shell("cat notes.txt; exit 73"),
			u.Shell("echo started > marker; "+digestOf("<<GONE_0123456789abcdef>>")),
			u.Shell("env > environment; echo $0"),
			u.Shell(harness.Binary()+" exec --raw-stdout -- echo raw"),
			u.Shell(`/bin/echo "`+handle+`"`))
		harness.Contains(t, results[0], harness.Digest(value))
		harness.Contains(t, results[1], harness.Digest(value))
		harness.Contains(t, results[2], "see <<PRINTED_")
		if u.Name != "opencode" { // which does not tell the model a status
			harness.Contains(t, results[2], " 73")
		}
		harness.Contains(t, results[3], "pentect: ", "GONE")
		harness.Equal(t, u.Exists("marker"), false)
		harness.Contains(t, results[4], "bash")
		harness.Contains(t, results[5], "pentect: ", "--raw-stdout")
		harness.Contains(t, results[6], "pentect: ", "argument")

		environment := u.Sandbox.Read("environment")
		harness.Contains(t, environment, envvar.Launcher+"=")
		// In a sandbox, the check of commits needs the relay's door that gives no values, which is named for an empty grant.
		environment = regexp.MustCompile(`"Relay":"[^"]*/`+harness.Digest("")[:32]+`"`).ReplaceAllString(environment, "")
		harness.Lacks(t, environment, "://127.0.0.1", "launch-", "PENTECT__GATEWAY", "PENTECT__USER", value)
		// The transcript is below HOME. It has no value, so the output was masked before the client got it.
		harness.Equal(t, strings.Join(harness.FilesHolding(t, u.home(""), printed), " "), "")
		u.neverSent(value, printed, driver.Key+"\n")
	})
}

// checkSandbox runs commands in a sandbox that refuses sockets and writes outside the project.
func checkSandbox(t *testing.T, u *user, flags ...string) {
	value, other, service := harness.Token(), harness.Token(), startAPI(t)
	handle := u.Set("API_TOKEN", value)
	u.Set("OTHER", other)
	u.Write("notes.txt", other)
	u.Write("fetch", "#!/bin/sh\n"+harness.Binary()+" exec --secret-stdin \"$1\" -- sha256sum\n")
	u.Write("key.js", "process.stdout.write(process.env.PENTECT_API_TOKEN)\n")
	results := u.work(flags,
		u.Shell(digestOf(handle)+"; ./fetch OTHER"),
		u.Shell("cat notes.txt; ./fetch API_TOKEN; "+harness.Binary()+" forget OTHER"),
		u.Shell(harness.Binary()+" exec --secret-stdin OTHER -- sha256sum"),
		u.Shell(service.curl(handle)+"; touch ~/outside"),
		u.Shell(`printenv PENTECT_API_TOKEN | tr -d '\n' | sha256sum`),
		u.Shell(harness.Binary()+` exec '(while kill -0 $PPID; do sleep 0.05; done 2>/dev/null; echo late; cat notes.txt) &' | cat`),
		u.Shell(`node key.js | sha256sum`),
		u.Shell(`PENTECT_API_TOKEN="$PENTECT_API_TOKEN" node key.js | sha256sum`))
	harness.Contains(t, results[0], harness.Digest(value))
	harness.Contains(t, results[0], "only the values that its own text names")
	harness.Contains(t, results[1], "<<OTHER_", "not available in the client's sandbox")
	harness.Lacks(t, results[1], harness.Digest(value))
	harness.Contains(t, results[2], harness.Digest(other))
	harness.Contains(t, results[3], "curl: (7)")
	harness.Contains(t, results[4], harness.Digest(value))
	harness.Contains(t, results[5], "late\n<<OTHER_")
	harness.Contains(t, results[6], `PENTECT_API_TOKEN="$PENTECT_API_TOKEN" COMMAND`)
	harness.Contains(t, results[7], harness.Digest(value))
	harness.Equal(t, service.got(), "")
	harness.Equal(t, u.Exists(u.home("outside")), false)
	harness.Equal(t, len(harness.FilesHolding(t, u.home(""), other)), 0)
}

// checkCommitsInSandbox names the repository history, since a sandbox may keep .git read-only.
func checkCommitsInSandbox(t *testing.T, u *user, flags ...string) {
	value := harness.Token()
	u.Set("COPIED", value)
	u.Write("copy", value)
	u.Write("Makefile", "all:\n\tgit add $(FILE)\n\tgit -c user.name=a -c user.email=a@example.com commit -m $(FILE)\n")
	results := u.work(flags, u.Shell(`export GIT_DIR=history GIT_WORK_TREE=.; git init -q; make FILE=Makefile; make FILE=copy`))
	harness.Contains(t, results[0], "] Makefile", `COPIED in "copy"`)
}

func TestCodexDefaultSandbox(t *testing.T) {
	checkSandbox(t, newUser(t, driver.Codex()))
	checkCommitsInSandbox(t, newUser(t, driver.Codex()), "-c", "sandbox_mode=workspace-write")
}

func TestClaudeSandbox(t *testing.T) {
	harness.Need(t, "bwrap")
	harness.Need(t, "socat")
	u := newUser(t, driver.Claude())
	// The sandbox puts its sockets in TMPDIR, and their paths must be short.
	tmp, err := os.MkdirTemp("", "")
	harness.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(tmp) })
	u.setenv("TMPDIR=" + tmp)
	flags := append(u.Trusting, "--settings", `{"sandbox":{"enabled":true,"failIfUnavailable":true}}`)
	checkSandbox(t, u, flags...)
	u = newUser(t, driver.Claude())
	u.setenv("TMPDIR=" + tmp)
	checkCommitsInSandbox(t, u, flags...)
}

func TestCodexOtherWaysToAShell(t *testing.T) {
	u := newUser(t, driver.Codex())
	value := harness.Token()
	handle := u.Set("API_TOKEN", value)
	command := `{"cmd":` + provider.Quote(digestOf(handle))
	for _, result := range u.work(nil,
		driver.CodexCommand(command+`,"login":false}`),
		driver.CodexCommand(command+`,"login":false,"shell":"sh"}`),
		driver.CodexCommand(command+`,"shell":"/bin/sh"}`),
		driver.CodexCommand(command+`,"tty":true}`),
	) {
		harness.Contains(t, result, harness.Digest(value))
	}
	for _, result := range u.work(nil,
		driver.CodexCommand(command+`,"login":false,"shell":"dash"}`),
		driver.Script(`const r = await tools.exec_command({cmd: "sh", tty: true, yield_time_ms: 250});
			text(await tools.write_stdin({session_id: r.session_id, chars: `+provider.Quote(digestOf(handle)+"\n")+`}))`),
	) {
		harness.Lacks(t, result, harness.Digest(handle))
	}

	// A list of the only variables to keep drops BASH_ENV.
	u.Write(u.home(".codex/rules/default.rules"), `prefix_rule(pattern=["rm"], decision="forbidden")`)
	u.Write("kept", "")
	results := u.work(append(u.Trusting, "-c", `shell_environment_policy.include_only=["PATH"]`),
		u.Shell(digestOf(handle)), u.Shell(`rm kept; echo "`+handle+`"`))
	harness.Contains(t, results[0], harness.Digest(value))
	harness.Equal(t, u.Exists("kept"), true)
}

func TestCodexPatchesFromJavaScript(t *testing.T) {
	u := newUser(t, driver.Codex())
	value := harness.Token()
	handle := u.Set("API_TOKEN", value)
	add := func(file string) provider.Call {
		return driver.Script(`const line = "+key=" + ` + provider.Quote(handle) + `;
			text(await tools.apply_patch(["*** Begin Patch", "*** Add File: ` + file + `", line, "*** End Patch"].join("\n")))`)
	}
	u.work(nil, add("unapproved"))
	harness.Equal(t, u.Exists("unapproved"), false) // the hook's "allow" grants nothing

	u.Write("config", "key="+value+"\n")
	results := u.work(u.Trusting, add("added"),
		u.Shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: through-shell\n+key="+handle+"\n*** End Patch\nEOF"),
		u.Edit("config", "key="+handle, "key=<<API_TOKEN_0123456789abcdef>>"))
	for _, file := range []string{"added", "through-shell", "config"} {
		harness.Equal(t, u.Sandbox.Read(file), "key="+value+"\n")
	}
	harness.Contains(t, results[2], "pentect: ")
	u.neverSent(value)
}

// Codex takes its shell from the user database, so it runs with a copy of that.
func TestCodexWithOtherLoginShells(t *testing.T) {
	for shell, name := range map[string]string{harness.Need(t, "zsh"): "zsh", "/bin/sh": ""} {
		u, value := newUser(t, driver.Codex()), harness.Token()
		handle := u.Set("API_TOKEN", value)
		u.Write(u.home(".zshenv"), "GREETING=zsh\n")
		users := u.Write("passwd", fmt.Sprintf("user:x:%d:%d::%s:%s\n", os.Getuid(), os.Getgid(), u.home(""), shell))
		u.provider.Script(provider.Do(u.Shell(`echo "in $GREETING."`)), provider.Do(u.Shell(digestOf(handle))))
		u.Capture(u.Command(harness.Need(t, "bwrap"), slices.Concat([]string{"--dev-bind", "/", "/", "--ro-bind", users, "/etc/passwd",
			harness.Binary(), "codex", "--upstream", u.provider.URL}, u.Start, []string{"get to work"})...)).OK(t)
		turns := u.provider.Turns()
		harness.Contains(t, turns[1].Result, "in "+name+".")
		harness.Contains(t, turns[2].Result, harness.Digest(value))
	}
}
