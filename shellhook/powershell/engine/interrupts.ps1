# Keeps Ctrl-C from cutting a step short. PowerShell stops a pipeline from another thread, at any
# command, also inside a finally block. It does so at most once, and it needs a lock to do it.

function Get-RunningPipeline {
    $runspace = [runspace]::DefaultRunspace
    (Get-HiddenMember $runspace.GetType() GetCurrentlyRunningPipeline).Invoke($runspace, @())
}

# The handler of PowerShell.Exiting runs in no pipeline, so nothing stops it.
function Get-StopLock([Runspaces.Pipeline]$Pipeline) {
    $Pipeline ? (Get-Hidden (Get-Hidden $Pipeline Stopper) _syncRoot) : [object]::new()
}

# Runs the step whole or not at all. A Ctrl-C that comes meanwhile takes effect after it.
function Invoke-Uninterrupted([scriptblock]$Step) {
    $pipeline, $stopLock = $script:run.Pipeline, $script:run.StopLock
    $state = $pipeline.PipelineStateInfo.State
    # Starting a finally block sets aside a stop that got in just before the lock was taken.
    try { [Threading.Monitor]::Enter($stopLock) } finally {
        try { & $Step } finally { [Threading.Monitor]::Exit($stopLock) }
    }
    if ($pipeline.PipelineStateInfo.State -ne $state) { throw [PipelineStoppedException]::new() }
}
