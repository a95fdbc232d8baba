//go:build linux

package bash_test

import (
	"path/filepath"
	"strings"
	"testing"

	"pentect/test/harness"
)

// A prompt is an interactive bash with the hook on.
type prompt struct {
	session
	*harness.Terminal
}

// ready is printed before each new prompt, and never when readline only redraws one.
const ready = "[ready]"

func (s session) prompt(bash, before, after string) prompt {
	s.Env = append(s.Env, "TERM=xterm", "HISTFILE="+filepath.Join(s.Root, "history"))
	rc := s.Write("rc", "PS1='$ '; PROMPT_COMMAND='echo \""+ready+"\"'\n"+before+"\n"+hookLine+"\n"+after)
	p := prompt{s, s.Terminal(s.Command(bash, "--rcfile", rc, "-i"))}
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
func (p prompt) enter(keys string, texts ...string) string {
	p.T.Helper()
	p.Type(p.fill(keys) + "\r")
	out := p.result()
	for _, text := range texts {
		harness.Contains(p.T, out, p.fill(text))
	}
	return out
}

func inEachBash(t *testing.T, before, after string, test func(t *testing.T, p prompt)) {
	t.Parallel()
	t.Run("current", func(t *testing.T) { test(t, newSession(t).prompt("bash", before, after)) })
	t.Run("4.4", func(t *testing.T) {
		s := newSession(t)
		test(t, s.prompt(s.useOldBash(), before, after))
	})
}

func TestPromptRunsReferences(t *testing.T) {
	inEachBash(t, "", "", func(t *testing.T, p prompt) {
		digest := harness.Digest(p.token)
		p.enter(`printf %s @H@ | sha256sum`, digest)
		p.enter(`!!`, digest)
		for range 3 {
			p.enter(`echo "[$PENTECT_T]"`, "[@H@]")
		}
		p.enter(`test -t 0 && V=$PENTECT_T sh -c 'test -t 0 && test -t 1 && echo "tty:$V"'`, "tty:@H@")
		p.enter(`sh -c 'exit 7' last`)
		p.enter(`echo "$?:$_:$PENTECT_T"`, "7:last:@H@")
		p.enter(`V=$PENTECT_T sh -c 'exit 9' final`)
		p.enter(`echo "$?:$_"`, "9:final")
		p.enter(`greeting=hi; shout() { echo "$greeting:${1^^}:$2"; }; alias say='shout a'`)
		p.enter(`say @H@`, "hi:A:@H@")
		p.enter(`pentect view @H@ | head -n 1`, "name:")
		p.enter(`for i in 1 2; do n=$i; echo "$i=$PENTECT_T"; done; echo "n=$n"`, "1=@H@", "2=@H@", "n=2")
		p.enter(`{ printf %s @H@; } >file; sha256sum file`, digest)
		p.enter(`f() { echo "$1=$PENTECT_T"; }`)
		p.enter(`f a`, "a=@H@")
		p.enter(`false | V=@H@ true; echo "all:${PIPESTATUS[*]}"`, "all:1 0")
		p.enter(`trap 'echo $PENTECT_T' USR1`, "would not outlast")
		p.enter(`ls @H@`, "arguments of ls")
		p.enter(`echo "status:$?"`, "status:125")
		p.enter(`echo $PENTECT_NONE`, "NONE")
		harness.Lacks(t, p.Screen(), p.token)
	})
}

func TestPromptKeepsEffectsAndNoValue(t *testing.T) {
	inEachBash(t, "", "", func(t *testing.T, p prompt) {
		p.enter(`mkdir api; cd api && ID=$(perl -pe 's/^/id:/' <<<"$PENTECT_T")`)
		p.enter(`echo "${PWD##*/} $ID"`, "api id:@H@")
		p.enter(`COPY=$(printf 'a %s' @H@)`)
		p.enter(`echo "[$COPY]"`, "[a @H@]")
		p.enter(`export V=@H@; cd ..; export SUM=$(printenv V | wc -c); list=(a 'b c'); printenv V; after=1`, "@H@")
		p.enter(`echo "[${V-}] $(printenv SUM) ${list[1]} $after $(ls -d api)"`, "[] 36 b c 1 api")
		p.enter(`eval "$(V=$PENTECT_T sh -c 'echo size=${#V}')"; echo "size:$size"`, "size:35")
		for _, line := range []string{`export V=$PENTECT_T`, `V=@H@`, `read V <<<@H@`, `V=${PENTECT_T:2}$(date); echo done`} {
			p.enter(line, "would only leave T in the shell")
		}
		p.enter(`{ set; env; history; } >state`)
		p.Type("exit\r")
		p.Wait()
		harness.Lacks(t, p.Screen(), p.token)
		harness.Equal(t, len(harness.FilesHolding(t, p.Root, p.token)), 0)
		history := p.Read(filepath.Join(p.Root, "history"))
		harness.Contains(t, history, p.fill("\nV=@H@\n"))
		harness.Lacks(t, history, "__pentect")
	})
}

func TestPromptKeepsEffectsUnderStrictOptions(t *testing.T) {
	inEachBash(t, "", "set -u -o pipefail -o noclobber", func(t *testing.T, p prompt) {
		p.enter(`size=$(printf %s $PENTECT_T | wc -c; exit 3)`)
		p.enter(`echo "size:$size:$?"`, "size:35:3")
	})
}

func TestPromptDropsTheResultsOfAnInterruptedLine(t *testing.T) {
	inEachBash(t, "", "", func(t *testing.T, p prompt) {
		// This stands for a Ctrl-C between the temporary shell's report and its adoption.
		p.enter(`saved=$(declare -f __pentect_adopt); __pentect_adopt() { :; }`)
		p.enter(`size=$(printf %s $PENTECT_T | wc -c)`)
		p.enter(`eval "$saved"; size=newer`)
		p.enter(`other=$(printf %s $PENTECT_T$PENTECT_NONE | wc -c)`, "NONE")
		p.enter(`echo "size:$size"`, "size:newer")
	})
}

func TestPromptVariableWithAHandleIsAReference(t *testing.T) {
	inEachBash(t, "", "", func(t *testing.T, p prompt) {
		digest := harness.Digest("Bearer " + p.token)
		p.enter(`T=$(perl -pe1 <<<"$PENTECT_T")`)
		p.enter(`printf %s "Bearer $T" | sha256sum`, digest)
		p.enter(`ls "$T"`, "arguments of ls")
		p.enter(`AUTH="Bearer $T"`)
		p.enter(`show() { printf %s "$AUTH" | sha256sum; }`)
		p.enter(`show`, digest)
		p.enter(`U=$(perl -pe1 <<<@H@); printf %s "Bearer $U" | sha256sum`, digest)
		p.enter(`export E=$(perl -pe1 <<<@H@)`, "not exported")
		p.enter(`echo "status:$? [$(env | grep -c ^E=)]"`, "status:125 [0]")
		p.enter(`T=plain`)
		p.enter(`ls "$T"`, "cannot access 'plain'")

		p.Write("lib.sh", `size() { echo "size:${#PENTECT_T}"; }`)
		p.enter(`source lib.sh`)
		p.enter(`size`, "size:35")
		p.Write("now.sh", `echo "size:${#PENTECT_T}"`)
		harness.Lacks(t, p.enter(`source now.sh`, "pentect exec 'source"), "size:")
		p.enter(`set >state`)
		harness.Lacks(t, p.Screen()+p.Read("state"), p.token)
	})
}

func TestPromptTakesSeveralLines(t *testing.T) {
	inEachBash(t, "trap ': mine' INT", "", func(t *testing.T, p prompt) {
		digest := harness.Digest(p.token)
		p.enter("for v in @H@; do\rprintf %s \"$v\" | sha256sum\rdone", digest)
		p.enter("\x1b[200~n=1\nprintf %s @H@ |\n  sha256sum\necho n:$n\x1b[201~", digest, "n:1")
		p.enter("\x1b[200~tr -d '\\n' <<END | sha256sum; echo after:$n\n@H@\nEND\x1b[201~", digest, "after:1")

		// Bash has parsed the first line when the reference comes.
		for _, lines := range [][2]string{{`printf %s \`, `'@H@' | sha256sum`}, {`echo "a`, `" >>once; printf %s $PENTECT_T | sha256sum`}} {
			p.Type(lines[0] + "\r")
			p.Expect("> ")
			p.Type(p.fill(lines[1]) + "\r")
			p.Expect(digest)
			p.result()
		}
		harness.Equal(t, p.Read("once"), "a\n\n")
		p.enter("trap -p INT; trap - INT", ": mine")

		// What an interrupt has dropped stays dropped.
		p.Type("touch dropped &&\r")
		p.Expect("> ")
		// Readline overlooks a signal that comes between its prompt and its read.
		harness.Eventually(t, "bash to wait for a key", func() bool { return harness.State(p.Cmd.Process.Pid) == 'S' })
		p.Type("\x03")
		p.result()
		p.enter("echo \"a\rpentect eval b!\r\" | wc -l", "3")
		p.enter(printsDigest, digest)
		harness.Equal(t, p.Exists("dropped"), false)
	})
}

func TestPromptContinuesAPaste(t *testing.T) {
	p := newSession(t).prompt("bash", "", "")
	for _, lines := range [][2]string{{"tr -d '\\n' <<END | sha256sum", "@H@\rEND"}, {"if true; then", "true\rprintf %s '@H@' | sha256sum; fi"}} {
		p.Type("\x1b[200~echo ran >>log\n" + lines[0] + "\x1b[201~\r")
		for line := range strings.SplitSeq(lines[1], "\r") {
			if line == "END" {
				p.result() // the command has been entered again
			} else {
				p.Expect("> ")
			}
			p.Type(p.fill(line) + "\r")
		}
		p.Expect(harness.Digest(p.token))
		p.result()
	}
	harness.Equal(t, p.Read("log"), "ran\nran\n")
}

func TestPromptHoldsAnUnfinishedPasteInOldBash(t *testing.T) {
	s := newSession(t)
	p := s.prompt(s.useOldBash(), "", "")
	p.Type(p.fill("\x1b[200~true\ntr -d '\\n' <<END | sha256sum\x1b[201~\r@H@\rEND\r"))
	p.Expect(harness.Digest(p.token))
}

// The stand-in has the names of bash-preexec, and like its older releases reports the first command after a prompt.
func TestPromptWithAPreexecTrap(t *testing.T) {
	const standIn = `__bp_imported=defined; PROMPT_COMMAND+='; for f in ${precmd_functions[*]}; do $f; done; armed=1'
__bp_preexec_invoke_exec() { [[ -z $armed ]] || { armed=; echo "before:$(history 1 | cut -c8-)"; }; }
trap '__bp_preexec_invoke_exec "$_"' DEBUG`
	inEachBash(t, standIn, "", func(t *testing.T, p prompt) {
		p.enter("true one", "before:true one")
		p.enter("echo @H@", "before:echo @H@")
		p.enter("true two", "before:true two")
	})
}

func TestPromptJobControl(t *testing.T) {
	inEachBash(t, "", "", func(t *testing.T, p prompt) {
		p.Write("waits", "#!/bin/sh\necho \"started\"; read -r line; echo \"$line:$V\"\n")
		p.Type("V=$PENTECT_T ./waits; touch next\r")
		p.Expect("started")
		p.Type("\x03")
		p.result()
		p.enter(`echo "status:$?"`, "status:130")
		harness.Equal(t, p.Exists("next"), false)

		p.Type("V=$PENTECT_T ./waits\r")
		p.Expect("started")
		p.Type("\x1a")
		harness.Contains(t, p.result(), "Stopped")
		p.Type("fg\r")
		p.Expect("./waits")
		p.enter("typed", "typed:@H@")

		p.Type("V=$PENTECT_T sh -c 'touch up; exec sleep 100' &\r")
		p.result()
		harness.Eventually(t, "the job", func() bool { return p.Exists("up") })
		p.enter(`kill $!; wait $!; echo "status:$?"`, "status:143")
	})
}

func TestPromptGuardsAndCompletion(t *testing.T) {
	inEachBash(t, "set -u", "", func(t *testing.T, p prompt) {
		p.Write("lib.sh", `echo "got:$PENTECT_ELSEWHERE"`)
		p.Set("ELSEWHERE", harness.Token())
		harness.Lacks(t, p.enter("source lib.sh", "PENTECT_ELSEWHERE is used in text that the hook cannot see"), "got:")
		p.Write("pipes.sh", `v=$(echo "$PENTECT_T"); echo "got:$v"`)
		harness.Lacks(t, p.enter("source pipes.sh", "cannot see"), "got:")
		p.enter("echo some-value | pentect set FRESH")
		p.Type("echo $PENTECT_FR\t")
		p.Expect("ESH")
		harness.Lacks(t, p.enter(" | wc -c", "11"), "cannot see")

		p.Type("read -ep 'Handle'? line\r")
		p.Expect("Handle?")
		p.enter("@H@")
		p.enter(`echo "line:$line"`, "line:@H@")
	})
}

func TestPromptInViMode(t *testing.T) {
	inEachBash(t, "", "set -o vi", func(t *testing.T, p prompt) {
		p.enter(printsDigest, harness.Digest(p.token))
		p.enter("\x1bk0", harness.Digest(p.token))
	})
}

func TestPromptLivesWithOthers(t *testing.T) {
	before := `trap 'commands=$((commands + 1))' DEBUG; PS0='[running]'
bind '"\C-j": " | rev\C-m"'; bind -x '"\C-o": echo "mine"'; PROMPT_COMMAND='seen=$?; '$PROMPT_COMMAND`
	after := hookLine + "\n" + `eval "$(direnv hook bash)"`
	harness.Need(t, "direnv")
	inEachBash(t, before, after, func(t *testing.T, p prompt) {
		p.Write("app/.envrc", "export FROM_DIRENV=yes")
		p.enter("direnv allow app; cd app")
		out := p.enter(`echo "$FROM_DIRENV:$PENTECT_T"; (exit 7)`, "yes:@H@")
		harness.Equal(t, strings.Count(out, "[running]"), 1)
		p.enter(`echo "seen:$seen"; trap -p DEBUG`, "seen:7", "commands + 1")
		p.Type("echo abc$((1+1))\n")
		harness.Contains(t, p.result(), "2cba")
		p.Type("\x0f")
		p.Expect("mine")
		p.enter(`PROMPT_COMMAND='echo "[rea""dy]"'; echo once >>log`)
		p.enter(printsDigest, harness.Digest(p.token))
		harness.Equal(t, strings.Count(p.Read("app/log"), "once"), 1)
	})
}

func TestPromptStartsNothingWithoutAReference(t *testing.T) {
	s := newSession(t)
	s.OK("stop")
	s.Write("spy", "#!/bin/sh\ntouch started\n")
	p := s.prompt("bash", "", "self=$__pentect_self __pentect_self=$PWD/spy")
	p.enter("ls /missing")
	p.enter(`echo "status:$?" | cat`, "status:2")
	harness.Equal(t, s.Exists("started"), false)
	// A line that may start a script needs neither a valid config nor, after an upgrade, the program.
	s.Config("not a config")
	for _, self := range []string{"$self", "/nowhere"} {
		p.enter("declare __pen''tect_self=" + self)
		p.enter(`sh -c 'echo "ran:$0"'`, "ran:sh")
	}
	s.Config("")
	harness.Equal(t, s.BrokerPID(), 0)
}

func TestPromptFollowsScriptsAndTaskRunners(t *testing.T) {
	inEachBash(t, "alias m=make; PATH=$PWD/ops:$PATH", "", func(t *testing.T, p prompt) {
		p.Write("lib.sh", "sum() { "+printsDigest+"\n}")
		for _, line := range append(p.StartedFiles(), "run", "m sum", "!!", "source lib.sh && sum") {
			p.enter(line, harness.Digest(p.token))
		}
		p.enter("{ cat ops/run; kept() { echo still here; }; } >copy")
		p.enter("kept", "still here")
		p.Type("for i in 1; do\r")
		p.Expect("> ")
		p.Type("ops/run; done\r")
		p.Expect(harness.Digest(p.token))
	})
}
