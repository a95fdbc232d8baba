# Masks objects. A first walk collects their texts, one request masks them all, and a second
# walk copies only the parts that changed.

class Masker {
    # Keys and values are base64, so that bytes and strings share the table.
    [Dictionary[string, string]]$Texts = [Dictionary[string, string]]::new()
    [Dictionary[object, object]]$Copies = [Dictionary[object, object]]::new([ReferenceEqualityComparer]::Instance)
    [HashSet[object]]$Open = [HashSet[object]]::new([ReferenceEqualityComparer]::Instance)
    [int]$Changes

    [byte[]] Bytes([byte[]]$value) {
        $key = [Convert]::ToBase64String($value)
        if ($this.Texts.TryAdd($key, $key) -or $this.Texts[$key] -ceq $key) { return $value }
        $this.Changes++
        return [Convert]::FromBase64String($this.Texts[$key])
    }

    [string] Text([string]$value) {
        $before = $this.Changes
        $bytes = $this.Bytes([Encoding]::UTF8.GetBytes($value))
        return $this.Changes -eq $before ? $value : [Encoding]::UTF8.GetString($bytes)
    }

    [object] Copy([object]$value) {
        if ($value -is [string]) { return $this.Text($value) }
        if ($null -eq $value -or $value -is [type]) { return $value }
        if ($value -is [ValueType] -and ($value -is [IFormattable] -or $value -is [IConvertible])) { return $value }
        if ($value -is [byte[]]) { return $this.Bytes($value) }
        if ($value -is [char[]]) { return $this.Text([string]::new($value)).ToCharArray() }
        if (-not $this.Copies.TryAdd($value, $null)) {
            # A link back to an object that is still being copied would keep the original alive.
            if ($null -eq $this.Copies[$value]) { return $this.Open.Contains($value) ? $null : $value }
            $this.Changes++
            return $this.Copies[$value]
        }
        $before = $this.Changes
        $null = $this.Open.Add($value)
        $copy = $this.CopyParts($value)
        $null = $this.Open.Remove($value)
        if ($this.Changes -eq $before) { return $value }
        $this.Copies[$value] = $copy
        return $copy
    }

    [object] CopyParts([object]$value) {
        if ($value -is [ErrorRecord]) { return $this.CopyError($value) }
        if ($value -is [InformationalRecord]) { return $value.GetType()::new($this.Text($value.Message)) }
        if ($value -is [InformationRecord]) {
            $record = [InformationRecord]::new($this.Text("$value"), $value.Source)
            $record.Tags.AddRange($value.Tags)
            return $record
        }
        if ($value -is [IDictionary]) {
            $table = $value -is [hashtable] ? @{} : [ordered]@{}
            foreach ($entry in $value.GetEnumerator()) { $table[$this.Copy($entry.Key)] = $this.Copy($entry.Value) }
            return $table
        }
        if ($value -is [scriptblock] -or $value -is [FileSystemInfo]) { return $this.Text("$value") }
        if ($value -is [ICollection] -or $value.GetType().GetInterface('ICollection`1')) {
            $list = [List[object]]::new()
            foreach ($item in $value) { $list.Add($this.Copy($item)) }
            return $value -is [array] ? $list.ToArray() : $list
        }
        $before = $this.Changes
        $text = $value -is [PSCustomObject] -and $value.GetType() -eq [PSCustomObject] ? '' : $this.Text($value.ToString())
        $plain = $this.Changes -ne $before
        $properties = $this.CopyProperties($value)
        return $plain ? $text : [pscustomobject]$properties
    }

    # Of a .NET object only the strings and collections are read: other getters can be slow or endless.
    [Specialized.OrderedDictionary] CopyProperties([object]$value) {
        $properties = [ordered]@{}
        $own = $value.GetType().Assembly.IsDynamic -or $value.GetType().Name -match '^(DictionaryEntry|KeyValuePair|Tuple)'
        foreach ($property in $value.psobject.Properties) {
            if ($property.TypeNameOfValue -eq 'System.Net.Http.HttpResponseMessage' -and $property.Value.RequestMessage) {
                # A response keeps its request. Without those headers it can usually stay the object that it is.
                $property.Value.RequestMessage.Headers.Clear()
                $null = $this.Text("$($property.Value.RequestMessage.RequestUri)")
            }
            $read = $property.MemberType -eq 'NoteProperty' -or ($property.MemberType -eq 'Property' -and
                ($own -or $property.TypeNameOfValue -match '^System\.(String|Byte\[\]|Collections\.Generic\.(I?List|I?Dictionary)`\d\[\[System\.String)'))
            if ($read) { $properties[$property.Name] = $this.Copy($property.Value) }
            elseif ($property.TypeNameOfValue -match '^System\.(Int\d+|Boolean|Double|DateTime)$') { $properties[$property.Name] = $property.Value }
        }
        if ($value -is [Xml.XmlNode]) { $properties['OuterXml'] = $this.Text($value.psbase.OuterXml) }
        return $properties
    }

    # The record's invocation holds the command's bound parameters, so only its position is kept.
    [ErrorRecord] CopyError([ErrorRecord]$record) {
        $exception = $record.Exception
        $before = $this.Changes
        $null = $this.Text($exception.ToString())
        $null = $this.CopyProperties($exception)
        $message = $this.Text($exception.Message)
        if ($this.Changes -ne $before -or $exception -is [IContainsErrorRecord]) { $exception = [Exception]::new($message) }
        $copy = [ErrorRecord]::new($exception, $this.Text($record.FullyQualifiedErrorId), $record.CategoryInfo.Category, $this.Copy($record.TargetObject))
        if ($record.ErrorDetails) { $copy.ErrorDetails = [ErrorDetails]::new($this.Text($record.ErrorDetails.Message)) }
        if ($record.InvocationInfo) {
            $null = $this.Copy($record.InvocationInfo.BoundParameters)
            $null = $this.Copy($record.InvocationInfo.UnboundArguments)
            Copy-ErrorPosition $record $copy
        }
        return $copy
    }
}

function Copy-ErrorPosition([ErrorRecord]$From, [ErrorRecord]$To) {
    $at = $From.InvocationInfo
    $start = [ScriptPosition]::new($at.ScriptName, $at.ScriptLineNumber, $at.OffsetInLine, $at.Line)
    $end = [ScriptPosition]::new($at.ScriptName, $at.ScriptLineNumber, [Math]::Min($at.OffsetInLine + $at.Statement.Length, $at.Line.TrimEnd().Length + 1), $at.Line)
    Set-Hidden $To _invocationInfo ([InvocationInfo]::Create($at.MyCommand, [ScriptExtent]::new($start, $end)))
}

# Returns a table from the index of each object that holds a value to its masked copy. -Unmask does the reverse.
function Get-MaskedCopy([object[]]$Objects, [switch]$Unmask) {
    $masker = [Masker]::new()
    $copies = @{}
    foreach ($object in $Objects) { $null = $masker.Copy($object) }
    [string[]]$texts = @($masker.Texts.Keys)
    if (-not $texts.Count) { return $copies }
    [string[]]$masked = @(Send-Request ($Unmask ? 'resolve' : 'mask') $texts)
    if ([Linq.Enumerable]::SequenceEqual($texts, $masked)) { return $copies }
    if ($Unmask) { $script:run.Used = $true }
    for ($i = 0; $i -lt $texts.Count; $i++) { $masker.Texts[$texts[$i]] = $masked[$i] }
    $masker.Copies.Clear()
    for ($i = 0; $i -lt $Objects.Count; $i++) {
        $before = $masker.Changes
        $copy = $masker.Copy($Objects[$i])
        if ($masker.Changes -ne $before) { $copies[$i] = $copy }
    }
    $copies
}
