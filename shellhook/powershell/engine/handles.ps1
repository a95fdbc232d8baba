# The first pass: every handle becomes its binding, in whatever quoting it stands.

# Matches where the character before is a live backtick or dollar sign.
$AfterEscape = [regex]'\G(?<=(?<!`)(``)*[`$])'

function Get-StringToken([Token[]]$Tokens, [int]$Offset) {
    foreach ($token in $Tokens) {
        if ($token.Extent.EndOffset -le $Offset) { continue }
        if ($token.Extent.StartOffset -gt $Offset) { return }
        if ($token -is [StringExpandableToken] -and $token.NestedTokens) {
            $inner = Get-StringToken $token.NestedTokens $Offset
            if ($inner) { return $inner }
        }
        return $token
    }
}

# Returns a double-quoted spelling of a token that expands nothing by itself.
function ConvertTo-ExpandableToken([Token]$Token) {
    $value = if ($Token -is [StringToken]) { $Token.Value } else { $Token.Text }
    $body = (ConvertTo-Expandable $value) -creplace '%%([A-Z][A-Z0-9_]*_[0-9a-f]{16})%%', '$${env:PENTECT_$1}'
    if ($Token.Kind -eq 'HereStringLiteral') { "@`"`n$body`n`"@" } else { "`"$body`"" }
}

function Get-LineNumber([string]$Text, [int]$Offset) {
    $Text.Substring(0, $Offset).Split("`n").Count
}

function ConvertFrom-Handle([string]$Text) {
    $handles = $HandlePattern.Matches($Text)
    if (-not $handles.Count) { return $Text }
    # An unquoted << does not parse. The filler has the same length, and ends a variable's name.
    $tokens = $null
    $null = [Parser]::ParseInput($HandlePattern.Replace($Text, '%%$1%%'), [ref]$tokens, [ref]$null)
    $rewrite = [Rewrite]@{ Text = $Text }
    $next = 0
    foreach ($handle in $handles) {
        while ($tokens[$next].Extent.EndOffset -le $handle.Index) { $next++ }
        $token = Get-StringToken $tokens[$next] $handle.Index
        if ($token.Kind -eq 'Comment') { continue }
        $word = $token.Kind -in 'Generic', 'Parameter' -and $token.Text.Length -gt $handle.Length
        if ($token.Kind -in 'StringLiteral', 'HereStringLiteral' -or ($word -and $token -isnot [StringExpandableToken])) {
            Add-Edit $rewrite ([Range]::new($token.Extent)) (ConvertTo-ExpandableToken $token)
            continue
        }
        if ($AfterEscape.IsMatch($Text, $handle.Index) -or $token -is [VariableToken] -or ($word -and $token.Text -match '[''\u2018-\u201b]')) {
            Deny "line $(Get-LineNumber $Text $handle.Index): a handle cannot be read in this quoting" 'put it in a pair of quotes of its own'
        }
        Add-Edit $rewrite ([Range]::new($handle.Index, $handle.Index + $handle.Length)) "`${env:PENTECT_$($handle.Groups[1])}"
    }
    Format-Rewrite $rewrite
}
