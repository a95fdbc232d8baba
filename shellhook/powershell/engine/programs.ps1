# Starts programs. An argument that holds a value is replaced with a ticket, and the program with
# `pentect __powershell-run`, which redeems the ticket and moves the value to a safe channel.

# Collects arguments as a command's parser reads them, and keeps arrays and nulls as they are.
function Get-PentectWord { , $args }

# Jobs run this as text too, without the engine's namespaces.
function Expand-Word([object]$Word, [string]$Kind) {
    if ($Word -is [Collections.IDictionary]) {
        foreach ($key in $Word.Keys) {
            if ($Kind -ne 'Starter') { "-${key}:$($Word[$key])" } elseif ($key -like 'Arg*') { "$($Word[$key])" }
        }
    } elseif ($Word -is [Collections.IList]) {
        foreach ($item in $Word) { Expand-Word $item $Kind }
    } elseif ($null -ne $Word) {
        "$Word"
    }
}

# Reports whether one of the texts holds a value, once the run has been given any.
function Test-Secret([string[]]$Texts) {
    $script:run.Used -and $Texts -and 'S' -in (Invoke-Helper secret $Texts.ForEach({ "D$_" }))
}

# Returns each word's arguments, every one behind the letter S if it holds a value and P if not.
function Get-FlaggedArgument([string]$Kinds, [object[]]$Words, [string]$Kind) {
    $texts = for ($i = 0; $i -lt $Words.Count; $i++) { , @(Expand-Word $Words[$i] $Kind) }
    $asked = for ($i = 0; $i -lt $Words.Count; $i++) {
        $letter = $Kinds[$i] -eq 'P' ? 'P' : ($Kinds[$i] -eq 'S' -and $Words[$i] -is [string] ? 'S' : 'D')
        foreach ($text in $texts[$i]) { $letter + $text }
    }
    $flags = [Queue]::new(@(Invoke-Helper secret $asked))
    foreach ($group in $texts) { , @(foreach ($text in $group) { $flags.Dequeue() + $text }) }
}

# Returns the launcher's own arguments, or nothing if the program can start as it is written.
function Protect-Argument([string]$Kinds, [object[]]$Words, [bool]$ByName) {
    $kind = Get-KindByName $Words[0]
    if ($kind -eq 'Evaluator') {
        for ($i = 1; $i -lt $Words.Count; $i++) {
            if ($Words[$i] -is [string]) { $Words[$i] = ConvertTo-PentectCode $Words[$i] }
        }
    }
    if ($kind -notin 'Program', 'Starter' -or -not ($script:run.Used -or $ByName)) { return }
    $groups = @(Get-FlaggedArgument $Kinds $Words $kind)
    $arguments = @($groups | ForEach-Object { $_ })
    $secret = [bool]($arguments -clike 'S*')
    if ($kind -eq 'Starter') {
        if ($secret) { Deny-Argument $kind }
        return
    }
    if (-not $secret -and -not $ByName) { return }
    $program = Find-Command ($Words[0] -is [FileInfo] ? $Words[0].FullName : $Words[0])
    $arguments[0] = 'P' + $program.Name
    $script:run.Used = $true
    $answer = [Queue]::new(@(Invoke-Helper tickets $arguments))
    '__powershell-run', $answer.Dequeue(), $program.Source
    for ($i = 0; $i -lt $Words.Count; $i++) {
        $passed = @(foreach ($argument in $groups[$i]) { $answer.Dequeue() })
        if (-not ($groups[$i] -clike 'S*')) { continue }
        if ($Kinds[$i] -eq 'G') { Deny 'a value would be in a file pattern, or after --%, among the arguments of a program' 'write it as an argument in double quotes' }
        $Words[$i] = $Words[$i] -is [string] ? $passed[0] : $passed
    }
}

# Sets the variables from which the rewritten command reads its arguments, and returns what to call.
# Kinds has a letter for each word, as Get-OperandKind gives them. The first word is the command.
function Resolve-PentectProgram([string]$Kinds, [switch]$ByName, [object[]]$Words) {
    $lead = @(if ($script:run -and ($script:run.Used -or $ByName -or $Words[0] -in 'iex', 'Invoke-Expression')) {
            Protect-Argument $Kinds $Words $ByName
        })
    $variables = $ExecutionContext.SessionState.PSVariable
    $variables.Set('global:__PENTECT0', $lead)
    for ($i = 1; $i -lt $Words.Count; $i++) { $variables.Set("global:__PENTECT$i", $Words[$i]) }
    if ($lead) { $Self } else { $Words[0] }
}
