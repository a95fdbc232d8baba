//go:build unix

package powershell_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"pentect/test/harness"
)

// prompt is an interactive pwsh with PSReadLine, and the hook in its profile.
type prompt struct {
	shell
	term *harness.Terminal
}

// The prompt ends the output of one line, and a title sequence marks where the output starts.
const profile = `
function prompt { [Console]::Write("{done $?}"); '> ' }
Set-PSReadLineOption -PredictionSource None -HistorySavePath "$HOME/history" -AddToHistoryHandler { param($line) [Console]::Write("` + "`e]0;start`a" + `"); $true }
` + digest + hook + hook + "function Get-Stored { d $env:PENTECT_T }\n"

func newPrompt(t *testing.T) *prompt {
	p := &prompt{shell: newShell(t)}
	p.Env = append(p.Env, "TERM=xterm")
	p.Write(filepath.Join(p.Root, "user/.config/powershell/profile.ps1"), profile)
	p.term = p.Terminal(p.Command("pwsh", "-NoLogo"))
	done := make(chan struct{})
	t.Cleanup(func() { close(done) })
	go answerCursorQueries(p.term, done)
	p.finish()
	return p
}

// answerCursorQueries does what PSReadLine needs of a real terminal.
func answerCursorQueries(term *harness.Terminal, done <-chan struct{}) {
	for answered := 0; ; {
		select {
		case <-done:
			return
		case <-time.After(3 * time.Millisecond):
		}
		for ; answered < strings.Count(term.Screen(), "\x1b[6n"); answered++ {
			_, _ = term.PTY.WriteString("\x1b[1;1R") // the shell may have ended
		}
	}
}

func (p *prompt) start(line string) {
	p.T.Helper()
	p.term.Type(strings.ReplaceAll(p.fill(line), "\n", "\r") + "\r")
	p.term.Expect("\x1b]0;start\a")
}

// finish returns the rest of a line's output, without terminal codes, and then $?.
func (p *prompt) finish() string {
	p.T.Helper()
	output := p.term.Expect("{done ") + p.term.Expect("}")
	p.term.Expect("> ")
	return strings.TrimSpace(regexp.MustCompile(`\x1b(\[[0-9;?]*[a-zA-Z]|[=>]|]0;\a)|\r`).ReplaceAllString(output, ""))
}

func (p *prompt) run(line string) string {
	p.T.Helper()
	p.start(line)
	return p.finish()
}

// clean fails the test if the token is on the screen, in a file, or anywhere that the shell can show it.
func (p *prompt) clean() {
	p.T.Helper()
	dump := `(Get-Variable | ForEach-Object { $_.Value | Format-List * -Force }), ($Error | Get-Error), (Get-ChildItem env:), (Get-History) | Out-File -Width 4000 dump.txt`
	p.run(dump)
	harness.Contains(p.T, p.Read("dump.txt"), "PENTECT_HOME")
	harness.Lacks(p.T, p.term.Screen(), p.token)
	harness.Equal(p.T, strings.Join(harness.FilesHolding(p.T, p.Root, p.token), " "), "")
}

func TestPromptRunsLinesWithReferences(t *testing.T) {
	p := newPrompt(t)
	sum := harness.Digest(p.token)
	p.Write("api/file", "")
	p.install()
	for _, c := range [][2]string{
		{`d <<T>>`, sum + "\nTrue"},
		{`Invoke-History`, ""},
		{`<<T>> | wc -c`, "35\nTrue"},
		{`d x<<T>>.y; d -k<<T>>`, harness.Digest("x"+p.token+".y") + "\n" + harness.Digest("-k"+p.token) + "\nTrue"},
		{"if ($true) {\nd $env:PENTECT_T\n}", sum + "\nTrue"},
		{`Write-Host $env:PENTECT_T; [Console]::WriteLine('<<T>>')`, p.handle + "\n" + p.handle + "\nTrue"},
		{`$env:K = <<T>>; sh -c 'test -t 0 && test -t 1 && test -t 2 && echo $K >&2; exit 7'`, p.handle + "\nFalse"},
		{`$LASTEXITCODE; Test-Path env:K`, "7\nFalse\nTrue"},
		{`cd api && $($id = "id $env:PENTECT_T"); $env:MODE = 'fast'`, "True"},
		{`$id; $env:MODE; Split-Path -Leaf $PWD; cd ..`, "id " + p.handle + "\nfast\napi\nTrue"},
		{`$key = $env:PENTECT_T; $headers = @{ Authorization = "Bearer <<T>>" }`, "True"},
		{`$key | wc -c; d $headers.Authorization; $key`, "35\n" + harness.Digest("Bearer "+p.token) + "\n" + p.handle + "\nTrue"},
		{`Import-Module Shop`, "True"},
		{`Get-Key`, "key 35 Shop\nTrue"},
		{`function Get-Sum { d $env:PENTECT_T }`, "True"},
		{`Get-Sum`, sum + "\nTrue"},
		{`& ([scriptblock]::Create('d $env:PENTECT' + '_T'))`, sum + "\nTrue"},
		{`Get-Stored`, sum + "\nTrue"},
		{`$set = [Collections.Generic.HashSet[string]]::new([string[]]<<T>>); $block = [Management.Automation.Language.Parser]::ParseInput(<<T>>, [ref]$null, [ref]$null).GetScriptBlock(); $pair = @(@{ a = <<T>> }.GetEnumerator())[0]; 1`, "1\nTrue"},
		{`$r = [pscustomobject]@{ Self = $null; Key = <<T>> }; $r.Self = $r; $m = <<T>> | Select-String .; Get-Date >$null`, "True"},
		{`$env:PENTECT_T | sh -c 'sleep 60 & echo $! >daemon; echo started'`, "started\nTrue"},
		{`Stop-Process (Get-Content daemon)`, "True"},
	} {
		if got := p.run(c[0]); c[1] == "" {
			harness.Contains(t, got, sum)
		} else if got != c[1] {
			t.Errorf("%s\n got: %q\nwant: %q", c[0], got, c[1])
		}
	}
	harness.Contains(t, p.run(`[pscustomobject]@{ Key = $env:PENTECT_T }`), "Key\n---\n"+p.handle)

	p.start(`$env:K = <<T>>; sh -c 'printf "Continue? "; read answer; echo "$answer $K"'`)
	p.term.Expect("Continue? ")
	p.term.Type("yes\r")
	harness.Contains(t, p.finish(), "yes "+p.handle)

	p.start(`$answer = Read-Host 'Name'; "$answer <<T>>"`)
	p.term.Expect("Name: ")
	p.term.Type("me\r")
	harness.Contains(t, p.finish(), "me "+p.handle)

	if runtime.GOOS == "linux" {
		// A pager reads the terminal that it opens by name, and a curses program its stdin.
		for _, keys := range []string{`"$(tty <&3)"`, "/dev/stdin"} {
			p.start(`$null = <<T>>; sh -c 'exec 3>&2; exec <` + keys + `; stty -icanon -echo <&3; echo ready; head -c1; stty icanon echo <&3'`)
			p.term.Expect("ready")
			p.term.Type("q")
			harness.Contains(t, p.finish(), "qTrue")
		}
	}

	harness.Contains(t, p.Read("../user/history"), "d "+p.handle+"\n")
	p.webResponsesStayUsable()
	p.clean()
	p.start(`d <<T>>; exit 9`)
	harness.Equal(t, p.term.Wait(), 9)
}

func (p *prompt) webResponsesStayUsable() {
	t := p.T
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/denied" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_ = json.NewEncoder(w).Encode(map[string]string{"echo": r.Header.Get("X-Echo")})
	}))
	defer server.Close()
	p.run(`$ProgressPreference = 'SilentlyContinue'; $url = '` + server.URL + `'`)
	p.run(`$page = iwr $url -Headers @{ Authorization = "Bearer <<T>>" }; $data = irm $url -Headers @{ 'X-Echo' = <<T>> } -SessionVariable session`)
	harness.Equal(t, p.run(`$page.GetType().Name; $page.StatusCode; $data.echo`), "BasicHtmlWebResponseObject\n200\n"+p.handle+"\nTrue")
	harness.Contains(t, p.run(`irm $url/denied -Headers @{ Authorization = "Bearer <<T>>" }`), "False")
	harness.Equal(t, p.run(`"$($Error[0].Exception.Response.StatusCode)"`), "Unauthorized\nTrue")
	p.run(`$page.BaseResponse.RequestMessage, $session.Headers, $Error[0].TargetObject, $Error[0].InvocationInfo.BoundParameters.Values`)
}

func TestPromptKeepsNoValueOnAnyPath(t *testing.T) {
	p := newPrompt(t)
	p.run(`$env:EMPTY = ''; $env:FULL = 'old'; $list = [Collections.ArrayList]::new(); Start-Transcript log.txt`)
	const spread = `$env:UNSET = $env:EMPTY = $env:FULL = $text = <<T>>; $table = @{ a = , [pscustomobject]@{ b = $text } }; $null = $list.Add($text); ` +
		`[uri]$uri = "http://localhost/$text"; $bytes = [Text.Encoding]::UTF8.GetBytes($text); $null = $text -match '.+'; Write-Host $text; Get-Item $text; `
	restored := func() {
		t.Helper()
		harness.Equal(t, p.run(`"$(Test-Path env:UNSET) $(Test-Path env:EMPTY) [$env:EMPTY] $env:FULL $($table.a[0].b)"`), "False True [] old "+p.handle+"\nTrue")
	}

	harness.Contains(t, p.run(spread+`throw "bad $text"`), "bad "+p.handle, "False")
	restored()
	harness.Contains(t, p.run(`"$($Error[0])"; "$($Error[1])"`), "bad "+p.handle, "Cannot find path")

	missing := p.run(spread + `try { d $env:PENTECT_MISSING } catch { 'went on' }; 'went on'`)
	harness.Contains(t, missing, "unknown name MISSING", "False")
	harness.Lacks(t, missing, "went on", harness.Digest(""))
	harness.Equal(t, p.run(`$LASTEXITCODE`), "125\nTrue")
	restored()

	// If a program dies of Ctrl-C, PowerShell may go on for a moment. So this one waits until PowerShell ends it.
	for _, wait := range []string{`'waiting'; Start-Sleep 100`, `sh -c 'trap "" INT; echo waiting; exec sleep 100'`} {
		p.start(spread + wait + `; 'went on'`)
		p.term.Expect("waiting")
		p.term.Type("\x03")
		harness.Lacks(t, p.finish(), "went on")
		restored()
	}

	harness.Contains(t, p.run(`$env:KEPT = "<<T>>"`), "would only leave a value in the shell", "False")
	p.Write("library.ps1", "function Send-Key { printf $env:PENTECT_T }\n")
	p.run(`. ./library.ps1`)
	harness.Contains(t, p.run(`Send-Key`), "arguments of printf", "False")
	p.Write("bare.ps1", "d $env:PENTECT_T\n")
	harness.Contains(t, p.run(`. ./bare.ps1`), "PENTECT_T is used in text that the hook did not start")
	p.Write("hooked.ps1", hook+"$global:result = $env:PENTECT_T; [pscustomobject]@{ Key = $result }; exit 4\n")
	harness.Contains(t, p.run(`./hooked.ps1`), "Key\n---\n"+p.handle, "False")

	p.Write("waits.ps1", p.fill(hook+"$env:UNSET = $env:EMPTY = $env:FULL = '<<T>>'; 'waiting'; Start-Sleep 100\n"))
	p.start(`./waits.ps1`)
	p.term.Expect("waiting")
	p.term.Type("\x03")
	p.finish()
	restored()

	p.run(`Stop-Transcript`)
	harness.Contains(t, p.Read("log.txt"), "\n"+p.handle+"\n")

	dead := p.run(spread + `pentect stop; $text; d <<P>>; 'went on'`)
	harness.Contains(t, dead, "the broker has stopped", "False")
	harness.Lacks(t, dead, "went on")
	harness.Equal(t, p.run(`"$(Test-Path env:UNSET) $env:FULL $((Get-Variable text).Value)"`), "False old "+p.handle+"\nTrue")
	harness.Contains(t, p.run(`d $text`), "unknown handle", "False")
	p.clean()
}

func TestCtrlCWaitsForTheCleanup(t *testing.T) {
	p := newPrompt(t)
	// The cleanup asks each new object for its text. This one answers when Ctrl-C has reached PowerShell.
	p.Write("slow.ps1", `class Slow {
  [bool]$Asked
  [string] ToString() {
    if ($this.Asked) { return '' }
    $this.Asked = $true
    [Console]::Write('cleaning')
    while (-not (Test-Path pressed)) { Start-Sleep -Milliseconds 20 }
    Start-Sleep -Milliseconds 500
    Remove-Item pressed
    return ''
  }
}`)
	p.run(`. ./slow.ps1; $env:FULL = 'old'`)
	const spread = `$env:FULL = $global:text = '<<T>>'; $env:PLAIN = $global:plain = 'kept'; $global:slow = [Slow]::new()`
	p.Write("hooked.ps1", p.fill(hook+spread))
	for _, line := range []string{spread, `./hooked.ps1; 'went on'`, `$null = foreach ($i in 1..2) { ./hooked.ps1 }; 'went on'`} {
		p.start(line)
		p.term.Expect("cleaning")
		p.term.Type("\x03")
		p.Write("pressed", "")
		harness.Lacks(t, p.finish(), "went on")
		harness.Equal(t, p.run(`"$env:FULL $((Get-Variable text).Value) $env:PLAIN $plain"`), "old "+p.handle+" kept kept\nTrue")
		p.run(`Remove-Variable slow, text, plain; Remove-Item env:PLAIN`)
	}
	p.clean()
}

func TestResultOfAnUnfinishedTaskIsMasked(t *testing.T) {
	s := newShell(t)
	s.Write("starts.ps1", hook+`$env:K = $env:PENTECT_T
$start = [Diagnostics.ProcessStartInfo]::new('sh', '-c "sleep 1; printf %s $K"')
$start.RedirectStandardOutput = $true
$global:task = [Diagnostics.Process]::Start($start).StandardOutput.ReadToEndAsync()`)
	harness.Equal(t, s.script(`./starts.ps1; "got $($task.Result)"`).OK(t), "got "+s.handle+"\n")
}

func TestHookedScriptRunsAsTheShellExits(t *testing.T) {
	s := newShell(t)
	s.Write("last.ps1", hook+`"got $env:PENTECT_T"`)
	s.script(`$null = Register-EngineEvent PowerShell.Exiting -Action { ./last.ps1 | Out-File out }`).OK(t)
	harness.Equal(t, s.Read("out"), "got "+s.handle+"\n")
}

func TestHookedScriptInAJobSaysHowToRunIt(t *testing.T) {
	s := newShell(t)
	s.Write("job.ps1", hook+`"got $env:PENTECT_T" | Out-Host`)
	result := s.script(`Start-Job { ./job.ps1; "status $LASTEXITCODE"; pentect exec -- pwsh -NoProfile -File job.ps1 } | Receive-Job -Wait`)
	shown := result.Stdout + result.Stderr
	harness.Contains(t, shown, "pentect exec -- pwsh -File", "status 125", "got "+s.handle)
	harness.Lacks(t, shown, s.token)
}

func TestScriptsAndTaskRunnersAreFollowed(t *testing.T) {
	p := newPrompt(t)
	lines, sum := p.StartedFiles(), harness.Digest(p.token)
	harness.Contains(t, p.run(lines[0]), sum)
	text := strings.Join(lines[:4], "\n")
	harness.Equal(t, strings.Count(p.script(hook+text).OK(t), sum), 4)
	harness.Contains(t, p.OK("exec", "--", "pwsh", "-NoProfile", "-File", p.Write("plain.ps1", "make sum")), sum)
}
