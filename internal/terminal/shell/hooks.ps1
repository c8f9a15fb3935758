# Deskrig types only `. $_dr`, which runs the command in the global scope. There
# is no try around it, since that would make every error end the whole command.
@INCLUDE staged.ps1@
$global:_dr = {
    _dr_begin $?
    if (-not $_dr_before) { Write-Error '' -ErrorAction Ignore }
    . $_dr_block | Out-Default
    _dr_end
}
$global:_dr_state = ''
$global:_dr_last = $true
$global:_dr_dumped = $null
$global:_dr_reported = [Collections.Generic.HashSet[string]]::new()
$global:_dr_own = [Collections.ArrayList]::new()

function global:_dr_mark($event, $more) { "$([char]27)]133;$event;@NONCE@$more$([char]7)" }

# An older console passes a mark on at once, and text with its next frame.
function global:_dr_await_paint { if ('@LATE_PAINT@') { [Threading.Thread]::Sleep(40) } }

# Deskrig masks the secrets among the variables.
function global:_dr_variables {
    foreach ($each in [Environment]::GetEnvironmentVariables().GetEnumerator()) {
        $entry = "$($each.Key)=$($each.Value)"
        if ($_dr_reported.Add($entry)) { [Console]::Write((_dr_mark V ";$($entry -replace '\p{Cc}', '\n')")) }
    }
}

function global:_dr_begin {
    $global:_dr_before, $global:_dr_state = $_dr_last, 'staged'
    _dr_await_paint
    [Console]::Write((_dr_mark R))
    _dr_stage
}

function global:_dr_end {
    $global:_dr_state = 'finished'
    _dr_ended $true
    _dr_install
}

function global:_dr_define {
    $items, $dump = $ExecutionContext.InvokeProvider.ChildItem, [Text.StringBuilder]::new()
    foreach ($each in $items.Get('Alias:', $false)) { $null = $dump.Append("alias $($each.Name.ToLowerInvariant())`0$($each.Definition)`0") }
    foreach ($each in $items.Get('Function:', $false)) {
        if (-not $each.ModuleName -and $each.Name -notmatch '^(_dr_|.:$)' -and -not $each.HelpFile) {
            $null = $dump.Append("function $($each.Name.ToLowerInvariant())`0$($each.Definition)`0")
        }
    }
    if (-not $dump.ToString().Equals($_dr_dumped)) {
        $global:_dr_dumped = $dump.ToString()
        try { [IO.File]::WriteAllText("$_dr_dir/definitions", $_dr_dumped) } catch { $global:Error.RemoveAt(0) }
    }
}

# The prompt ends a command that was typed, interrupted or thrown out of.
function global:_dr_ended($ok) {
    if (-not $_dr_state -and $_dr_dumped) { return }
    $code = switch ($_dr_state) {
        'finished' { _dr_code ($_dr_ok -ne $false) }
        'staged' { if ($global:Error.Count -and -not [object]::ReferenceEquals($global:Error[0], $_dr_error) -and $global:Error[0] -isnot [Management.Automation.PipelineStoppedException]) { _dr_code $false } else { 130 } }
        default { _dr_code $ok }
    }
    $global:_dr_state, $global:_dr_last = '', ($code -eq 0)
    _dr_define
    _dr_variables
    _dr_await_paint
    $folder = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
    # Set-Location leaves the process where it was, and .NET's calls with it.
    try { [Environment]::CurrentDirectory = $folder } catch { $global:Error.RemoveAt(0) }
    # The console of Windows 10 drops a sequence of more than 256 characters.
    if ('@LATE_PAINT@' -and $folder.Length -gt 220) { $folder = '' }
    [Console]::Write((_dr_mark D ";$code;$($folder -replace '\p{Cc}', '?')"))
}

function global:_dr_prompt($ok, $own) {
    _dr_ended $ok
    [Console]::Write((_dr_mark A))
    if (-not $_dr_last) { Write-Error '' -ErrorAction Ignore }
    if ($own) { & $own } else { "PS $PWD> " }
}

function global:_dr_PSConsoleHostReadLine($ok, $own) {
    # A typed command may have replaced the prompt.
    _dr_ended $ok
    _dr_install
    [Console]::Write((_dr_mark B))
    $line = if ($own) { "$(& $own)" }
    _dr_note
    $global:_dr_state = 'typed'
    # Given nothing, the host reads the line itself.
    if ($own) { _dr_await_paint; [Console]::Write((_dr_mark C)); $line }
}

# Only the host's own calls are prompts.
function global:_dr_call($ok, $call, $hook, $own) {
    if ($call.CommandOrigin -eq 'Runspace') { & $hook $ok $own } elseif ($own) { & $own }
}

# Each wrapper keeps its own function, since a new prompt often calls the last one.
function global:_dr_install {
    $own = @{ prompt = $function:global:prompt; PSConsoleHostReadLine = $function:global:PSConsoleHostReadLine }
    foreach ($name in $own.Keys) {
        if ("$($own[$name])" -notlike '_dr_*') {
            $null = $ExecutionContext.InvokeProvider.Item.Set("Function:global:$name", "_dr_call `$? `$MyInvocation _dr_$name `$_dr_own[$($_dr_own.Add($own[$name]))]")
        }
    }
}

# PSReadLine spins without a named mutex, which is a file that a sandbox may refuse.
try { [Threading.Mutex]::new($false, "deskrig-$PID").Dispose() } catch {
    $Error.RemoveAt(0)
    Get-Module PSReadLine | Remove-Module
}
if (Get-Module PSReadLine) {
    if ('@HISTORY@') {
        # Agents' lines start with a space. The earlier handler keeps secrets out of the file.
        if (-not (Test-Path variable:global:_dr_saves)) { $global:_dr_saves = (Get-PSReadLineOption).AddToHistoryHandler }
        Set-PSReadLineOption -AddToHistoryHandler { if ($args[0] -like ' *') { $false } elseif ($_dr_saves) { $_dr_saves.Invoke($args[0]) } else { $true } }
    } else {
        Set-PSReadLineOption -HistorySaveStyle SaveNothing -AddToHistoryHandler { $args[0] -ne ' . $_dr' }
    }
    # Suggestions from the history would be read as output.
    if ((Get-Command Set-PSReadLineOption).Parameters.ContainsKey('PredictionSource')) { Set-PSReadLineOption -PredictionSource None }
    # Deskrig clears a line with these two, which the Windows key map lacks.
    Set-PSReadLineKeyHandler -Chord Ctrl+e -Function EndOfLine
    Set-PSReadLineKeyHandler -Chord Ctrl+u -Function BackwardDeleteLine
}
foreach ($_dr_name in -split '@PAGER_NAMES@') { [Environment]::SetEnvironmentVariable($_dr_name, 'cat') }
_dr_note
_dr_install
