//go:build unix

package clients

import (
	"fmt"
	"strings"
	"testing"

	"pentect/test/clients/driver"
	"pentect/test/harness"
	"pentect/test/provider"
)

// On a terminal Codex would hand the conversation to a shared daemon, and Claude Code asks before it trusts a folder or a key.
func TestInteractiveSession(t *testing.T) {
	forEach(t, []driver.Client{driver.Claude(), driver.Codex()}, func(t *testing.T, u *user) {
		u.Write(u.home(".claude.json"), fmt.Sprintf(`{"hasCompletedOnboarding":true,"customApiKeyResponses":{"approved":[%q]},
			"projects":{%q:{"hasTrustDialogAccepted":true}}}`, driver.Key, u.Dir))
		u.Write(u.home(".codex/config.toml"), u.Files[".codex/config.toml"]+fmt.Sprintf("[projects.%q]\ntrust_level='trusted'\n", u.Dir))
		value := harness.Token()
		handle := u.Set("API_TOKEN", value)
		u.provider.Script(provider.Do(u.Shell(digestOf(handle))), provider.Say("shown:"+handle))

		term := u.Terminal(u.Command("bash", "--norc", "-i"))
		term.Type(fmt.Sprintf("pentect %s --upstream %s 'get to work' %s\r", u.Name, u.provider.URL, strings.Join(u.Trusting, " ")))
		term.Expect("shown:" + value)
		harness.Contains(t, u.provider.Turns()[1].Result, harness.Digest(value))
		term.Type("\x1a")
		term.Expect("Stopped")
		term.Type("kill -KILL %1; echo ended $((6*7))\r")
		term.Expect("ended 42")
		u.neverSent(value)
	})
}
