//go:build linux

package zsh_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"pentect/test/harness"
)

type prompt struct {
	session
	*harness.Terminal
}

// ready is printed before each new prompt, and editing once the line editor reads keys.
const ready, editing = "[ready]", "\x1b[?2004h"

func newPrompt(t *testing.T, before, after string) prompt {
	s := newSession(t)
	s.Env = append(s.Env, "TERM=xterm")
	s.Write(".zshrc", "PS1='$ ' HISTSIZE=99 SAVEHIST=99 HISTFILE=$ZDOTDIR/history; precmd() { print '"+ready+"' }\n"+before+"\n"+hookLine+"\n"+after)
	p := prompt{s, s.Terminal(s.Command("zsh", "-d", "-i"))}
	p.result()
	return p
}

// result waits for the next prompt, and returns the screen up to there.
func (p prompt) result() string {
	p.T.Helper()
	out := p.Expect(ready)
	p.Expect(editing)
	return out
}

// enter types keys and Enter, and requires each of the texts in what follows.
func (p prompt) enter(keys string, texts ...string) string {
	p.T.Helper()
	p.Type(p.fill(keys) + "\r")
	out := p.result()
	for _, text := range texts {
		harness.Contains(p.T, out, p.fill(text))
	}
	harness.Lacks(p.T, out, p.token, "__pentect")
	return out
}

func TestPromptRunsReferences(t *testing.T) {
	p := newPrompt(t, `alias -g S='| sha256sum'; alias ls='ls -d'`, `sum() { print -rn $PENTECT_T S }`)
	p.enter(`print -rn @H@ | sha256sum`, p.digest())
	p.enter(`!!`, p.digest())
	p.enter("\x1b[A", p.digest())
	p.enter(`sum`, p.digest())
	p.enter(`print -rn $PENTECT_T S; ls /`, p.digest(), "/\r\n")
	p.enter(`prog $PENTECT_T`, "pentect: ")
	p.enter(`print "[$?]"`, "[125]")
	p.enter(`V=$PENTECT_T sh -c 'test -t 0 && test -t 1 && echo "tty:$V"; exit 9' final`, "tty:@H@")
	p.enter(`print "$?:$_"`, "9:final")
	p.enter(`typeset -A m=(k v); a=(1 '2 3'); shout() { print "$m[k]:$a[2]:${1:u}:$2" }; alias say='shout a'; setopt extendedglob`)
	p.enter(`say @H@; [[ $PENTECT_T == ?## ]] && print ma''tch`, "v:2 3:A:@H@", "match")
	p.enter(`for i in 1 2; do n=$i; print "$i=$PENTECT_T"; done; print "n=$n"`, "1=@H@", "2=@H@", "n=2")
	p.enter(`g() { print -rn $PENTECT_T | sha256sum }`)
	p.enter(`g`, p.digest())
	p.enter(`export V=$PENTECT_T`, "would only leave")
	p.Write("lib", "V=$PENTECT_T\n")
	p.enter(`source ./lib`, "cannot see")
	p.enter(`print $options[aliases]$options[banghist]`, "onon")
	p.Type("exit\r")
	p.Wait()
	harness.Contains(t, p.Read("history"), p.fill("print -rn @H@ | sha256sum\n"), "\nprog $PENTECT_T\n")
	harness.Lacks(t, p.Read("history"), "__pentect")
}

func TestComputedTextNeverGetsAnEmptyValue(t *testing.T) {
	p := newPrompt(t, `inner() { eval "$(<text)" }; outer() { (($#)) || outer 1; inner }; alias e=eval o=outer`, "")
	p.Write("text", `print "got:$PENTECT_T"`)
	for _, line := range []string{
		`eval "$(<text)"`, `cat text | source /dev/stdin`, `for i in 1; do eval "$(cat text)"; done`, `inner`, `o`, `e "$(<text)"`,
	} {
		harness.Lacks(t, p.enter(line, "PENTECT_T is used in text that the hook cannot see"), "got:")
	}
	p.enter(`eval 'print $((40 + 2))'`, "42")
	p.enter(`print "left:${#${(k)parameters[(I)PENTEC?_T]}}"`, "left:0")
	p.enter(`eval 'print -rn $PENTECT_T' | sha256sum`, p.digest())
}

func TestAFilledVariableIsAReference(t *testing.T) {
	p := newPrompt(t, "", "")
	p.enter(`T=$(print -r $PENTECT_T); list=(a "$(print -r $PENTECT_T)"); cd $(print bin${PENTECT_T:+})`)
	p.enter(`print -rn $T | sha256sum`, p.digest())
	p.enter(`print -rn $list[2] | sha256sum; print ${PWD:t}:$#list`, p.digest(), "bin:2")
	p.enter(`prog $T`, "pentect: ")
	harness.Equal(t, len(p.MemoryHolding(p.Cmd.Process.Pid, p.token)), 0)
}

func TestPromptTakesSeveralLines(t *testing.T) {
	p := newPrompt(t, "", "")
	p.Type(p.fill("print -rn @H@ |\r"))
	p.Expect(editing)
	p.enter("sha256sum", p.digest())
	p.Type("for i in 1; do\r")
	p.Expect(editing)
	p.Type("print -rn $PENTECT_T | sha256sum; done\r")
	p.Expect(p.digest())
	p.result()
	p.enter("\x1b[200~head -c-1 <<E | sha256sum\n$PENTECT_T\nE\nprint pas''ted\x1b[201~", p.digest(), "pasted")
	p.Type("print $PENTECT_T \\\r")
	p.Expect(editing)
	p.Type("\x03")
	p.result()
	harness.Lacks(t, p.enter("print cle''an", "clean"), p.handle)
}

func TestPromptLivesWithOtherWidgets(t *testing.T) {
	const plugins = `bindkey -v; KEYTIMEOUT=1; setopt ksharrays nounset
zle-line-finish() { ((++finished)) }; zle -N zle-line-finish
accept() { ((++accepted)); zle .accept-line }; zle -N accept-line accept`
	p := newPrompt(t, "finished=0 accepted=0 hooked=0", plugins)
	p.enter(`print -rn @H@ | sha256sum`, p.digest())
	p.enter(`unsetopt ksharrays; autoload add-zle-hook-widget; late() { ((++hooked)) }; add-zle-hook-widget line-finish late`)
	p.enter("print -rn $PENTECT_T | sha256sumx\x1bx", p.digest())
	p.enter(`print $finished:$accepted:$hooked`, "4:4:2")
}

func TestPromptHasJobControl(t *testing.T) {
	p := newPrompt(t, "", "")
	p.Type(`V=$PENTECT_T sh -c 'echo sta""rted; read x; echo "$x:$V"; exec sleep 600'` + "\r")
	p.Expect("started")
	p.Type("\x1a")
	harness.Contains(t, p.result(), "suspended")
	p.Type("fg\r")
	p.Expect("continued")
	p.Type("more\r")
	p.Expect("more:" + p.handle)
	p.Type("\x03")
	p.result()
	p.enter(`print "[$?]"`, "[130]")
}

func TestAPlainLineStartsNoProcess(t *testing.T) {
	p := newPrompt(t, "", "")
	// The faults of all children that have been waited for.
	childFaults := func() string {
		stat, err := os.ReadFile("/proc/" + strconv.Itoa(p.Cmd.Process.Pid) + "/stat")
		harness.Check(t, err)
		return strings.Fields(string(stat))[10]
	}
	before := childFaults()
	p.enter(`x=1; print -r "a $x" && cd .`, "a 1")
	p.enter(`again() { (($#)) || again 1 }`)
	p.enter(`again; : * @ '] [' '$(print x)'; print $((40 + 2))`, "42")
	harness.Equal(t, childFaults(), before)
	p.enter(`print $PENTECT_T`)
	harness.Equal(t, childFaults() == before, false)
}

func TestPromptFollowsScriptsAndTaskRunners(t *testing.T) {
	p := newPrompt(t, "alias m=make; path=($PWD/ops $path)", "")
	p.Write("lib", "sum() { print -rn $PENTECT_T | sha256sum }")
	p.Write("login", "V=$PENTECT_T")
	for _, line := range append(p.StartedFiles(), "run", "m sum", "!!", "source ./lib && sum", ". ./login; : $PENTECT_T; print -rn $V | sha256sum") {
		p.enter(line, p.digest())
	}
	p.Type("for i in 1; do\r")
	p.Expect(editing)
	p.Type("ops/run; done\r")
	p.Expect(p.digest())
}
