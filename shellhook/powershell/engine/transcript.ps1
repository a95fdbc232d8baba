# A transcript records text before it reaches the screen. During a run it writes to memory,
# and the file gets that text masked.

class Diversion {
    [StreamWriter]$File
    [MemoryStream]$Memory = [MemoryStream]::new()
}

$script:diversions = [Dictionary[object, Diversion]]::new()

function Get-Transcript {
    $data = (Get-HiddenMember ([Host.PSHostUserInterface]) TranscriptionData).GetValue($Host.UI)
    foreach ($transcript in Get-Hidden $data Transcripts) { $transcript }
    $system = Get-Hidden $data SystemTranscript
    if ($system) { $system }
}

# Gives a transcript another writer, and returns the old one, with the waiting lines written to it.
function Switch-TranscriptWriter([object]$Transcript, [StreamWriter]$Writer) {
    $waiting = Get-Hidden $Transcript OutputToLog
    $logging = Get-Hidden $Transcript OutputBeingLogged
    [Threading.Monitor]::Enter($waiting)
    [Threading.Monitor]::Enter($logging)
    try {
        $logging.AddRange($waiting)
        $waiting.Clear()
        $null = (Get-HiddenMember $Transcript.GetType() FlushContentToDisk).Invoke($Transcript, @())
        Get-Hidden $Transcript _contentWriter
        Set-Hidden $Transcript _contentWriter $Writer
    } finally {
        [Threading.Monitor]::Exit($logging)
        [Threading.Monitor]::Exit($waiting)
    }
}

# Writes out what was diverted. With -Divert, every running transcript is diverted from here on.
function Sync-Transcript([switch]$Divert) {
    $running = @(Get-Transcript)
    if ($running -or $script:diversions.Count) { Invoke-Uninterrupted { Switch-Diversion $running -Divert:$Divert } }
}

function Switch-Diversion([object[]]$Running, [switch]$Divert) {
    $diverted = $script:diversions.GetEnumerator() | ForEach-Object { $_ }
    $script:diversions.Clear()
    foreach ($entry in $diverted) {
        if ($entry.Key -in $Running) { $null = Switch-TranscriptWriter $entry.Key $entry.Value.File }
    }
    foreach ($entry in $diverted) {
        $entry.Value.File.Write([string](Invoke-Helper mask $Utf8.GetString($entry.Value.Memory.ToArray())))
        if ($entry.Key -notin $Running) { $entry.Value.File.Dispose() }
    }
    if (-not $Divert) { return }
    foreach ($transcript in $Running) {
        $diversion = [Diversion]::new()
        $writer = [StreamWriter]::new($diversion.Memory, $Utf8)
        $writer.AutoFlush = $true
        $diversion.File = Switch-TranscriptWriter $transcript $writer
        $script:diversions[$transcript] = $diversion
    }
}
