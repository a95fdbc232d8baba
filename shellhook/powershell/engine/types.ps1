# The engine's files are joined into one module, this one first.
using namespace System.Collections
using namespace System.Collections.Generic
using namespace System.IO
using namespace System.Management.Automation
using namespace System.Management.Automation.Language
using namespace System.Text

param([string]$Self, [regex]$Mention, [bool]$Interactive)

Set-StrictMode -Off
$ErrorActionPreference = 'Stop'
# The user's preferences would apply here too.
$PSDefaultParameterValues = @{}
$WhatIfPreference, $ConfirmPreference, $VerbosePreference, $DebugPreference = $false, 'None', 'SilentlyContinue', 'SilentlyContinue'

$HandlePattern = [regex]'<<([A-Z][A-Z0-9_]*_[0-9a-f]{16})>>'
$HookPattern = [regex]'(?i)\bhook\s+powershell\b'
[regex]$Reserved = __RESERVED__
$Utf8 = [UTF8Encoding]::new($false)
$RefusedStatus = 125

# Range is a part of the original text, with the edits inside it.
class Range {
    [int]$Start
    [int]$End
    Range([int]$start, [int]$end) { $this.Start = $start; $this.End = $end }
    Range([IScriptExtent]$extent) { $this.Start = $extent.StartOffset; $this.End = $extent.EndOffset }
}

# Edit replaces a range with Parts, each a string or a Range. Of two edits of one range,
# the one added first is the outer one.
class Edit {
    [Range]$Range
    [object[]]$Parts
}

# Word is what can be told about an argument before the text runs.
class Word {
    [string]$Text
    [string[]]$Bindings = @()
}

class Rewrite {
    [string]$Text
    [ScriptBlockAst]$Ast
    [List[Edit]]$Edits = [List[Edit]]::new()
    [List[Ast]]$References = [List[Ast]]::new()
    [List[CommandAst]]$Commands = [List[CommandAst]]::new()
    # Calls of GetEnvironmentVariable whose name is not written out.
    [List[Ast]]$Lookups = [List[Ast]]::new()
    [List[Ast]]$Compilers = [List[Ast]]::new()
    # Calls of a method named Start.
    [List[Ast]]$Starts = [List[Ast]]::new()
    [hashtable]$Assignments = @{}
    [hashtable]$Functions = @{}
    # The names of the aliases that the text defines.
    [HashSet[string]]$Aliases = [HashSet[string]]::new([StringComparer]::OrdinalIgnoreCase)
    # By a command's name, what Get-KindByName says of it.
    [hashtable]$Kinds = @{}
    # Early: the text is about to run, so its plain cases are refused now. Secrets: its bindings that are no plain settings.
    [bool]$Early
    [string[]]$Secrets
    [HashSet[string]]$Variables = [HashSet[string]]::new([StringComparer]::OrdinalIgnoreCase)
    [bool]$HasJobs
    # For each block, function or pipeline that runs in another runspace: the nodes that send it there.
    [hashtable]$JobStarts = @{}
    # For each command or pipeline that starts a job: by binding, the code that fetches the value.
    [hashtable]$Jobs = @{}
    # The programs whose arguments have their entries in Uses, and the words that have been quoted.
    [HashSet[Ast]]$Explained = [HashSet[Ast]]::new()
    [List[string[]]]$Uses = [List[string[]]]::new()
}

enum RunKind {
    Line   # typed at a prompt, which comes back afterwards
    Text   # the process ends with it
    Script # the rest of a script file
}

# Run is one line or script, from its first fetch to its clean-up.
class Run {
    [RunKind]$Kind
    [string]$Text
    [string]$Path
    [string]$Problem
    [hashtable]$Automatic = @{}
    # Wrapped: pentect exec masks the output. Shown: the output goes to the screen, not to a caller.
    [bool]$Wrapped
    [bool]$Shown = $true
    [bool]$ShellGoesOn
    [bool]$InsideTry
    [Runspaces.Pipeline]$Pipeline
    [object]$StopLock # which PowerShell takes to stop the pipeline

    [object]$Body
    [Diagnostics.Process]$Helper
    [int]$Requests
    [object]$Instance # of the broker, once a job needs it
    [bool]$Used # a value may be in the shell, so programs start through the gate
    # By each string that was fetched, its binding. An equal string, such as the word postgres, is not the value.
    [Dictionary[object, string]]$Fetched = [Dictionary[object, string]]::new([ReferenceEqualityComparer]::Instance)
    [Dictionary[string, byte[]]]$Values = [Dictionary[string, byte[]]]::new()
    [HashSet[string]]$Named
    [hashtable]$Variables = @{}
    [IDictionary]$Environment
    [object]$LastError

    [int]$Status
    [string]$Refusal
    [ErrorRecord]$Thrown
}

$script:inherited = @{} # by each variable that --env has set, such as env:TOKEN, its binding
$script:run = $null  # the active Run
$script:last = $null # the Run that is about to start, or has just ended
