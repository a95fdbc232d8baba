# Code that is made from a string while a run lasts is rewritten like the run's own text.

function Test-Compiler([InvokeMemberExpressionAst]$Call) {
    if (-not $Call.Arguments) { return $false }
    if ($Call.Static) { return $Call.Member.Value -eq 'Create' -and $Call.Expression.TypeName.Name -match '(^|\.)scriptblock$' }
    $Call.Expression.Member.Value -eq 'InvokeCommand' -and $Call.Arguments.Count -eq 1 -and
    $Call.Member.Value -in 'NewScriptBlock', 'InvokeScript', 'ExpandString'
}

function Edit-Compiler([Rewrite]$Rewrite, [InvokeMemberExpressionAst]$Call) {
    if (Test-InJob $Rewrite $Call) { return }
    $converter = $Call.Member.Value -eq 'ExpandString' ? 'ConvertTo-PentectTemplate' : "ConvertTo-PentectCode -MayTravel:`$$($Rewrite.HasJobs)"
    $range = [Range]::new($Call.Arguments[0].Extent)
    Add-Edit $Rewrite $range ("($converter (", $range, '))')
}

function Format-Code([string]$Text) {
    if (-not $script:run) { Deny 'a reference is used in text that the hook did not start' 'run the command with: pentect exec --shell powershell' }
    $rewrite = Get-Rewrite $Text
    $script:run.Named.UnionWith($rewrite.Variables)
    Format-Rewrite $rewrite
}

# Code without a reference is rewritten too, since it can hand a variable's value to a program.
# -MayTravel leaves it alone, for a job would not know the engine's commands.
function ConvertTo-PentectCode([string]$Text, [switch]$MayTravel) {
    if ($Text.StartsWith('# pentect hook')) { return $Text }
    if (Test-Secret $Text) { Deny-Argument Evaluator }
    # The last line lets the text past Register-CodeCheck.
    if ($Mention.IsMatch($Text)) { return "$(Format-Code $Text)`n# pentect: rewritten" }
    $problems = $null
    $null = [Parser]::ParseInput($Text, [ref]$null, [ref]$problems)
    $problems -or $MayTravel -or -not $script:run.Used ? $Text : (Format-Code $Text)
}

function ConvertTo-PentectTemplate([string]$Text) {
    if (-not $Mention.IsMatch($Text)) { return $Text }
    (Format-Code "@`"`n$Text`n`"@") -replace '\A@"\n|\n"@\z'
}
