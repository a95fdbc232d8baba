package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pentect/internal/fault"
	"pentect/project/publish"
	"pentect/shellhook"
)

// claudePrefix gets one text, which loads a snapshot of the user's shell and then has the command in an eval.
func (c *shellCall) claudePrefix() (int, error) {
	if len(c.args) != 1 {
		return fault.Status, fault.New("Claude Code called its shell prefix in an unknown way", "`pentect doctor` shows the version that was tested")
	}
	text, shim := c.args[0], func(name string) string { return filepath.Join(c.dir.bin(), name) }
	if c.env[claudePrefix] == "" && isOwnServer(text) {
		// Claude Code waits for it, and a shell would only start this program again.
		if err := c.serveMCP(); err != nil {
			return fault.Status, err
		}
		return 0, nil
	}
	if !c.isAgents(text) {
		return c.underUsersPrefix(text)
	}
	if shellhook.Mentions(text) {
		// Claude Code's grep is a function that starts its own binary under another name, which the gate cannot give a secret.
		text = strings.Replace(text, " && eval ", " && { unset -f grep 2>/dev/null; true; } && eval ", 1)
	}
	// The snapshot sets PATH to what the user's start-up files made it.
	text = strings.Replace(text, " && eval ", " && "+publish.RestorePath+" && eval ", 1)
	shell := claudeShell(c.env)
	command := envShell + "=" + quote(shell) + " exec " + quote(shim(filepath.Base(shell)), "-c", text)
	if c.env[claudePrefix] == "" {
		c.shell, c.args = shell, []string{"-c", text}
		return c.run(text)
	}
	return c.underUsersPrefix(command)
}

func isOwnServer(text string) bool {
	self, err := os.Executable()
	return err == nil && strings.ReplaceAll(text, "'", "") == self+" "+mcpCommand
}

// underUsersPrefix keeps a prefix of the user's own, which may be an audit log or a sandbox, on the outside.
func (c *shellCall) underUsersPrefix(text string) (int, error) {
	if prefix := c.env[claudePrefix]; prefix != "" {
		if _, err := exec.LookPath(prefix); err == nil {
			prefix = quote(prefix)
		}
		text = prefix + " " + quote(text)
	}
	if isProgramCall(text) {
		text = "exec " + text // or dash would stay, and take the signal that is meant to end an MCP server
	}
	return replaceProcess("/bin/sh", []string{"-c", text}, c.env.list())
}

// isProgramCall reports whether text is an installed program with literal arguments, and nothing more.
func isProgramCall(text string) bool {
	match := regexp.MustCompile(`^(?:([\w./@+-]+)|'([^']+)')(?: (?:[\w./@+=:,-]|'[^']*'|"'"|\\.)+)*$`).FindStringSubmatch(text)
	if match == nil {
		return false
	}
	_, err := exec.LookPath(match[1] + match[2])
	return err == nil
}

// claudeShell chooses as Claude Code does.
func claudeShell(env environment) string {
	preferred := slices.DeleteFunc([]string{env["CLAUDE_CODE_SHELL"], env["SHELL"]}, func(shell string) bool {
		return filepath.Base(shell) != "bash" && filepath.Base(shell) != "zsh"
	})
	return findShell(append(preferred, "zsh", "bash")...)
}
