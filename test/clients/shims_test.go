//go:build unix

package clients

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pentect/test/harness"
)

// saysHowStarted is a stand-in for a client.
const saysHowStarted = `echo "${0##*/} 99.0 under ${PENTECT__LAUNCHER:-nothing} with ${*: -1}"`

func TestShimsInEachShell(t *testing.T) {
	s := withStandIns(t, saysHowStarted)
	bin, user := filepath.Join(s.Root, "bin"), filepath.Join(s.Root, "user")
	s.Home = filepath.Join(s.Root, `it's a $home\`)
	s.Env = append(s.Env, "PENTECT_HOME="+s.Home, "SHELL=/bin/zsh")
	// As on Debian, the login file puts a folder first after it has read .bashrc. That is a link, as into a repository.
	own := map[string]string{
		"dotfiles/bashrc":          "# mine\r\nPATH=" + s.Tmp + ":$PATH\n",
		".profile":                 ". ~/.bashrc\nPATH=" + bin + ":$PATH\n",
		".config/fish/config.fish": "set -gx PATH " + bin + " $PATH\n",
	}
	for name, text := range own {
		s.Write(filepath.Join(user, name), text)
	}
	harness.Check(t, os.Symlink("dotfiles/bashrc", filepath.Join(user, ".bashrc")))
	harness.Contains(t, s.OK("shims", "install", "--no-modify-path"), "export PATH=")
	harness.Equal(t, s.Read(filepath.Join(user, ".profile")), own[".profile"])
	s.OK("shims", "install")
	s.OK("shims", "install")
	harness.Equal(t, strings.Count(s.Read(filepath.Join(user, "dotfiles/bashrc")), "pentect shims"), 1)

	inEachShell := func(want string) {
		for shell, flags := range map[string]string{"bash": "-ic", "sh": "-lc", "zsh": "-ic", "fish": "-c"} {
			harness.Contains(t, s.Capture(s.Command(harness.Need(t, shell), flags, "claude 'a b'")).Stdout, want)
		}
	}
	inEachShell("claude 99.0 under claude with a b")
	for _, name := range names {
		harness.Contains(t, s.Bash(". ~/.profile; "+name+" x").OK(t), name+" 99.0 under "+name+" with x")
	}
	harness.Contains(t, s.Bash(". ~/.profile; pi install y").OK(t), "under nothing with y")
	s.Bash("PENTECT__LAUNCHER=claude pentect shims remove").Refused(t, "refused under an AI client")

	s.OK("shims", "remove")
	inEachShell("claude 99.0 under nothing with a b")
	for name, text := range own {
		harness.Equal(t, s.Read(filepath.Join(user, name)), text)
	}
	info, err := os.Lstat(filepath.Join(user, ".bashrc"))
	harness.Check(t, err)
	harness.Equal(t, info.Mode().Type(), os.ModeSymlink)
	harness.Equal(t, s.Exists(filepath.Join(s.Home, "state", "shims")), false)
}

func TestAShimNeverCallsItself(t *testing.T) {
	s := withStandIns(t, "# not: pentect claude\n"+saysHowStarted)
	s.Write("own/claude", "#!/bin/sh\nexec pentect claude \"$@\"\n")
	s.Write("own/codex", "#!/bin/sh\nexec \""+harness.Binary()+"\" --profile=default 'codex' \"$@\"\n")
	s.Write("own/gemini", "#!/bin/sh\nname=gemini\nexec pentect $name \"$@\"\n")
	const first = "PATH=$PWD/own:$PATH "
	harness.Equal(t, s.Bash(first+"claude x").OK(t), "claude 99.0 under claude with x\n")
	harness.Equal(t, s.Bash(first+"codex x").OK(t), "codex 99.0 under codex with x\n")
	s.Bash(first+"gemini x").Refused(t, "own/gemini starts Pentect again")
}

func TestDoctorSaysWhatIsCovered(t *testing.T) {
	s := withStandIns(t, saysHowStarted)
	user := filepath.Join(s.Root, "user")
	s.Write(filepath.Join(user, ".vscode-server/extensions/anthropic.claude-code-2.1.358/package.json"), "{}")
	s.Write(filepath.Join(s.Root, "bin", "cursor"), "#!/bin/sh\n")
	doctor := func(before string) string {
		return strings.Join(strings.Fields(s.Bash(before+"pentect doctor").OK(t)), " ")
	}
	harness.Contains(t, doctor(""), "missing plain pi does not go through Pentect pentect shims install",
		"missing claude in VS Code", `"claudeCode.claudeProcessWrapper": "`+harness.Binary(), "warning Cursor")

	s.OK("shims", "install")
	s.Write(filepath.Join(user, ".vscode-server/data/Machine/settings.json"),
		"\ufeff{\r\n// mine\r\n\"claudeCode.claudeProcessWrapper\": \""+harness.Binary()+"\",}")
	harness.Contains(t, doctor(". ~/.bashrc; "), "ok plain pi goes through", "ok claude in VS Code", "ok claude 99.0 at "+s.Root+"/bin/claude")
	harness.Contains(t, doctor(""), "warning plain pi does not go through Pentect, since PATH")
}

func TestSummaryAtExit(t *testing.T) {
	s := withStandIns(t, `[[ $* == *idle ]] || curl -so /dev/null "$ANTHROPIC_BASE_URL/v1/messages" \
		-H 'Content-Type: application/json' -H "X-Claude-Code-Session-Id: $ID" -d @request; exit 3`)
	upstream, first, second := startProvider(t).URL, harness.Token(), harness.Token()
	s.Set("FIRST", first)
	s.Set("UNUSED", harness.Token())
	s.Write("request", `{"messages":[{"role":"user","content":"`+
		strings.Join([]string{first, first, s.Set("SECOND", second), "<<MADE_UP_0123456789abcdef>>"}, " ")+`"}]}`)
	onTerminal := func(command string) string {
		term := s.Terminal(s.Command("bash", "-c", command))
		harness.Equal(t, term.Wait(), 3)
		return term.Screen()
	}
	launcher := "pentect claude --upstream " + upstream
	harness.Equal(t, onTerminal("ID=a-1 "+launcher), "pentect: hid 2 secrets from the provider\r\n"+
		"pentect: to resume safely, run: "+launcher+" --resume a-1\r\n")
	harness.Contains(t, onTerminal("ID='$(x)' "+launcher), "--resume '$(x)'")
	harness.Contains(t, onTerminal("pentect --profile default claude --upstream "+upstream),
		"run: pentect --profile default claude --upstream "+upstream+" --continue")
	harness.Equal(t, onTerminal(launcher+" idle"), "")
	harness.Equal(t, s.Bash(launcher).Stderr, "")
}

func TestStatusLineThatIsTakenStays(t *testing.T) {
	s := withStandIns(t, `cat "${1#--settings=}"`)
	harness.Contains(t, s.OK("claude"), "Pentect is on")
	for _, path := range []string{".claude/settings.local.json", "../user/.claude/settings.json"} {
		file := s.Write(path, `{"statusLine":{"type":"command","command":"date"}}`)
		harness.Lacks(t, s.OK("claude"), "statusLine")
		harness.Check(t, os.Remove(file))
	}
}

func TestRemovingShimsLeavesNoFileThatTheyMade(t *testing.T) {
	s := withStandIns(t, "")
	harness.Equal(t, s.Bash(`export SHELL=/bin/bash; touch ~/.bashrc
		pentect shims install >&2 && pentect shims install >&2 && test -s ~/.profile && pentect shims remove >&2
		test -e ~/.profile || echo gone; test -e ~/.bashrc && echo kept
		pentect shims install >&2 && echo mine >> ~/.profile && pentect shims remove >&2; cat ~/.profile`).OK(t), "gone\nkept\nmine\n")
}
