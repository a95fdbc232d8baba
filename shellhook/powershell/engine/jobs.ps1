# Jobs and parallel blocks run in another runspace, where the engine is not loaded. Their
# values are fetched when the job starts, and reach it through $using:.

$JobPattern = [regex]'(?i)Job\b|\b(sajb|icm|Invoke-Command)\b|-Pa'

# Returns the outermost command that runs a node in another runspace.
function Get-JobCommand([Ast]$Node) {
    $job = $null
    for (; $Node; $Node = $Node.Parent) {
        if ($Node -isnot [ScriptBlockExpressionAst]) { continue }
        $command = $Node.Parent -is [CommandParameterAst] ? $Node.Parent.Parent : $Node.Parent
        if ($command -isnot [CommandAst]) { continue }
        $name, $options = $command.GetCommandName(), @($command.CommandElements.ParameterName)
        $elsewhere = $name -in 'Start-Job', 'sajb', 'Start-ThreadJob' -or
        ($name -in 'ForEach-Object', 'foreach', '%' -and $options -like 'Pa*') -or
        ($name -in 'Invoke-Command', 'icm' -and $options -match '^(Co|Cn|Ses|Ho|VM|SSH)')
        if ($elsewhere) { $job = $command }
    }
    $job
}

function Edit-Job([Rewrite]$Rewrite, [CommandAst]$Command, [hashtable]$Fetches) {
    $values = $Fetches.Keys.ForEach({ "$_ = $($Fetches[$_])" }) -join '; '
    $call = "& (Publish-PentectValue $(Format-Literal $Command.GetCommandName()) @{ $values })"
    Add-Edit $Rewrite ([Range]::new($Command.Extent.StartOffset, $Command.CommandElements[0].Extent.EndOffset)) $call
}

# Leaves values where $using: finds them, and returns the command that starts the job.
function Publish-PentectValue([string]$Command, [hashtable]$Values) {
    foreach ($binding in $Values.Keys) { $ExecutionContext.SessionState.PSVariable.Set("global:__$binding", $Values[$binding]) }
    $Command
}
