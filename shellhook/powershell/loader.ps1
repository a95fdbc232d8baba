# What stays loaded. It starts no process and compiles the engine only when a reference turns up.
param([string]$Self, [regex]$Mention, [string]$Compiler, [string]$Evaluable, [string]$Engine)

$WhatIfPreference, $VerbosePreference, $DebugPreference = $false, 'SilentlyContinue', 'SilentlyContinue'
$script:trigger = [regex]"$Mention|$Compiler"
$script:engineModule = $null
$script:readLine = $function:global:PSConsoleHostReadLine
$script:earlierLookup = $ExecutionContext.InvokeCommand.PostCommandLookupAction

function Import-PentectEngine {
    if ($script:engineModule) { return }
    $interactive = $null -ne $script:readLine
    $script:engineModule = New-Module -Name Pentect -ScriptBlock ([scriptblock]::Create($Engine)) -ArgumentList $Self, $Mention, $interactive
    Import-Module -ModuleInfo $script:engineModule -Global -DisableNameChecking
}

# A function that holds a reference makes its name one at the prompt.
function Add-PentectTrigger([string]$Name) {
    $pattern = "|(?i:(?<![\w-])$([regex]::Escape($Name))(?![\w-]))"
    if (-not $script:trigger.ToString().Contains($pattern)) { $script:trigger = [regex]"$script:trigger$pattern" }
}

function Test-ScriptOnStdin {
    if (-not [Console]::IsInputRedirected -or $Host.Name -ne 'ConsoleHost') { return $false }
    $words = [Environment]::GetCommandLineArgs()
    $words[-1] -eq '-' -or -not ($words -match '^(--?|/)(c|co\w*|cwa|e|ec|en\w*|f|fi\w*)$')
}

# Reports whether the text that loads the hook has to go on under Pentect.
function Use-PentectCaller {
    if ($script:engineModule -and (Test-PentectRunning)) { return $false }
    $frames = @(Get-PSCallStack)
    if ($frames.Count -lt 3) { return $false }
    $caller = $frames[2]
    if (-not $caller.ScriptName -and $frames.Count -eq 3 -and (Test-ScriptOnStdin)) {
        Import-PentectEngine
        Use-PentectText -Text ([Console]::In.ReadToEnd())
        return $true
    }
    if (-not $Mention.IsMatch($caller.Position.StartScriptPosition.GetFullScript())) { return $false }
    Import-PentectEngine
    Use-PentectRest -Frame $caller -Outermost:(-not ($frames | Select-Object -Skip 3 | Where-Object ScriptName))
}

function Watch-ScriptFile([System.Management.Automation.ExternalScriptInfo]$Script) {
    $running = $script:engineModule -and (Test-PentectRunning)
    if (-not $running -and -not $Mention.IsMatch($Script.ScriptContents)) { return }
    Import-PentectEngine
    Update-PentectScript -Script $Script
}

# PowerShell reports every command that it looks up. A compiled filter keeps script
# code out of all lookups but those that find a script file.
function Register-ScriptWatcher {
    $e = [System.Linq.Expressions.Expression]
    $handlerType = [EventHandler[System.Management.Automation.CommandLookupEventArgs]]
    $source = $e::Parameter([object])
    $lookup = $e::Parameter([System.Management.Automation.CommandLookupEventArgs])
    $watch = { param([object]$Name, [System.Management.Automation.CommandLookupEventArgs]$Lookup) Watch-ScriptFile $Lookup.Command } -as $handlerType
    $filter = $e::IfThen(
        $e::TypeIs($e::Property($lookup, 'Command'), [System.Management.Automation.ExternalScriptInfo]),
        $e::Invoke($e::Constant($watch), [System.Linq.Expressions.Expression[]]($source, $lookup)))
    $handler = $e::Lambda($handlerType, $filter, [System.Linq.Expressions.ParameterExpression[]]($source, $lookup)).Compile()
    $ExecutionContext.InvokeCommand.PostCommandLookupAction = [Delegate]::Combine($script:earlierLookup, $handler)
}

# Makes Invoke-Expression reject a reference that it would leave empty. A wrapper function would change
# the scope of the code, and a validation script could not run in jobs, which share the cmdlet's metadata.
function Register-CodeCheck {
    $check = [ValidatePattern]::new($Evaluable)
    $check.Options = 'None'
    $check.ErrorMessage = 'pentect: this code has a reference that the hook did not see. Run the command with: pentect exec --shell powershell'
    $hidden = [Reflection.BindingFlags]'Instance, NonPublic'
    $at = $ExecutionContext.InvokeCommand.GetCmdlet('Microsoft.PowerShell.Utility\Invoke-Expression')
    foreach ($name in 'CommandMetadata', 'StaticCommandParameterMetadata', 'BindableParameters') {
        $at = $at.GetType().GetProperty($name, $hidden).GetValue($at)
    }
    $at = $at['Command'].GetType().GetProperty('Parameter', $hidden).GetValue($at['Command'])
    $checks = $at.GetType().GetField('<ValidationAttributes>k__BackingField', $hidden)
    $checks.SetValue($at, [System.Management.Automation.ValidateArgumentsAttribute[]]($checks.GetValue($at) + $check))
}

Register-ScriptWatcher
Register-CodeCheck

if ($script:readLine) {
    $function:global:PSConsoleHostReadLine = {
        # PSReadLine reads $?, so nothing may come before it.
        [string]$line = & $script:readLine
        if (-not $script:trigger.IsMatch($line)) { return $line }
        Import-PentectEngine
        ConvertTo-PentectCall -Line $line
    }
}

Export-ModuleMember -Function Import-PentectEngine, Add-PentectTrigger, Use-PentectCaller
