# Follows a value through expressions and variables, to refuse before anything runs what
# is certain to be refused. What cannot be followed is checked when the command starts.

$Unknown = __UNKNOWN__
# Past these a word counts as unknown, or `$a = $a, $a` on every line would double the work each time.
$MaxWordLength, $MaxWordCount = 4096, 256
$TextOperators = 'Plus', 'Format', 'Join', 'Multiply', 'QuestionQuestion', 'Ireplace', 'Creplace'
$TextMethods = 'Trim', 'TrimStart', 'TrimEnd', 'ToString', 'ToUpper', 'ToLower', 'ToUpperInvariant', 'ToLowerInvariant',
'Substring', 'Replace', 'Insert', 'Remove', 'PadLeft', 'PadRight', 'Normalize', 'GetBytes', 'GetString', 'ToBase64String',
'FromBase64String', 'ToHexString', 'EscapeDataString', 'UrlEncode', 'Format', 'Join', 'Concat'
$TextCommands = 'Write-Output', 'echo', 'write', 'Out-String', 'ConvertTo-Json', 'Join-Path', 'Join-String'

# Returns one word of unknown text that holds whatever the words hold.
function Join-Word([Word[]]$Words) {
    $bindings = [HashSet[string]]::new()
    foreach ($word in $Words) { $bindings.UnionWith($word.Bindings) }
    [Word]@{ Text = $Unknown; Bindings = $bindings }
}

function Merge-Word([Rewrite]$Rewrite, [Ast[]]$Nodes) {
    Join-Word @(foreach ($node in $Nodes) { Get-Word $Rewrite $node })
}

function Get-StringWord([Rewrite]$Rewrite, [ExpandableStringExpressionAst]$Node) {
    $text = $Node.Value
    $parts = foreach ($nested in $Node.NestedExpressions) {
        $inner = @(Get-Word $Rewrite $nested)
        $at = $text.IndexOf($nested.Extent.Text, [StringComparison]::Ordinal)
        $text = $at -lt 0 ? $Unknown : $text.Remove($at, $nested.Extent.Text.Length).Insert($at, $inner.Text -join ' ')
        $inner
    }
    $word = Join-Word $parts
    if ($text.Length -le $MaxWordLength) { $word.Text = $text }
    $word
}

# Returns the last assignment above a variable that its scope can see.
function Get-Source([Rewrite]$Rewrite, [VariableExpressionAst]$Node) {
    $statements = $Rewrite.Assignments[$Node.VariablePath.UserPath -replace '^(global|script|local|private):']
    for ($i = $statements.Count - 1; $i -ge 0; $i--) {
        $statement = $statements[$i]
        if (($statement -is [ForEachStatementAst] ? $statement.Condition : $statement).Extent.EndOffset -gt $Node.Extent.StartOffset) { continue }
        $scope = $statement.Parent -is [FunctionDefinitionAst] ? $statement.Parent : (Get-Ancestor $statement ([ScriptBlockAst]))
        if (Test-Within $Node $scope) { return $statement }
    }
}

function Get-VariableWord([Rewrite]$Rewrite, [VariableExpressionAst]$Node) {
    $source = Get-Source $Rewrite $Node
    if ($source -is [ForEachStatementAst]) { return Merge-Word $Rewrite $source.Condition }
    if ($source -isnot [AssignmentStatementAst]) { return [Word]@{ Text = $Unknown } }
    if (-not $Rewrite.Words.ContainsKey($source)) {
        $words = @(if ($source.Operator -eq 'Equals') { Get-Word $Rewrite $source.Right } else { [Word]@{ Text = $Unknown } })
        $Rewrite.Words[$source] = $words.Count -gt $MaxWordCount ? (Join-Word $words) : $words
    }
    $Rewrite.Words[$source]
}

function Get-PipelineWord([Rewrite]$Rewrite, [PipelineAst]$Node) {
    $elements = $Node.PipelineElements
    if ($elements.Count -eq 1 -and $elements[0] -is [CommandExpressionAst]) { return Get-Word $Rewrite $elements[0] }
    $inputs = foreach ($element in $elements) {
        if ($element -is [CommandExpressionAst]) { $element }
        elseif ($element.GetCommandName() -in $TextCommands) { $element.CommandElements }
        else { return [Word]@{ Text = $Unknown } }
    }
    Merge-Word $Rewrite $inputs
}

# Returns the arguments that an expression would give a program.
function Get-Word([Rewrite]$Rewrite, [Ast]$Node) {
    if ($Node -is [StringConstantExpressionAst]) { return [Word]@{ Text = $Node.Value } }
    $binding = Get-Binding $Rewrite $Node
    if ($binding) {
        if (Test-PassedOn $Node $binding) { return [Word]@{ Text = Format-Reference $binding } }
        return [Word]@{ Text = $Unknown; Bindings = $binding }
    }
    switch ($Node.GetType().Name) {
        'ConstantExpressionAst' { return [Word]@{ Text = $Node.Extent.Text } }
        'CommandParameterAst' {
            $word = $Node.Argument ? (Merge-Word $Rewrite $Node.Argument) : [Word]::new()
            $word.Text = $Node.Argument ? "-$($Node.ParameterName):$Unknown" : $Node.Extent.Text
            return $word
        }
        'ExpandableStringExpressionAst' { return Get-StringWord $Rewrite $Node }
        'VariableExpressionAst' { return Get-VariableWord $Rewrite $Node }
        'UsingExpressionAst' { return Get-Word $Rewrite $Node.SubExpression }
        'PipelineAst' { return Get-PipelineWord $Rewrite $Node }
        'CommandExpressionAst' { return Get-Word $Rewrite $Node.Expression }
        'ParenExpressionAst' { return Get-Word $Rewrite $Node.Pipeline }
        'ArrayLiteralAst' { foreach ($item in $Node.Elements) { Get-Word $Rewrite $item }; return }
        'SubExpressionAst' { return Get-Word $Rewrite $Node.SubExpression }
        'ArrayExpressionAst' { return Get-Word $Rewrite $Node.SubExpression }
        'StatementBlockAst' { foreach ($item in $Node.Statements) { Get-Word $Rewrite $item }; return }
        'HashtableAst' { return Merge-Word $Rewrite @($Node.KeyValuePairs.Item2) }
        'TernaryExpressionAst' { return Merge-Word $Rewrite ($Node.IfTrue, $Node.IfFalse) }
        'ConvertExpressionAst' { if ($Node.Type.TypeName.Name -in 'string', 'string[]', 'uri', 'ordered') { return Get-Word $Rewrite $Node.Child } }
        'BinaryExpressionAst' {
            $sides = @(Get-Word $Rewrite $Node.Left) + @(Get-Word $Rewrite $Node.Right)
            # Joined arrays are left to the check at the start, which sees their items.
            if ($Node.Operator -in $TextOperators -and ($sides.Count -eq 2 -or $Node.Operator -ne 'Plus')) { return Join-Word $sides }
        }
        'InvokeMemberExpressionAst' {
            if ($Node.Member.Value -in $TextMethods) { return Merge-Word $Rewrite (@($Node.Expression) + @($Node.Arguments) -ne $null) }
        }
    }
    [Word]@{ Text = $Unknown }
}
