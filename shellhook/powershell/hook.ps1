# pentect hook for PowerShell 7.4 or later. Load it with:
#   pentect hook powershell | Out-String | Invoke-Expression
if ($PSVersionTable.PSVersion -lt [version]'7.4') {
    throw 'pentect: the hook needs PowerShell 7.4 or later'
}

if (-not (Get-Module -Name PentectHook)) {
    New-Module -Name PentectHook -ArgumentList __SELF__, __MENTION__, __STARTER__, __COMPILER__, __EVALUABLE__, @'
__ENGINE__
'@ -ScriptBlock {
__LOADER__
    } | Import-Module -Global -Verbose:$false
}

# Belongs to no module, so that it sees the functions and aliases of the script that is running.
function global:Find-PentectCommand([string]$Name) {
    $PSModuleAutoLoadingPreference = 'None' # or a miss reads every installed module
    $ExecutionContext.InvokeCommand.GetCommand([WildcardPattern]::Escape($Name), 'All')
}

# Runs the text that a Use-Pentect* command has named. It is dot-sourced and belongs to
# no module, so that the text runs in the user's own scope. A refusal breaks to the
# label, which no catch in the text can stop.
function global:Invoke-Pentect {
    Initialize-PentectRun
    :pentect do {
        try {
            try {
                if (Enter-PentectRun -Variables (Get-Variable)) {
                    . Invoke-PentectBody | Out-Default
                } elseif (Test-PentectShown) {
                    . Invoke-PentectBody *>&1 | Protect-PentectOutput | Split-PentectOutput | Out-Default
                } else {
                    . Invoke-PentectBody *>&1 | Protect-PentectOutput | Split-PentectOutput
                }
            } catch {
                Set-PentectThrown -Record $_
            } finally {
                Exit-PentectRun -Variables (Get-Variable)
            }
        } finally {
            # Ctrl-C can stop the finally block above before it has begun to clean up, but it stops only once.
            if (Test-PentectRunning) { Exit-PentectRun -Variables (Get-Variable) }
        }
    } while ($false)
    if (Test-PentectThrown) { throw (Get-PentectThrown) }
    if (Test-PentectLeaving) {
        Save-PentectExitCode
        exit (Get-PentectStatus)
    }
}

# Ends without an exception, so that the formatter prints what it still holds.
function global:Invoke-PentectBody {
    :pentect do {
        try {
            # Errors are shown without the calling line only if that is the first of its text.
            . ([scriptblock]::Create('. (Get-PentectBody); Complete-PentectBody $?'))
        } catch {
            Set-PentectThrown -Record $_
        }
    } while ($false)
}

# Without the throw, a failure here would let the caller go on with empty values.
if ($(try { Use-PentectCaller } catch { throw })) {
    . Invoke-Pentect
    # The rest of the line has run, and must not run again.
    break
}
