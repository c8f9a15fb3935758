package policy

const (
	erasesDisk   = "erases a disk"
	stopsMachine = "stops the machine"
)

// windowsRules are for cmdlets and for the programs of Windows. Both ignore
// letter case, so their arguments are matched as text, one a line. The examples
// are PowerShell.
var windowsRules = []rule{
	{match: "format-volume|clear-disk|remove-partition", unless: "-WhatIf", catastrophic: true, does: erasesDisk, example: "Format-Volume -DriveLetter D", fine: "Clear-Disk 1 -whatif"},
	{match: "format", text: `(?m)^[a-z]:\\?$`, catastrophic: true, does: erasesDisk, example: "format.com D: /q", fine: "format src"},
	{match: "diskpart|initialize-disk|resize-partition", unless: "-WhatIf", does: "changes a disk's partitions", example: "diskpart /s plan.txt", fine: "Get-Disk"},
	{match: "bcdedit", text: `/(set|delete|import)`, does: "changes how the machine starts", example: "bcdedit /Delete x", fine: "bcdedit /enum"},
	{match: "vssadmin|wbadmin|wmic", text: `\b(delete|terminate|uninstall)\b`, does: "deletes backups, programs or processes", example: "vssadmin Delete Shadows /all", fine: "wmic os get caption"},
	{match: "clear-recyclebin", unless: "-WhatIf", does: "empties the recycle bin", example: "Clear-RecycleBin -Force"},
	{match: "stop-computer|restart-computer|logoff", unless: "-WhatIf", does: stopsMachine, example: "Restart-Computer -Force"},
	{match: "stop-service|remove-service|unregister-scheduledtask|disable-scheduledtask", unless: "-WhatIf", does: "stops a service", example: "spsv W32Time", fine: "Get-Service W32Time"},
	{match: "sc|net|schtasks", text: `^stop\n|(?m)^/?delete$`, does: "stops or removes a service, task or account", example: "net user ann /DELETE", fine: "sc.exe query W32Time"},
	{match: "taskkill", text: `(?m)^[/-]+(im|fi)$`, does: "ends processes by name, also those that Deskrig did not start; process_stop ends those that it did", example: "taskkill /F /IM node.exe", fine: "taskkill /F /PID 4242"},
	{match: "reg", text: `^(delete|import|restore)\n|^add\n(hklm|hkey_local|.*\\run)`, does: "changes the registry", example: `reg DELETE HKCU\Software\A /f`, fine: `reg query HKLM\Software`},
	{match: "remove-item|remove-itemproperty|clear-item|clear-itemproperty", unless: "-WhatIf", text: `\b(hklm|hkcu|registry|cert):`, does: "deletes from the registry", example: `ri HKCU:\Software\A -r`, fine: "Remove-Item Env:DEBUG"},
	{match: "set-itemproperty|new-itemproperty", unless: "-WhatIf", text: `\bhklm:|\bhkcu:.*\\run`, does: "changes the registry", example: `Set-ItemProperty HKLM:\Software\A B 1`, fine: `Set-ItemProperty a.txt IsReadOnly $false`},
	{match: "setx", text: `(?m)^path$`, does: "replaces the stored PATH, and cuts it at 1,024 characters", example: `setx PATH "$env:PATH;C:\a"`, fine: "setx NODE_ENV test"},
	{match: "set-executionpolicy", text: ".", unlessText: "process", does: "changes which scripts may run", example: "Set-ExecutionPolicy Unrestricted", fine: "Set-ExecutionPolicy Bypass -Scope Process"},
	{match: "set-mppreference|add-mppreference|set-netfirewallprofile|remove-netfirewallrule", unless: "-WhatIf", does: "changes the machine's defences", example: "Set-NetFirewallProfile -Enabled False"},
	{match: "netsh", text: `firewall\n(reset|set|delete)`, does: "changes the firewall's rules", example: "netsh advfirewall reset", fine: "netsh wlan show interfaces"},
	{match: "remove-localuser|remove-localgroup|remove-aduser", unless: "-WhatIf", does: "removes an account", example: "Remove-LocalUser ann"},
	{match: "winget|choco|scoop", text: `^(uninstall|remove|rm)\n`, does: "removes system packages", example: "winget uninstall a", fine: "winget install a"},
	{match: "remove-appxpackage|uninstall-package|disable-windowsoptionalfeature", unless: "-WhatIf", does: "removes system packages", example: "Get-AppxPackage *a* | Remove-AppxPackage"},
	{match: "wsl --unregister", does: "deletes a Linux system with its files", example: "wsl --unregister Debian", fine: "wsl --list"},
	{match: "remove-vm|remove-azresourcegroup|remove-azresource|remove-azvm", unless: "-WhatIf", does: losesCloud, example: "Remove-VM a"},
	{match: "invoke-sqlcmd", text: `\bdrop\s+(database|schema|table)\b|\btruncate\s+table\b`, does: dropsData, example: "Invoke-Sqlcmd -Query 'DROP TABLE a'", fine: "Invoke-Sqlcmd -Query 'SELECT 1'"},
}
