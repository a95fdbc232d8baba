//go:build linux

package fish_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"pentect/test/harness"
)

// A prompt is an interactive fish with the hook on.
type prompt struct {
	session
	*harness.Terminal
}

// ready is printed before each new prompt, and never when fish only redraws one.
const ready = "[ready]"

func (s session) prompt(before string) prompt {
	// This terminal answers no question, which fish 4 would wait for.
	s.Env = append(s.Env, "TERM=xterm", "fish_features=no-query-term")
	s.configure("config.fish", `set -g fish_greeting; set -g fish_autosuggestion_enabled 0; function fish_prompt; echo -n '$ '; end
function ready --on-event fish_prompt; echo '`+ready+`'; end
`+before+"\n"+hookLine)
	p := prompt{s, s.Terminal(s.Command(s.fish()))}
	p.result()
	return p
}

// result waits for the next prompt, and returns the screen up to there.
func (p prompt) result() string {
	p.T.Helper()
	out := p.Expect(ready)
	p.Expect("$ ")
	return out
}

// enter types keys and Enter, and requires each of the texts in what follows.
func (p prompt) enter(keys string, texts ...string) {
	p.T.Helper()
	p.Type(p.fill(keys) + "\r")
	out := p.result()
	for _, text := range texts {
		harness.Contains(p.T, out, p.fill(text))
	}
}

// finish leaves the shell, and requires that neither the screen nor a file has the token.
func (p prompt) finish() {
	p.T.Helper()
	p.Type("exit\r")
	p.Wait()
	harness.Lacks(p.T, p.Screen(), p.token)
	harness.Equal(p.T, fmt.Sprint(harness.FilesHolding(p.T, p.Root, p.token)), "[]")
}

func TestPromptRunsReferences(t *testing.T) {
	inEachFish(t, func(t *testing.T, s session) {
		s.configure("functions/auto.fish", "function auto; "+printsDigest+"end")
		s.Write("lib.fish", "function sourced; auto; echo $PENTECT_T; end")
		s.Write("d/file", "")
		p, digest := s.prompt("alias say 'echo said'"), harness.Digest(s.token)
		p.enter(`printf %s @H@ | sha256sum`, digest)
		p.enter(`V=$PENTECT_T sh -c 'test -t 0 && test -t 1 && echo "tty:$V"; exit 9'`, "tty:@H@")
		p.enter(`echo status:$status:$PENTECT_T`, "status:9:@H@")
		p.enter(`set greeting hi; function shout; string upper $greeting:$argv[1]; end`)
		p.enter(`shout a @H@; say @H@`, "HI:A", "said @H@")
		p.enter(`auto`, digest)
		p.enter(`source lib.fish`)
		p.enter(`sourced`, digest, "@H@")
		p.enter(`function f; echo $argv=@H@; end`)
		p.enter(`f a`, "a=@H@")
		p.enter(`functions -e f`)
		p.enter(`functions -q f; echo gone:$status`, "gone:1")
		p.enter(`pentect view @H@ | head -n 1`, "name:")
		p.enter(`prog @H@`, "arguments of prog")
		p.enter(`echo $PENTECT_NONE`, "unknown name NONE")
		p.enter(`echo status:$status`, "status:125")
		p.enter("for i in 1 2\recho $i=@H@\rend", "1=@H@", "2=@H@")

		p.enter(`cd d; set copy (echo $PENTECT_T); set n 1 2; set -e greeting`)
		p.enter(`echo (ls):(count $n):(count $greeting)`, "file:2:0")
		p.enter(`printf %s $copy | sha256sum`, digest)
		p.enter(`string length $copy:$copy-`, "72")
		p.enter(`set name 'printf %s $PENTECT_T'`)
		p.enter(`eval $name | sha256sum`, digest)
		p.enter(`abbr -a dg 'printf %s $PENTECT_T | sha256sum'`)
		p.Type("dg\r")
		p.Expect("sha256sum")
		p.enter("", digest)
		p.enter(`set --show | string match '*copy*'`, "|@H@|")
		p.enter(`set -x TOKEN $PENTECT_T`, "not exported")
		p.enter(`set -U kept $PENTECT_T`, "disk")
		p.Type("read -P 'say''?' line\r")
		p.Expect("say?")
		p.enter(`@H@`)
		p.enter(`echo read:$line`, "read:@H@")
		p.finish()
	})
}

func TestHistoryKeepsTheTypedLine(t *testing.T) {
	inEachFish(t, func(t *testing.T, s session) {
		p := s.prompt("")
		p.enter(`sleep 1`) // fish 3 reads its history again at most once in a second
		p.enter(`printf '%s\n' @H@ | wc -c`, "36")
		p.enter("\x1b[A", "36")
		p.enter(` echo unrecorded $PENTECT_T`)
		p.finish()
		history := s.Read(filepath.Join(s.Root, "data/fish/fish_history"))
		harness.Contains(t, history, s.fill(`- cmd: printf '%s\\n' @H@ | wc -c`))
		harness.Lacks(t, history, "__pentect", "unrecorded")
	})
}

func TestLineWithoutReferenceStartsNoProcess(t *testing.T) {
	inEachFish(t, func(t *testing.T, s session) {
		p := s.prompt("")
		p.enter(`set -g __pentect_self ./logger`)
		s.Write("logger", "#!/bin/sh\necho >>started")
		p.enter(`function f; cd .; end; f; echo true | source`)
		harness.Equal(t, s.Exists("started"), false)
		p.enter(`echo @H@`, "cannot run")
		harness.Equal(t, s.Exists("started"), true)
	})
}

func TestViModeAndOwnBindings(t *testing.T) {
	inEachFish(t, func(t *testing.T, s session) {
		p := s.prompt(`fish_vi_key_bindings; bind -M insert \n 'commandline -a " | rev"; commandline -f execute'`)
		p.enter(`echo a:@H@`, "a:@H@")
		p.Type(s.fill("echo bc:@H@\x1b"))
		p.Expect("[N]")
		p.enter("0wx", "\nc:@H@")
		p.enter(`echo $fish_bind_mode:$PENTECT_T | cut -d: -f2`, "@H@")
		p.Type("echo abc\n")
		harness.Contains(t, p.result(), "cba")
	})
}

func TestJobControl(t *testing.T) {
	inEachFish(t, func(t *testing.T, s session) {
		p := s.prompt("")
		const waits = `V=$PENTECT_T sh -c 'echo "wai""ting"; read a; echo "$a:$V"'`
		p.Type(waits + "; echo af''ter\r")
		p.Expect("waiting")
		p.Type("\x03")
		harness.Lacks(t, p.result(), "after")
		p.enter(`echo status:$status`, "status:130")

		p.Type(waits + "; set done yes\r")
		p.Expect("waiting")
		p.Type("\x1a")
		p.result()
		p.enter(`jobs`, "stopped")
		p.Type("fg\r")
		p.Expect("foreground")
		p.enter("typed", "typed:@H@")
		p.enter(`echo done:$done`, "done:yes")

		p.enter(`V=$PENTECT_T sh -c 'until [ -e go ]; do sleep 0.1; done; printf %s "$V" | sha256sum >out' &`)
		p.enter(`touch go; wait; cat out`, strings.Fields(s.digest())[0])
		p.finish()
	})
}

func TestCtrlCWhileTheTemporaryShellStarts(t *testing.T) {
	inEachFish(t, func(t *testing.T, s session) {
		// Each of these is set at another step of the start.
		for _, variable := range []string{"__pentect_link", "first", "__pentect_before"} {
			p := s.prompt(`status is-interactive || function press --on-variable ` + variable + `; kill -INT $fish_pid; sleep 0.2; end`)
			p.enter(`set first 1; set second 2`)
			p.enter(`echo "$second:$PENTECT_T" >ran`)
			p.enter(`echo "[$status $first $second $TERM]"; test -e ran; echo ran:$status`, "[130 1 2 xterm]", "ran:1")
			p.finish()
		}
	})
}

func TestPromptFollowsScriptsAndTaskRunners(t *testing.T) {
	inEachFish(t, func(t *testing.T, s session) {
		lines := append(s.StartedFiles(), "run", "dep", "outer", "m sum", "b ops/run", "onpath")
		p := s.prompt("set -p PATH $PWD/ops; alias dep=./ops/run; alias outer=dep; alias m=make; alias b=sh; alias onpath=run; " +
			"abbr -a ab ./ops/run; abbr -a own 'env echo once'")
		for _, line := range lines {
			p.enter(line, harness.Digest(s.token))
		}
		p.enter("own", "once")
		p.Type("ab\r")
		p.Expect("ops/run")
		p.enter("", harness.Digest(s.token))
		p.finish()
	})
}
