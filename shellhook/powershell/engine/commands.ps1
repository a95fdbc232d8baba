# Rewrites the commands that need more than a value in place: programs, jobs, the env: drive and transcripts.

$SpecialCommands = @{
    'Start-Process' = 'Starter'; 'Invoke-Expression' = 'Evaluator'
    'Start-Transcript' = 'Transcript'; 'Stop-Transcript' = 'Transcript'
    'Get-Item' = 'Reader'; 'Get-Content' = 'Reader'; 'Get-ChildItem' = 'Reader'; 'Test-Path' = 'Reader'
}

function Get-ProgramName([CommandAst]$Command) {
    $Command.GetCommandName() -replace '^.*[\\/]|\.exe$'
}

function Find-Command([object]$Name) {
    $PSModuleAutoLoadingPreference = 'None'
    if ($Name -is [string]) {
        $Name = $ExecutionContext.InvokeCommand.GetCommand([WildcardPattern]::Escape($Name), 'All')
    }
    if ($Name -is [AliasInfo]) { $Name.ResolvedCommand ?? $Name.Definition } else { $Name }
}

# Returns Program, Unknown, Inside (the shell), or one of the kinds in $SpecialCommands.
function Get-KindByName([object]$Name) {
    if ($Name -is [FileInfo]) { $Name = $Name.FullName }
    if ($Name -is [string]) {
        $special = $SpecialCommands[$Name -replace '^Microsoft\.PowerShell\.\w+\\']
        if ($special) { return $special }
        if ($Name -cmatch '^[A-Z][A-Za-z]+-[A-Z]\w+$' -or $Name -like '*.ps1') { return 'Inside' }
    }
    $found = Find-Command $Name
    if ($null -eq $found) { return 'Unknown' }
    if ($found -is [ApplicationInfo]) { return 'Program' }
    ($found -is [CmdletInfo] -or $found -is [string] ? $SpecialCommands["$found"] : $null) ?? 'Inside'
}

function Get-CommandKind([Rewrite]$Rewrite, [CommandBaseAst]$Command) {
    if ($Command -isnot [CommandAst] -or $Command.CommandElements[0] -is [ScriptBlockExpressionAst]) { return 'Inside' }
    $name = $Command.GetCommandName()
    if (-not $name) { return 'Unknown' }
    if ($Rewrite.Functions.ContainsKey($name)) { return 'Inside' }
    ($Rewrite.Words[$name] ??= Get-KindByName $name)
}

# Returns the outermost command that runs a node in another runspace, where the engine is not loaded.
function Get-JobCommand([Ast]$Node) {
    $job = $null
    while ($Node = Get-Ancestor $Node ([ScriptBlockExpressionAst])) {
        $command = $Node.Parent -is [CommandParameterAst] ? $Node.Parent.Parent : $Node.Parent
        if ($command -isnot [CommandAst]) { continue }
        $options = $command.CommandElements.ParameterName
        $elsewhere = switch ($command.GetCommandName()) {
            { $_ -in 'Start-Job', 'sajb', 'Start-ThreadJob' } { $true }
            { $_ -in 'ForEach-Object', 'foreach', '%' } { @($options) -like 'Pa*' }
            { $_ -in 'Invoke-Command', 'icm' } { @($options) -match '^(Co|Cn|Ses|Ho|VM|SSH)' }
        }
        if ($elsewhere) { $job = $command }
    }
    $job
}

function Edit-Command([Rewrite]$Rewrite, [CommandAst]$Command) {
    $kind = Get-CommandKind $Rewrite $Command
    $inJob = Get-JobCommand $Command
    switch ($kind) {
        'Inside' { if (-not $inJob) { Edit-Job $Rewrite $Command } }
        'Reader' { Edit-Reader $Rewrite $Command }
        'Transcript' { if (-not $inJob) { Edit-Scope $Rewrite $Command '' } }
        default {
            Confirm-Command $Rewrite $Command $kind -InJob:([bool]$inJob)
            if (-not $inJob) { Edit-Program $Rewrite $Command $kind }
        }
    }
}

function Edit-Job([Rewrite]$Rewrite, [CommandAst]$Command) {
    if (-not $Command.CommandElements.Where({ $_ -is [ScriptBlockExpressionAst] -or $_.Argument })) { return }
    $shared = foreach ($node in $Rewrite.References) {
        if ((Test-Within $node $Command) -and (Get-JobCommand $node) -eq $Command) {
            "$(Get-Binding $Rewrite $node) = $(Format-Fetch $Rewrite $node (Get-Binding $Rewrite $node))"
        }
    }
    if (-not $shared) { return }
    $values = ($shared | Sort-Object -Unique { $_.Split(' ')[0] }) -join '; '
    $call = "& (Publish-PentectValue $(Format-Literal $Command.GetCommandName()) @{ $values })"
    Add-Edit $Rewrite ([Range]::new($Command.Extent.StartOffset, $Command.CommandElements[0].Extent.EndOffset)) $call
}

# Get-Item env:NAME and its like need the real variable, for as long as they run.
function Edit-Reader([Rewrite]$Rewrite, [CommandAst]$Command) {
    $bindings = foreach ($element in $Command.CommandElements) {
        if ($element -is [StringConstantExpressionAst] -and $element.Value -match '^env:[\\/]?(\w+)$') { ConvertTo-Binding $Matches[1] }
    }
    if (-not $bindings) { return }
    if ((Get-JobCommand $Command) -or $Command.Parent.PipelineElements[0] -ne $Command) {
        Deny "line $($Command.Extent.StartLineNumber): the env: drive has no bindings here" "write `$env:$(@($bindings)[0])"
    }
    $name = $Command.GetCommandName()
    foreach ($binding in $bindings) { Add-Use $Rewrite $binding $Command $name 'environment' }
    Edit-Scope $Rewrite $Command "Enter-PentectScope $($bindings -join ',') $(Format-Literal $name) -Optional:`$$($name -eq 'Test-Path'); "
}

function Edit-Scope([Rewrite]$Rewrite, [CommandAst]$Command, [string]$Enter) {
    $range = [Range]::new($Command.Extent)
    Add-Edit $Rewrite $range ("`$(try { $Enter", $range, ' } finally { Exit-PentectScope -Succeeded $? })')
}

function Deny-Argument([string]$Kind, [string]$Place) {
    switch ($Kind) {
        'Evaluator' { Deny "${Place}a value would become part of the code that Invoke-Expression runs" 'call the command itself, or put the code in single quotes' }
        'Starter' { Deny "${Place}a value would be in a new process's arguments, which other processes can read" 'call the program itself, or pass the value with -Environment' }
        default { Deny "${Place}a value would be in the arguments of a program in a job or a script block" 'pipe the value to the program, or call the program directly' }
    }
}

# PowerShell expands nothing in a word that starts with a dash, or after --%.
function Confirm-Expanded([CommandAst]$Command, [string]$Place) {
    foreach ($element in $Command.CommandElements) {
        $from = $Command.Extent.Text.Substring($element.Extent.StartOffset - $Command.Extent.StartOffset)
        if (($element -is [CommandParameterAst] -and $from -match '^-[^\s:]*\$\{?env:PENTECT_') -or $from -match '^--%.*env:PENTECT_') {
            Deny "${Place}PowerShell would pass this reference on as text" 'put the whole argument in double quotes'
        }
    }
}

# Start-Process may take a value in -Environment. A splatted table is checked when it starts.
function Get-CommandWord([Rewrite]$Rewrite, [CommandAst]$Command, [string]$Kind) {
    $option = ''
    foreach ($element in $Command.CommandElements) {
        $safe = $Kind -eq 'Starter' -and ($element.Splatted -or $option -like 'Env*' -or $element.ParameterName -like 'Env*')
        if (-not $safe) { Get-Word $Rewrite $element }
        $option = $element.Argument ? '' : $element.ParameterName
    }
}

function Confirm-Command([Rewrite]$Rewrite, [CommandAst]$Command, [string]$Kind, [switch]$InJob) {
    $place = "line $($Command.Extent.StartLineNumber): "
    if ($Command.Extent.Text -like '*env:PENTECT_*') { Confirm-Expanded $Command $place }
    if (-not $Rewrite.References.Count -or ($Kind -eq 'Unknown' -and -not $InJob)) { return }
    foreach ($element in $Command.CommandElements) {
        $block = $Kind -eq 'Program' -and $element -is [ScriptBlockExpressionAst]
        if ($block -and $Rewrite.References.Where({ Test-Within $_ $element })) { Deny-Argument $Kind $place }
    }
    $words = @(Get-CommandWord $Rewrite $Command $Kind)
    $bindings = (Join-Word $words).Bindings
    if (-not $bindings) { return }
    if ($Kind -ne 'Program' -or $InJob) { Deny-Argument $Kind $place }
    $words[0] = [Word]@{ Text = (Find-Command $Command.GetCommandName()).Name }
    $channel = Invoke-Helper channel (@($place) + @(foreach ($word in $words) { ($word.Bindings ? 'S' : 'P') + $word.Text }))
    foreach ($binding in $bindings) { Add-Use $Rewrite $binding $Command $Command.GetCommandName() $channel }
    foreach ($node in $Rewrite.References) {
        if ((Test-Within $node $Command) -and (Get-Ancestor $node ([CommandAst])) -eq $Command) { $null = $Rewrite.Explained.Add($node) }
    }
}

# Returns the expressions among a command's arguments, in order.
function Get-Operand([CommandAst]$Command) {
    foreach ($element in $Command.CommandElements | Select-Object -Skip 1) {
        if ($element -is [CommandParameterAst] -and $element.Argument) { $element = $element.Argument }
        if ($element -is [ArrayLiteralAst]) { $element.Elements } else { $element }
    }
}

# Returns the letter that tells Resolve-PentectProgram what an operand is: Plain text, a Glob
# that stays in place for PowerShell to expand, a Dynamic expression, or one known to be Secret.
function Get-OperandKind([Rewrite]$Rewrite, [Ast]$Operand) {
    if ($Operand -is [ConstantExpressionAst] -or $Operand -is [CommandParameterAst] -or $Operand -is [ScriptBlockExpressionAst]) { return 'P' }
    if ($Rewrite.References.Count -and (Merge-Word $Rewrite $Operand).Bindings) { return 'S' }
    $glob = $Operand.StringConstantType -eq 'BareWord' -and $Operand.Value -match '^~|[*?[]' -and $Operand.Value -notlike '*$(*'
    $glob ? 'G' : 'D'
}

# prog -a $x "$y" becomes & (Resolve-PentectProgram ...) @lead -a $1 "$2". The arguments are
# evaluated once, before the program is chosen, and PowerShell still passes them in its own way.
function Edit-Program([Rewrite]$Rewrite, [CommandAst]$Command, [string]$Kind) {
    $head = $Command.CommandElements[0]
    $name = $head -is [StringConstantExpressionAst] ? (Format-OneLine $head.Value) : [Range]::new($head.Extent)
    $filter = @(Format-InputFilter $Rewrite $Command $name)
    $operands = @(Get-Operand $Command)
    $kinds = -join @(foreach ($operand in $operands) { Get-OperandKind $Rewrite $operand })
    $byName = $Kind -in 'Program', 'Unknown' -and (Add-NamedUse $Rewrite $Command $operands)
    if ($kinds -notmatch '[GDS]' -and -not $byName -and $Kind -ne 'Evaluator') {
        if ($filter) { Add-Edit $Rewrite ([Range]::new($Command.Extent)) ($filter + [Range]::new($Command.Extent)) }
        return
    }
    $evaluated = [List[object]]::new()
    $passed = [List[object]]::new()
    $at = $head.Extent.EndOffset
    for ($i = 0; $i -lt $operands.Count; $i++) {
        $operand = $operands[$i]
        $extent = $operand.Extent
        $plain = $kinds[$i] -eq 'P' -and -not ($Kind -eq 'Evaluator' -and $operand -is [StringConstantExpressionAst])
        $evaluated.Add(' ')
        if ($plain) { $evaluated.Add((Format-OneLine ($operand -is [StringConstantExpressionAst] ? $operand.Value : $extent.Text))) }
        elseif ($operand.Splatted) { $evaluated.Add('$' + $extent.Text.Substring(1)) }
        else { $evaluated.Add([Range]::new($extent)) }
        if ($plain -or $kinds[$i] -eq 'G') { continue }
        $variable = "global:__PENTECT$($i + 1)"
        $passed.Add([Range]::new($at, $extent.StartOffset))
        $passed.Add($operand.Splatted ? "@$variable" : ($operand -is [ExpandableStringExpressionAst] ? "`"`$$variable`"" : "`$$variable"))
        $at = $extent.EndOffset
    }
    $passed.Add([Range]::new($at, $Command.Extent.EndOffset))
    $operator = $Command.InvocationOperator -eq 'Dot' ? '.' : '&'
    $open = "$operator (Resolve-PentectProgram 'P$kinds' -ByName:`$$byName -Words (Get-PentectWord "
    Add-Edit $Rewrite ([Range]::new($Command.Extent)) ($filter + $open + $name + $evaluated + ')) @global:__PENTECT0' + $passed)
}

# Reports whether a program is told a binding's name, as in printenv NAME or in inline code.
function Add-NamedUse([Rewrite]$Rewrite, [CommandAst]$Command, [Ast[]]$Operands) {
    if ($Command.Extent.Text -cnotmatch 'PENTECT_|\$' -or (Get-ProgramName $Command) -eq 'pentect' -or $Rewrite.Text -cnotmatch 'PENTECT_') { return $false }
    $texts = @(foreach ($operand in $Operands) { (Get-Word $Rewrite $operand).Text })
    if (-not ($texts -cmatch 'PENTECT_[A-Z]|<<[A-Z]')) { return $false }
    foreach ($binding in [regex]::Matches($texts -join ' ', '\bPENTECT_\w+').Value | Select-Object -Unique) {
        if (ConvertTo-Binding $binding) { Add-Use $Rewrite $binding $Command ($Command.GetCommandName() ?? 'a program') 'environment' }
    }
    $true
}

# Bytes that pass between two programs must not go through a filter.
function Format-InputFilter([Rewrite]$Rewrite, [CommandAst]$Command, [object]$Name) {
    $elements = $Command.Parent.PipelineElements
    $index = $elements.IndexOf($Command)
    if ($index -lt 1 -or (Get-CommandKind $Rewrite $elements[$index - 1]) -eq 'Program') { return }
    $from = $elements[$index - 1]
    if ((Get-CommandKind $Rewrite $from) -eq 'Unknown') { return }
    if ($Name -is [Range] -and $Command.CommandElements[0] -isnot [VariableExpressionAst]) { return }
    'ConvertTo-PentectInput -Receiver ', $Name, ' | '
}
