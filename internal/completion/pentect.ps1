Register-ArgumentCompleter -Native -CommandName pentect -ScriptBlock {
    param([string] $Word, [System.Management.Automation.Language.CommandAst] $Command, [int] $Cursor)
    $typed = @($Command.CommandElements | Select-Object -Skip 1 |
            Where-Object { $_.Extent.EndOffset -lt $Cursor } | ForEach-Object { $_.Extent.Text })
    & pentect __complete @typed |
        Where-Object { $_.StartsWith($Word) -and ($Word.StartsWith('-') -or -not $_.StartsWith('-')) } |
        ForEach-Object { [System.Management.Automation.CompletionResult]::new($_) }
}
