# Talks to `pentect __powershell`, one process a run. protocol.go describes the lines.

function Start-Helper([string[]]$Arguments = @()) {
    $start = [Diagnostics.ProcessStartInfo]::new($Self, [string[]](@('__powershell') + $Arguments))
    $start.RedirectStandardInput = $true
    $start.RedirectStandardOutput = $true
    $start.StandardInputEncoding = $Utf8
    $start.WorkingDirectory = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
    try {
        $script:run.Helper = [Diagnostics.Process]::Start($start)
    } catch {
        Deny "cannot start $Self" 'load the hook again'
    }
}

function Stop-Helper {
    if (-not $script:run.Helper) { return }
    try { $script:run.Helper.StandardInput.Close() } catch [IOException] { $global:Error.RemoveAt(0) }
    $script:run.Helper.Dispose()
}

# Returns the fields of the answer, in base64. A failure refuses the run.
function Send-Request([string]$Operation, [string[]]$Fields) {
    $helper = $script:run.Helper
    $id = "$((++$script:run.Requests)) "
    $line = $null
    if (-not $helper.HasExited) {
        $helper.StandardInput.WriteLine($id + ((@($Operation) + $Fields) -join ' '))
        # Ctrl-C can leave the answer to an earlier request unread.
        do { $line = $helper.StandardOutput.ReadLine() } while ($line -and -not $line.StartsWith($id))
    }
    if (-not $line) { Deny 'the connection to the broker is gone' 'run the command again' }
    $null, $verdict, $answer = $line.Split(' ')
    if ($verdict -ne 'ok') { Stop-Run $Utf8.GetString([Convert]::FromBase64String($answer)) }
    if ($null -ne $answer) { $answer }
}

function Invoke-Helper([string]$Operation, [string[]]$Texts = @()) {
    $fields = foreach ($text in $Texts) { [Convert]::ToBase64String($Utf8.GetBytes($text)) }
    foreach ($field in Send-Request $Operation @($fields)) { $Utf8.GetString([Convert]::FromBase64String($field)) }
}

function Deny([string]$Cause, [string]$Hint) {
    Stop-Run "pentect: $Cause`n  $Hint`n"
}

# The message is printed last, when the screen no longer depends on the broker.
function Stop-Run([string]$Message) {
    if (-not $script:run) {
        $global:LASTEXITCODE = $RefusedStatus
        if ($Interactive) { throw $Message.TrimEnd() }
        Write-Message $Message
        $Host.SetShouldExit($RefusedStatus)
        throw [PipelineStoppedException]::new() # which no catch can stop
    }
    if (-not $script:run.Refusal) {
        $script:run.Refusal = $Message
        # A program earlier in the pipeline turns the break into an error, which must end more than its statement.
        Set-InsideTry $true
    }
    break pentect
}
