# Checks the arguments of a program that starts inside a job, with code that needs no engine there.

# Stands in for Resolve-PentectProgram in a job. It runs there as text, so it can call only Expand-Word.
function Resolve-JobProgram([string]$Self, [string]$Folder, [string]$Prefix, [string]$Kind, [string]$Kinds, [object[]]$Words) {
    $command = $Words[0]
    if ($command -is [string]) { $command = $ExecutionContext.InvokeCommand.GetCommand([WildcardPattern]::Escape($command), 'All') }
    if ($command -is [Management.Automation.AliasInfo]) { $command = $command.ResolvedCommand }
    $fields = for ($i = 1; $i -lt $Words.Count; $i++) {
        $ExecutionContext.SessionState.PSVariable.Set("global:$Prefix$i", $Words[$i])
        if ($Kinds[$i] -eq 'P') { continue }
        foreach ($text in Expand-Word $Words[$i] $Kind) { [Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes("D$text")) }
    }
    if ($fields -and ($Kind -eq 'Starter' -or $command -is [Management.Automation.ApplicationInfo] -or $command -is [IO.FileInfo])) {
        $start = [Diagnostics.ProcessStartInfo]@{
            FileName = $Self; Arguments = '__powershell --quiet'; WorkingDirectory = $Folder
            UseShellExecute = $false; RedirectStandardInput = $true; RedirectStandardOutput = $true
        }
        $helper = [Diagnostics.Process]::Start($start)
        $helper.StandardInput.WriteLine("1 secret $($fields -join ' ')")
        $helper.StandardInput.Close()
        $answer = $helper.StandardOutput.ReadLine()
        $helper.Dispose()
        $plain = [Convert]::ToBase64String([byte[]][char]'P')
        if ($answer -cnotmatch '^1 ok ') { throw 'pentect: the arguments of a program in a job cannot be checked' }
        if ($answer -cnotmatch "^1 ok( $plain)+$") { throw 'pentect: a value would be in the arguments of a program in a job. Pipe it to the program' }
    }
    $Words[0]
}

# Has a program's computed arguments checked as it starts. Another machine has no broker to ask.
function Edit-JobProgram([Rewrite]$Rewrite, [CommandAst]$Command, [string]$Kind) {
    $operands = @(Get-Operand $Command)
    if ($Kind -in 'Program', 'Unknown') { $null = Add-NamedUse $Rewrite $Command $operands -InJob }
    $kinds = -join @(foreach ($operand in $operands) { Get-OperandKind $Rewrite $operand })
    if ($kinds -notmatch '[GDS]' -or $Kind -eq 'Evaluator' -or -not (Test-OnThisMachine $Rewrite $Command)) { return }
    $code = "function Expand-Word {${function:Expand-Word}}; & {${function:Resolve-JobProgram}} @args"
    # Before an &, a variable that exists here would be copied from here.
    $prefix = @(Get-JobStart $Rewrite $Command).Where({ $_ -is [ChainableAst] }) ? '__PENTECT_BACKGROUND' : '__PENTECT'
    $call = (Format-OneLine $Self), (Format-OneLine $script:run.Helper.StartInfo.WorkingDirectory), $prefix, $Kind, "P$kinds"
    $evaluated, $passed = Split-Command $Command $kinds $prefix
    $open = "$(Get-CallOperator $Command) (& ([scriptblock]::Create($(Format-OneLine $code))) $call (& ([scriptblock]::Create(', `$args')) "
    Add-Edit $Rewrite ([Range]::new($Command.Extent)) (@($open) + $evaluated + '))' + $passed)
}
