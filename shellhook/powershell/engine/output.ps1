# Masks the objects that a script hands to its caller, and on Windows all that is shown.

# What Format-Table and its like put out can only be read as text, and only as a whole.
function Protect-Formatted([object[]]$Objects) {
    $copies = Get-MaskedCopy (, ($Objects | Out-String))
    if ($copies.Count) { $copies[0] -replace '\r?\n\z' } else { $Objects }
}

function Protect-PentectOutput {
    [CmdletBinding()]
    param([Parameter(ValueFromPipeline)][object]$InputObject)
    begin { $formatted = [List[object]]::new() }
    process {
        $type = $null -eq $InputObject ? $null : $InputObject.GetType()
        if ($type.Namespace -eq 'Microsoft.PowerShell.Commands.Internal.Format') {
            $formatted.Add($InputObject)
            if ($type.Name -ne 'FormatEndData' -and $formatted[0].GetType().Name -eq 'FormatStartData') { return }
            Protect-Formatted $formatted.ToArray()
            $formatted.Clear()
            return
        }
        $copies = $script:run.Used ? (Get-MaskedCopy (, $InputObject)) : @{}
        $PSCmdlet.WriteObject(($copies.Count ? $copies[0] : $InputObject), $false)
    }
    end { if ($formatted.Count) { Protect-Formatted $formatted.ToArray() } }
}

# Sends merged messages back to the streams that they came from, where the caller may redirect them.
function Split-PentectOutput {
    [CmdletBinding()]
    param([Parameter(ValueFromPipeline)][object]$InputObject)
    process {
        $ErrorActionPreference = $WarningPreference = $VerbosePreference = $DebugPreference = 'Continue'
        if ($InputObject -is [ErrorRecord]) { $PSCmdlet.WriteError($InputObject) }
        elseif ($InputObject -is [WarningRecord]) { $PSCmdlet.WriteWarning($InputObject.Message) }
        elseif ($InputObject -is [VerboseRecord]) { $PSCmdlet.WriteVerbose($InputObject.Message) }
        elseif ($InputObject -is [DebugRecord]) { $PSCmdlet.WriteDebug($InputObject.Message) }
        elseif ($InputObject -is [InformationRecord]) { $PSCmdlet.WriteInformation($InputObject.MessageData, [string[]]$InputObject.Tags) }
        else { $PSCmdlet.WriteObject($InputObject, $false) }
    }
}
