$global:_dr_dir = @DIR@

if ('@WINDOWS@') {
    # The default is a legacy code page, in which pipes lose characters.
    try { $global:OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch { $Error.RemoveAt(0) }

    # npm installs each program as NAME.ps1 and NAME.cmd, and PowerShell picks the
    # script even where its policy forbids scripts, as that of 5.1 does by default.
    $_dr_policy = try { "$(Get-ExecutionPolicy)" } catch { $Error.RemoveAt(0) }
    if ($_dr_policy -in 'Restricted', 'AllSigned' -and -not $ExecutionContext.InvokeCommand.PostCommandLookupAction) {
        $ExecutionContext.InvokeCommand.PostCommandLookupAction = {
            param($name, $lookup)
            if ($lookup.Command.CommandType -ne 'ExternalScript' -or $name -like '*.ps1') { return }
            $batch = [IO.Path]::ChangeExtension($lookup.Command.Path, 'cmd')
            if ([IO.File]::Exists($batch)) { $lookup.Command = $ExecutionContext.InvokeCommand.GetCommand($batch, 'Application') }
        }
    }
}

function global:_dr_read($name) { $ExecutionContext.SessionState.PSVariable.GetValue("global:$name") }

function global:_dr_note {
    $global:_dr_ok = $null
    $global:_dr_native = _dr_read LASTEXITCODE
    $global:_dr_error = if ($global:Error.Count) { $global:Error[0] }
}

# Only the command itself can tell whether its last statement failed.
function global:_dr_stage {
    $text, $errors = [IO.File]::ReadAllText("$_dr_dir/command"), $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$null, [ref]$errors)
    _dr_note
    $global:_dr_block = {}
    if ($errors) {
        [Console]::Error.WriteLine("ParserError: $($errors[0])")
        $global:_dr_ok, $global:_dr_native, $global:LASTEXITCODE = $false, $null, 1
    } elseif ($tree.EndBlock -and $tree.EndBlock.Unnamed) {
        $global:_dr_block = [scriptblock]::Create("$text`n`n`$global:_dr_ok = `$?")
    } else {
        $global:_dr_block = $tree.GetScriptBlock()
    }
}

# PowerShell has only success and failure. The code is that of the program that
# failed, if one did.
function global:_dr_code($ok) {
    $native = _dr_read LASTEXITCODE
    $failure = if ($global:Error.Count -and -not [object]::ReferenceEquals($global:Error[0], $_dr_error)) { $global:Error[0] }
    if ($ok) { 0 }
    elseif ($native -is [int] -and $native -and ($native -ne $_dr_native -or -not $failure)) { $native }
    elseif ($failure -is [Management.Automation.ErrorRecord] -and $failure.Exception -is [Management.Automation.CommandNotFoundException]) { 127 }
    else { 1 }
}
