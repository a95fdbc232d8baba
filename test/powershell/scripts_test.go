//go:build unix

package powershell_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"pentect/test/harness"
)

// deploy uses what a real script has above and around the hook's line.
const deploy = `#!/usr/bin/env pwsh
#Requires -Version 7
using namespace System.Text
[CmdletBinding()]
param([string]$Name, [switch]$Force, [int]$Count = 2, [string]$Key = $env:PENTECT_T)
function Get-Early { $env:PENTECT_P.Length }
Add-Content once.txt 'x'
HOOK
"$Name $Force $Count $($Key.Length) $(Get-Early) $([Encoding]::UTF8.WebName)"
"$(Split-Path -Leaf $MyInvocation.MyCommand.Path) $($PSScriptRoot -eq $PWD) $($PSBoundParameters.Keys)"
'later' * 5 | pentect set LATER >$null
$env:PENTECT_LATER.Length
[pscustomobject]@{ Key = $Key }
exit 3
`

func TestScriptsKeepTheirParametersAndStatus(t *testing.T) {
	s := newShell(t)
	args := []string{"it’s $x", "--force", "-Count:5"}
	check := func(result harness.Result, file string) {
		t.Helper()
		harness.Contains(t, result.Stdout, "it’s $x True 5 35 58 utf-8\n"+file+" True Force Count Name\n25\n", "Key\n---\n"+s.handle)
		harness.Equal(t, result.Status, 3)
	}
	saved := "\ufeff" + strings.ReplaceAll(strings.Replace(deploy, "HOOK\n", hook, 1), "\n", "\r\n")
	check(s.script(saved, args...), "script.ps1")
	s.Write("saved.ps1", saved)
	check(s.Run(append([]string{"exec", "--", "pwsh", "-nop", "-ex", "Bypass", "-f", "saved.ps1"}, args...)...), "saved.ps1")
	s.Write("deploy", strings.Replace(deploy, "HOOK", "", 1))
	check(s.Run(append([]string{"exec", "--", "./deploy"}, args...)...), "deploy")
	harness.Equal(t, s.Read("once.txt"), "x\nx\nx\n")
}

func TestEveryWayOfGivingText(t *testing.T) {
	s := newShell(t)
	const text = "\"$env:PENTECT_T $($env:PENTECT_T.Length) $args $input\".Trim()\nsh -c 'exit 2'\n"
	var utf16 []byte
	for _, c := range []byte(text) {
		utf16 = append(utf16, c, 0)
	}
	piped := s.Command("pwsh", "-NoProfile", "-Command", "-")
	piped.Stdin = strings.NewReader(hook + text)
	for way, c := range map[string]struct {
		result harness.Result
		extra  string
	}{
		"hook in -Command": {s.pwsh("-Command", hook+text), ""},
		"hook on stdin":    {s.Capture(piped), ""},
		"-c":               {s.Feed("line\n", "exec", "--", "pwsh", "-nop", "-c", text), "  line"},
		"-CommandWithArgs": {s.Run("exec", "--", "pwsh", "-cwa", text, "a", "b"), " a b"},
		"-EncodedCommand":  {s.Run("exec", "--", "pwsh", "-e", base64.StdEncoding.EncodeToString(utf16)), ""},
		"stdin":            {s.Feed(text, "exec", "--", "pwsh", "-NoLogo", "-"), ""},
	} {
		if want := (harness.Result{Stdout: s.handle + " 35" + c.extra + "\n", Status: 1}); c.result.Stdout != want.Stdout || c.result.Status != want.Status {
			t.Errorf("%s gave %+v, want %+v", way, c.result, want)
		}
	}
}

func TestCallerOfAScriptGetsMaskedObjectsAndItsStatus(t *testing.T) {
	s := newShell(t)
	s.Write("ends.ps1", hook+"$null = $env:PENTECT_T; sh -c 'exit 7'")
	s.Write("exits.ps1", hook+"$null = $env:PENTECT_T; sh -c 'exit 7'; exit 0")
	s.Write("inner.ps1", hook+`
$env:KEY = $env:PENTECT_T
[pscustomobject]@{ Key = $env:KEY; Length = $env:KEY.Length; Args = "$args" }
[pscustomobject]@{ Key = $env:KEY } | Format-Table
Write-Warning $env:KEY
Write-Error $env:KEY
throw "bad $env:KEY"
`)
	result := s.script(`
$objects = [Collections.ArrayList]::new()
try { ./inner.ps1 a b 2>errors.txt 3>warnings.txt | ForEach-Object { $null = $objects.Add($_) } } catch { "$_" }
$objects[0].Key; $objects[0].Length + 1; $objects[0].Args; Test-Path env:KEY
$Error | Get-Error > dump.txt; $objects > objects.txt
./ends.ps1; "$? $LASTEXITCODE"; sh -c true; $LASTEXITCODE; ./exits.ps1; "$? $LASTEXITCODE"
`)
	harness.Equal(t, result.OK(t), "bad "+s.handle+"\n"+s.handle+"\n36\na b\nFalse\nTrue 7\n0\nTrue 0\n")
	harness.Contains(t, s.Read("errors.txt"), s.handle)
	harness.Contains(t, s.Read("warnings.txt"), s.handle)
	harness.Equal(t, strings.Join(harness.FilesHolding(t, s.Root, s.token), " "), "")
}

func TestCodeFromAStringNeverGetsAnEmptyValue(t *testing.T) {
	s := newShell(t)
	s.Write("code", `"length $($env:PENTECT_T.Length)" # $env:PENTECT_T`)
	s.Write("quoted", s.fill(`'<<T>>'.Length`))
	s.Write("harmless", "  # $env:PENTECT_T\n$env:PENTECT_MINE = $env:PENTECT_SESSION; $kept = 'ran'")
	s.Write("template", "a=\"$($env:PENTECT_T.Length)\"\nb=$env:PENTECT_T")
	seen := s.exec(`$code = Get-Content -Raw code
Invoke-Expression $code; cat code | iex; & ([scriptblock]::Create($code)); $ExecutionContext.InvokeCommand.InvokeScript($code)
$ExecutionContext.InvokeCommand.ExpandString((Get-Content -Raw template))`)
	harness.Equal(t, seen.OK(t), strings.Repeat("length 35\n", 4)+"a=\"35\"\nb="+s.handle+"\n")

	unseen := s.script(hook + `Get-Content -Raw code | iex; Invoke-Expression (Get-Content -Raw quoted); iex (Get-Content -Raw harmless); $kept`)
	harness.Equal(t, unseen.Stdout, "ran\n")
	harness.Equal(t, strings.Count(unseen.Stderr, "pentect:"), 2)
}

func TestTranscriptsAreMasked(t *testing.T) {
	s := newShell(t)
	result := s.exec(`
$key = $env:PENTECT_T
Start-Transcript first.txt >$null; Write-Host "host $key"; "output $key"; Write-Error "error $key"; Stop-Transcript >$null
(Get-Content -Raw first.txt).Contains('host <<')
Start-Transcript second.txt >$null; [pscustomobject]@{ Key = $key }; throw "bad $key"`)
	harness.Equal(t, result.Status, 1)
	harness.Contains(t, result.Stdout, "True")
	harness.Contains(t, s.Read("first.txt"), "host "+s.handle, "output "+s.handle, "error "+s.handle, "transcript end")
	harness.Contains(t, s.Read("second.txt"), s.handle)
	harness.Equal(t, strings.Join(harness.FilesHolding(t, s.Root, s.token), " "), "")
}

func TestHookLivesWithTheUsersSettings(t *testing.T) {
	s := newShell(t)
	s.Write("settings.ps1", hook+`
[Console]::OutputEncoding = [Text.UTF8Encoding]::new()
$global:WhatIfPreference, $global:ConfirmPreference = $true, 'Low'
$key = $env:PENTECT_T; $kept.WriteLine($key); $global:inner = [Console]::Out; printf '%s\n' $key.Length`)
	result := s.hidden(s.pwsh("-Command", `Set-StrictMode -Version Latest; $kept = [Console]::Out; ./settings.ps1; $inner.WriteLine('after')`))
	harness.Equal(t, result, harness.Result{Stdout: s.handle + "\n35\nafter\n"})
}

func TestScriptWithoutReferencesNeedsNoBroker(t *testing.T) {
	s := newShell(t)
	s.OK("stop")
	result, execs := s.Trace(s.Command("pwsh", "-NoProfile", "-File", s.Write("plain.ps1", hook+"$env:PENTECT_SESSION = 'other'; 'ran'")))
	harness.Equal(t, result.OK(t), "ran\n")
	harness.Equal(t, strings.Count(harness.Arguments(execs), "pentect "), 1)
	harness.Equal(t, s.BrokerPID(), 0)
}

// The way of masking that Windows needs is plain PowerShell, so it can be tried here.
func TestStreamsAreMaskedWithoutTheRelay(t *testing.T) {
	s := newShell(t)
	result := s.script(`(pentect hook powershell | Out-String).Replace('$IsWindows', '$true') | Invoke-Expression
$env:KEY = $env:PENTECT_T
[pscustomobject]@{ Key = $env:KEY } | Format-List; Write-Host $env:KEY; Write-Warning $env:KEY; Write-Error $env:KEY
sh -c 'echo $KEY; echo $KEY >&2'
throw $env:KEY`)
	harness.Equal(t, strings.Count(result.Stdout+result.Stderr, s.handle), 7)
	harness.Equal(t, result.Status, 1)
}
