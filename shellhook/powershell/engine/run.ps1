# The steps of a run. Invoke-Pentect in hook.ps1 calls them in order.

function New-Run([RunKind]$Kind) {
    $pipeline = Get-RunningPipeline
    [Run]@{ Kind = $Kind; ShellGoesOn = $Kind -eq 'Line'; Pipeline = $pipeline; StopLock = Get-StopLock $pipeline }
}

# Returns what the prompt runs for a typed line. It quotes the line, so Invoke-History works.
function ConvertTo-PentectCall([string]$Line) {
    # A nested prompt, such as the debugger's, is part of the run that it interrupts.
    if ($script:run) { return "Invoke-Expression (ConvertTo-PentectCode $(Format-Literal $Line))" }
    "Use-PentectLine $(Format-Literal $Line); . Invoke-Pentect; Restore-PentectStatus"
}

function Use-PentectLine([string]$Text) {
    if ($script:run) { Deny 'a line from the history cannot run inside another line with a reference' 'run it by itself' }
    $script:last = New-Run Line
    $last.Text = $Text
}

# -Wrapped says that pentect exec masks the output, -Gated that the text may have inherited a value, and -Stay that a prompt follows.
function Use-PentectText([string]$Text, [switch]$Wrapped, [switch]$Gated, [switch]$Stay, [object]$Piped, [object[]]$Arguments = @()) {
    $script:last = New-Run ($Stay ? 'Line' : 'Text')
    $last.Text = $Text
    $last.Wrapped = $Wrapped
    $last.Used = $Gated
    $last.Automatic = @{ input = $Piped; args = $Arguments }
}

# Takes what pentect exec hands over out of the environment.
function Pop-PentectVariable([string]$Name) {
    [Environment]::GetEnvironmentVariable($Name)
    foreach ($own in @([Environment]::GetEnvironmentVariables().Keys) -like 'PENTECT__POWERSHELL_*') {
        if ($own -match '^PENTECT__POWERSHELL_INHERITED_(.+)') { $script:inherited["env:$($Matches[1])"] = [Environment]::GetEnvironmentVariable($own) }
        Set-EnvironmentVariable $own $null
    }
}

function Test-PentectRunning { $null -ne $script:run }

# Starts the run, and reports whether its output is masked on the way to the screen.
function Enter-PentectRun([psvariable[]]$Variables) {
    $script:run = $script:last
    $run.Named = [HashSet[string]]::new([StringComparer]::OrdinalIgnoreCase)
    Save-Shell $Variables
    if ($run.Problem) { Deny $run.Problem 'load the hook at the top level of the script, right after param()' }
    if ($run.Wrapped) { Start-Helper '--quiet' } elseif ($IsWindows) { Start-Helper } else { Start-Display }
    Initialize-Body $Variables
    Sync-Transcript -Divert
    $run.Wrapped -or ($run.Shown -and -not $IsWindows)
}

function Initialize-Body([psvariable[]]$Variables) {
    $rewrite = Get-Rewrite $run.Text $run.Path
    if ($run.Kind -eq 'Line') { Confirm-Effect $rewrite }
    Confirm-Handle $rewrite
    Register-Function $rewrite
    $run.Named.UnionWith($rewrite.Variables)
    Restore-Filled $rewrite $Variables
    Add-Prologue $rewrite
    $text = Format-Rewrite $rewrite
    if ($run.Path) {
        $run.Body = New-ScriptInfo $run.Path
        Set-ScriptBody $run.Body (New-Body $text $run.Path)
    } else {
        $run.Body = New-Body ($rewrite.Ast.EndBlock.Unnamed ? "$text`nComplete-PentectBody -Succeeded `$?" : $text)
    }
}

# The text runs in a block of its own, which hides the automatic variables that it had.
function Add-Prologue([Rewrite]$Rewrite) {
    $first = $Rewrite.Ast.EndBlock.Statements | Select-Object -First 1
    $names = @($run.Automatic.Keys).Where({ $Rewrite.Variables.Contains($_) })
    if (-not $first -or -not $names) { return }
    $prologue = -join $names.ForEach({ "`$$_ = Get-PentectAutomatic $_; " })
    $range = [Range]::new($first.Extent)
    $Rewrite.Edits.Insert(0, [Edit]@{ Range = $range; Parts = ($prologue, $range) })
}

function Get-PentectAutomatic([string]$Name) { , $script:run.Automatic[$Name] }

# Notes where its own output and errors would go, which is where those of the run go.
function Initialize-PentectRun {
    [CmdletBinding()]
    param()
    $script:last.Shown = Test-OutputShown $PSCmdlet
    $script:last.InsideTry = Test-InsideTry
}

function Test-PentectShown { $script:run.Shown }

function Get-PentectBody {
    Set-InsideTry $script:run.InsideTry
    $script:run.Body
}

# A script fails only by its exit status. Other text fails when its last command does.
function Complete-PentectBody([bool]$Succeeded, [switch]$Script) {
    if (-not $Succeeded) { $script:run.Status = $Script -or $script:run.Path ? $global:LASTEXITCODE : 1 }
}

function Set-PentectThrown([ErrorRecord]$Record) { $script:run.Thrown = $Record }

function Exit-PentectRun([psvariable[]]$Variables) {
    if ($script:run) { Invoke-Uninterrupted { Complete-Run $Variables } }
}

# Every step runs, even when one before it finds the broker gone.
function Complete-Run([psvariable[]]$Variables) {
    $steps = { Remove-Proxy }, { Protect-Thrown }, { if ($run.Used -and $run.ShellGoesOn) { Clear-Shell $Variables } }, { Sync-Transcript },
    { if (-not $run.ShellGoesOn) { Confirm-Module @(Find-PentectModule) } }, { Stop-Display }
    try {
        foreach ($step in $steps) {
            :pentect do {
                # The exception's message may hold a value.
                try { & $step } catch {
                    $global:Error.RemoveAt(0)
                    Deny "cleaning up failed with a $($_.Exception.GetType().Name)" 'the variables that changed have their earlier values'
                }
            } while ($false)
        }
    } finally {
        :pentect do { Stop-Display } while ($false)
        Stop-Helper
        Remove-Temporary
        if ($run.Refusal) {
            :pentect do { Set-InsideTry $run.InsideTry } while ($false)
            Write-Message $run.Refusal
            $global:LASTEXITCODE = $run.Status = $RefusedStatus
        }
        $script:last = [Run]@{ Kind = $run.Kind; Status = $run.Status; Thrown = $run.Thrown; ShellGoesOn = $run.ShellGoesOn }
        $script:run = $null
    }
}

function Protect-Thrown {
    $record = $run.Thrown
    if (-not $record) { return }
    $run.Thrown = $null
    # Throwing it again adds it again.
    if ($global:Error.Count -and $record.Exception -in $global:Error[0], $global:Error[0].Exception) { $global:Error.RemoveAt(0) }
    if ($run.Refusal) { return }
    $run.Thrown = (Get-MaskedCopy (, $record))[0] ?? $record
}

function Test-PentectThrown { $null -ne $script:last.Thrown }

function Get-PentectThrown { $script:last.Thrown }

function Test-PentectLeaving { $script:last.Kind -ne 'Line' }

# Turns the next 0 that its variable is given into Code.
class ExitCodeKeeper : ArgumentTransformationAttribute {
    [int]$Code

    [object] Transform([EngineIntrinsics]$engine, [object]$value) {
        if ($value -ne 0) { return $value }
        $value, $this.Code = $this.Code, 0
        return $value
    }
}
$script:keeper = [ExitCodeKeeper]::new()

# Only exit can end the script that loaded the hook, and it sets $LASTEXITCODE. A script
# that ends by itself succeeds, and leaves its caller the status of its last program.
function Save-PentectExitCode {
    if ($last.Kind -ne 'Script' -or -not $last.ShellGoesOn -or $last.Status -or -not $global:LASTEXITCODE) { return }
    $variable = Get-Variable -Name LASTEXITCODE -Scope Global
    if (-not $variable.Attributes.Contains($keeper)) { $variable.Attributes.Add($keeper) }
    $keeper.Code = $variable.Value
}

function Get-PentectStatus { $script:last.Status }

function Restore-PentectStatus {
    [CmdletBinding()]
    param()
    if ($script:last.Status) { Set-Failed $PSCmdlet }
}
