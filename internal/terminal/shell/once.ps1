@INCLUDE staged.ps1@
$ProgressPreference = 'SilentlyContinue'
_dr_stage
# exit loses a table that is still being laid out, unless it only ends a script file.
if ($_dr_block.Ast.Find({ $args[0] -is [Management.Automation.Language.ExitStatementAst] }, $true) -and "$(Get-ExecutionPolicy)" -notin 'Restricted', 'AllSigned') {
    [IO.File]::WriteAllText("$_dr_dir/command.ps1", $_dr_block.Ast.Extent.Text, [Text.Encoding]::UTF8)
    . "$_dr_dir/command.ps1" | Out-Default
    if ($null -eq $_dr_ok) { exit $LASTEXITCODE }
} else {
    . $_dr_block | Out-Default
}
exit (_dr_code ($_dr_ok -ne $false))
