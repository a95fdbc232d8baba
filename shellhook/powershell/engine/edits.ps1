# Applies nested edits to a text. No edit adds or removes a line.

function Add-Edit([Rewrite]$Rewrite, [Range]$Range, [object[]]$Parts) {
    $Rewrite.Edits.Add([Edit]@{ Range = $Range; Parts = $Parts })
}

function Format-Rewrite([Rewrite]$Rewrite) {
    $order = [Func[Edit, long]] { param([Edit]$Edit) ([long]$Edit.Range.Start -shl 32) - $Edit.Range.End }
    [Edit[]]$sorted = [Linq.Enumerable]::ToArray([Linq.Enumerable]::OrderBy($Rewrite.Edits, $order))
    $out = [StringBuilder]::new()
    Write-Range $out $Rewrite.Text $sorted 0 ([Range]::new(0, $Rewrite.Text.Length))
    $out.ToString()
}

function Write-Range([StringBuilder]$Out, [string]$Text, [Edit[]]$Edits, [int]$First, [Range]$Range) {
    $at = $Range.Start
    for ($i = $First; $i -lt $Edits.Count -and $Edits[$i].Range.Start -lt $Range.End; $i++) {
        $edit = $Edits[$i]
        if ($edit.Range.Start -lt $at -or $edit.Range.End -gt $Range.End) { continue }
        $null = $Out.Append($Text, $at, $edit.Range.Start - $at)
        foreach ($part in $edit.Parts) {
            if ($part -is [Range]) { Write-Range $Out $Text $Edits ($i + 1) $part } else { $null = $Out.Append([string]$part) }
        }
        $at = $edit.Range.End
    }
    $null = $Out.Append($Text, $at, $Range.End - $at)
}

# PowerShell takes curly quotes for quotes, and its own escaping knows them.
function Format-Literal([string]$Text) {
    "'" + [CodeGeneration]::EscapeSingleQuotedStringContent($Text) + "'"
}

function ConvertTo-Expandable([string]$Text) {
    $Text -replace '[`$"\u201c-\u201e]', '`$0'
}

# A literal that takes one line, whatever the text holds.
function Format-OneLine([string]$Text) {
    '"' + (ConvertTo-Expandable $Text).Replace("`r", '`r').Replace("`n", '`n') + '"'
}
