# On Unix the shell's own stdout and stderr lead through the helper while a run lasts. That masks
# whatever reaches the screen, whoever writes it, and programs still see a terminal.

$script:libc = $null
$script:display = $null

class Display {
    [int[]]$Saved
    [TextWriter[]]$Writers
    [List[StreamWriter]]$Relays = [List[StreamWriter]]::new()
}

# Add-Type would start the C# compiler, which takes about a second.
function Import-Libc {
    $assembly = [Reflection.Emit.AssemblyBuilder]::DefineDynamicAssembly([Reflection.AssemblyName]::new('PentectLibc'), 'Run')
    $type = $assembly.DefineDynamicModule('PentectLibc').DefineType('PentectLibc', 'Public')
    $signatures = @{ dup = @([int]); dup2 = [int], [int]; close = @([int]); ioctl = [int], [long] }
    foreach ($name in $signatures.Keys) {
        $method = $type.DefinePInvokeMethod($name, 'libc', 'Public, Static, PinvokeImpl', 'Standard', [int], [type[]]$signatures[$name], 'Cdecl', 'Ansi')
        $method.SetImplementationFlags('PreserveSig')
    }
    $type.CreateType()
}

# Starts the helper with the real stdout, and puts its relays in the place of descriptors 1 and 2.
function Start-Display {
    $script:libc ??= Import-Libc
    $closeOnExec = $IsLinux ? 0x5451 : 0x20006601 # FIOCLEX
    $script:display = [Display]@{ Saved = $libc::dup(1), $libc::dup(2); Writers = [Console]::Out, [Console]::Error }
    $null = $libc::ioctl($display.Saved[1], $closeOnExec)
    Start-Helper '--stdout', $display.Saved[0]
    $null = $libc::ioctl($display.Saved[0], $closeOnExec)
    foreach ($path in Invoke-Helper show) {
        $relay = [StreamWriter]::new([FileStream]::new($path, 'Open', 'Write', 'ReadWrite', 0), $Utf8)
        $relay.AutoFlush = $true
        $display.Relays.Add($relay)
        if ($libc::dup2($relay.BaseStream.SafeFileHandle.DangerousGetHandle().ToInt32(), $display.Relays.Count) -lt 0) {
            Deny 'cannot redirect the output of the shell' 'use pentect exec --shell powershell'
        }
    }
    [Console]::SetOut($display.Relays[0])
    [Console]::SetError($display.Relays[1])
}

# Returns when all that was written has been shown.
function Stop-Display {
    $ending = $script:display
    if (-not $ending) { return }
    $script:display = $null
    [Console]::SetOut($ending.Writers[0])
    [Console]::SetError($ending.Writers[1])
    foreach ($descriptor in 1, 2) {
        $null = $libc::dup2($ending.Saved[$descriptor - 1], $descriptor)
        $null = $libc::close($ending.Saved[$descriptor - 1])
    }
    foreach ($relay in $ending.Relays) { $relay.Dispose() }
    if ($ending.Relays.Count) { $null = Invoke-Helper drain }
}
