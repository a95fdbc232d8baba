# Takes the values back out of a shell that goes on: its environment, its variables and $Error.

# PowerShell's own variables, which hold no text of the user's or are cleaned separately.
$Automatic = 'Error', 'ExecutionContext', 'Host', 'MyInvocation', 'PSCmdlet', 'PSBoundParameters', 'PWD', 'PSStyle',
'input', 'args', '_', 'PSItem', 'this', 'foreach', 'switch', 'null', 'true', 'false', '?', 'PSVersionTable'

$script:filled = [HashSet[string]]::new([StringComparer]::OrdinalIgnoreCase)

function Save-Shell([psvariable[]]$Variables) {
    foreach ($variable in $Variables) { $script:run.Variables[$variable.Name] = $variable.Value }
    $script:run.Environment = [Environment]::GetEnvironmentVariables()
    $script:run.LastError = $global:Error.Count ? $global:Error[0] : $null
}

function Remove-Temporary {
    foreach ($variable in Get-Variable -Name '__PENTECT*' -Scope Global) { Remove-Variable -Name $variable.Name -Scope Global }
}

function Get-ChangedEnvironment {
    $now = [Environment]::GetEnvironmentVariables()
    foreach ($name in $now.Keys) {
        if ($now[$name] -cne $script:run.Environment[$name]) { [KeyValuePair[string, string]]::new($name, $now[$name]) }
    }
}

# A variable that the text names may have changed in place, as a table or a list does.
function Get-TouchedVariable([psvariable[]]$Variables) {
    foreach ($variable in $Variables) {
        if ($variable.Name -in $Automatic -or $variable.Name -like '__PENTECT*') { continue }
        $same = [object]::ReferenceEquals($variable.Value, $script:run.Variables[$variable.Name])
        if (-not $same -or ($script:run.Named.Contains($variable.Name) -and $variable.Value -isnot [string])) { $variable }
    }
}

function Get-NewErrorCount {
    $count = 0
    while ($count -lt $global:Error.Count -and -not [object]::ReferenceEquals($global:Error[$count], $script:run.LastError)) { $count++ }
    $count
}

function Set-Cleaned([psvariable]$Variable, [object]$Value) {
    if ($Variable.Options -band [ScopedItemOptions]::Constant) {
        Write-Message "pentect: warning: the constant `$$($Variable.Name) holds a value`n"
        return
    }
    $options = $Variable.Options
    $Variable.Options = $options -band -bnot [ScopedItemOptions]::ReadOnly
    $Variable.Attributes.Clear()
    $Variable.Value = $Value
    $Variable.Options = $options
}

# Everything is emptied first and gets its masked copy back, so that nothing stays if the broker is gone.
function Clear-Shell([psvariable[]]$Variables) {
    $environment = @(Get-ChangedEnvironment)
    $touched = @(Get-TouchedVariable $Variables)
    $errors = $global:Error.GetRange(0, (Get-NewErrorCount)).ToArray()
    $global:Error.RemoveRange(0, $errors.Count)
    foreach ($entry in $environment) { Set-EnvironmentVariable $entry.Key $script:run.Environment[$entry.Key] }

    $objects = [List[object]]::new($errors)
    foreach ($variable in $touched) { $objects.Add($variable.Value) }
    $copies = $null
    try {
        $used = "$($script:run.Fetched.Values | Select-Object -Unique)"
        foreach ($entry in $environment) {
            if (-not (Test-Secret $entry.Value $used)) { Set-EnvironmentVariable $entry.Key $entry.Value }
        }
        $copies = Get-MaskedCopy $objects.ToArray()
        for ($i = 0; $i -lt $errors.Count; $i++) { $global:Error.Insert($i, ($copies[$i] ?? $errors[$i])) }
    } finally {
        for ($i = 0; $i -lt $touched.Count; $i++) {
            if ($null -eq $copies) { Set-Cleaned $touched[$i] $script:run.Variables[$touched[$i].Name] }
            elseif ($copies.ContainsKey($errors.Count + $i)) {
                Set-Cleaned $touched[$i] $copies[$errors.Count + $i]
                if ($script:filled.Add($touched[$i].Name)) { Add-PentectTrigger $touched[$i].Name -After '[$@{:]' }
            }
        }
    }
}

function Expand-Handle([string]$Text) {
    foreach ($handle in $HandlePattern.Matches($Text)) {
        $value = Get-Value "PENTECT_$($handle.Groups[1])" pwsh expression
        $Text = $Text -ceq $handle.Value ? $value : $Text.Replace($handle.Value, $value)
    }
    $Text
}

# A variable that Clear-Shell has filled with handles is a reference: a text that reads it gets the values back.
function Restore-Filled([Rewrite]$Rewrite, [psvariable[]]$Variables) {
    foreach ($variable in $Variables.Where({ $script:filled.Contains($_.Name) })) {
        $reads = { $args[0] -is [VariableExpressionAst] -and ($args[0].VariablePath.UserPath -replace '^\w+:') -eq $variable.Name -and -not (Test-Assigned $args[0]) }
        if (-not $Rewrite.Ast.Find($reads, $true)) { continue }
        $copies = $variable.Value -is [string] ? @{ 0 = Expand-Handle $variable.Value } : (Get-MaskedCopy (, $variable.Value) -Unmask)
        if ($copies.Count) { Set-Cleaned $variable $copies[0] }
    }
}
