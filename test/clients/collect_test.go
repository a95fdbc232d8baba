//go:build unix

package clients

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"pentect/bindings"
	"pentect/internal/ask/asktest"
	"pentect/test/clients/driver"
	"pentect/test/harness"
	"pentect/test/provider"
)

// answerPage plays the person: it waits for the browser to be given a link, and enters value there.
func answerPage(t *testing.T, linkFile, value string) {
	for deadline := time.Now().Add(harness.Patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if link, _ := os.ReadFile(linkFile); strings.HasSuffix(string(link), "\n") {
			if err := asktest.Submit(strings.TrimSpace(string(link)), map[string]string{"DEPLOY_KEY": value}); err != nil {
				t.Error(err)
			}
			return
		}
	}
	t.Error("no browser was opened")
}

func TestCollectedValueIsUsedByItsHandle(t *testing.T) {
	forEach(t, driver.All(), func(t *testing.T, u *user) {
		value, linkFile := harness.Token(), filepath.Join(u.Root, "link")
		u.setenv("BROWSER=" + u.Write(filepath.Join(u.Root, "browser"), "#!/bin/sh\necho \"$1\" > "+linkFile+"\n"))
		flags := u.Trusting
		if u.Name == "codex" {
			flags = append(flags, "-c", "mcp_servers.pentect.default_tools_approval_mode=approve")
		}
		u.provider.Script(
			provider.Do(u.MCP("collect_secret", `{"secrets":[{"name":"DEPLOY_KEY"}],"reason":"to deploy"}`)),
			func(r provider.Request) provider.Reply {
				id := regexp.MustCompile(`request_id\W+([\w-]+)`).FindStringSubmatch(r.Result)
				if id == nil {
					return provider.Reply{Text: "no request: " + r.Result}
				}
				answerPage(t, linkFile, value)
				return provider.Do(u.MCP("await_secret", driver.Object("request_id", id[1])))(r)
			},
			func(r provider.Request) provider.Reply {
				for match := range bindings.FindHandles([]byte(r.Result)) {
					return provider.Do(u.Shell(digestOf(match.Handle.String())))(r)
				}
				return provider.Reply{Text: "no handle: " + r.Result}
			})
		result := u.launch(u.Start, []string{"deploy it"}, flags)
		harness.Contains(t, result.Stdout, "done")
		turns := u.provider.Turns()
		harness.Contains(t, turns[len(turns)-1].Result, harness.Digest(value))
		// It would get around the client's rules for commands.
		harness.Lacks(t, turns[0].Text, "pentect__exec", "pentect_exec")
		u.neverSent(value)
		harness.Equal(t, strings.Join(harness.FilesHolding(t, u.Root, value), " "), "")
	})
}
