# On Unix the shell's own stdout and stderr lead through the helper while a run lasts. That masks
# whatever reaches the screen, whoever writes it, and programs still see a terminal.

# A job or a remote session has no console. What it shows goes to its caller, past the helper.
$IsRemote = $Host.Name -eq 'ServerRemoteHost'

$script:libc = $null
$script:display = $null

class Display {
    [TextWriter[]]$Writers
    # By redirected descriptor, a duplicate of what it was.
    [Dictionary[int, int]]$Saved = [Dictionary[int, int]]::new()
    [bool]$Relayed
}

function Write-Message([string]$Text) {
    if ($IsRemote) { $Host.UI.WriteErrorLine($Text.TrimEnd()) } else { [Console]::Error.Write($Text) }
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

function Set-CloseOnExec([int]$Descriptor) {
    if ($Descriptor -gt 2) { $null = $libc::ioctl($Descriptor, $IsLinux ? 0x5451 : 0x20006601) } # FIOCLEX
}

function Copy-Descriptor([int]$From, [int]$To) {
    if ($libc::dup2($From, $To) -lt 0) { Deny 'cannot redirect the output of the shell' 'use pentect exec --shell powershell' }
    Set-CloseOnExec $To
}

# Sends a standard descriptor to a path, and also the duplicate behind its console writer, which
# PowerShell may have kept. Returns a writer that follows the descriptor from now on.
function Open-Relay([int]$Standard, [string]$Path) {
    $relay = [File]::OpenHandle($Path, 'Open', 'Write', 'ReadWrite')
    foreach ($descriptor in @($Standard) + @(Get-WriterDescriptor $display.Writers[$Standard - 1])) {
        if ($display.Saved.TryAdd($descriptor, -1)) { $display.Saved[$descriptor] = $libc::dup($descriptor) }
        Set-CloseOnExec $display.Saved[$descriptor]
        Copy-Descriptor $relay.DangerousGetHandle().ToInt32() $descriptor
    }
    $relay.Dispose()
    $writer = [StreamWriter]::new([FileStream]::new([Microsoft.Win32.SafeHandles.SafeFileHandle]::new($Standard, $false), 'Write', 0), $Utf8)
    $writer.AutoFlush = $true
    $writer
}

# Starts the helper with the real stdout, and puts its relays in the place of stdout and stderr.
function Start-Display {
    if ($IsRemote) { Deny 'the hook cannot mask what a job or a remote session shows' 'start the script there with: pentect exec -- pwsh -File SCRIPT' }
    $script:libc ??= Import-Libc
    $script:display = [Display]@{ Writers = [Console]::Out, [Console]::Error }
    $display.Saved[1] = $libc::dup(1)
    Start-Helper '--stdout', $display.Saved[1]
    $out, $errors = Invoke-Helper show
    $display.Relayed = $true
    [Console]::SetOut((Open-Relay 1 $out))
    [Console]::SetError((Open-Relay 2 $errors))
    $null = Invoke-Helper opened
}

# Returns when all that was written has been shown.
function Stop-Display {
    $ending = $script:display
    if (-not $ending) { return }
    $script:display = $null
    [Console]::SetOut($ending.Writers[0])
    [Console]::SetError($ending.Writers[1])
    foreach ($entry in $ending.Saved.GetEnumerator()) {
        Copy-Descriptor $entry.Value $entry.Key
        $null = $libc::close($entry.Value)
    }
    if ($ending.Relayed) { $null = Invoke-Helper drain }
}
