package policy

const (
	erasesDisk   = "erases a disk"
	stopsMachine = "stops the machine"
)

// windowsRules are for cmdlets and for the programs of Windows. Both ignore
// letter case, so their arguments are matched as text, one a line. The examples
// are PowerShell.
var windowsRules = []rule{
	{
		match: "format-volume|clear-disk|remove-partition", unless: "-WhatIf",
		catastrophic: true, effect: erasesDisk,
		example: "Format-Volume -DriveLetter D", harmless: "Clear-Disk 1 -whatif",
	},
	{
		match:        "format",
		text:         `(?m)^[a-z]:\\?$`,
		catastrophic: true, effect: erasesDisk,
		example: "format.com D: /q", harmless: "format src",
	},
	{
		match: "diskpart|initialize-disk|resize-partition", unless: "-WhatIf",
		effect:  "changes a disk's partitions",
		example: "diskpart /s plan.txt", harmless: "Get-Disk",
	},
	{
		match:   "bcdedit",
		text:    `/(set|delete|import)`,
		effect:  "changes how the machine starts",
		example: "bcdedit /Delete x", harmless: "bcdedit /enum",
	},
	{
		match:   "vssadmin|wbadmin|wmic",
		text:    `\b(delete|terminate|uninstall)\b`,
		effect:  "deletes backups, programs or processes",
		example: "vssadmin Delete Shadows /all", harmless: "wmic os get caption",
	},
	{
		match: "clear-recyclebin", unless: "-WhatIf",
		effect:  "empties the recycle bin",
		example: "Clear-RecycleBin -Force",
	},
	{
		match: "stop-computer|restart-computer|logoff", unless: "-WhatIf",
		effect:  stopsMachine,
		example: "Restart-Computer -Force",
	},
	{
		match: "stop-service|remove-service|unregister-scheduledtask|disable-scheduledtask", unless: "-WhatIf",
		effect:  "stops a service",
		example: "spsv W32Time", harmless: "Get-Service W32Time",
	},
	{
		match:   "sc|net|schtasks",
		text:    `^stop\n|(?m)^/?delete$`,
		effect:  "stops or removes a service, task or account",
		example: "net user ann /DELETE", harmless: "sc.exe query W32Time",
	},
	{
		match:   "taskkill",
		text:    `(?m)^[/-]+(im|fi)$`,
		effect:  "ends processes by name, also those that Deskrig did not start; process_stop ends those that it did",
		example: "taskkill /F /IM node.exe", harmless: "taskkill /F /PID 4242",
	},
	{
		match:   "reg",
		text:    `^(delete|import|restore)\n|^add\n(hklm|hkey_local|.*\\run)`,
		effect:  "changes the registry",
		example: `reg DELETE HKCU\Software\A /f`, harmless: `reg query HKLM\Software`,
	},
	{
		match: "remove-item|remove-itemproperty|clear-item|clear-itemproperty", unless: "-WhatIf",
		text:    `\b(hklm|hkcu|registry|cert):`,
		effect:  "deletes from the registry",
		example: `ri HKCU:\Software\A -r`, harmless: "Remove-Item Env:DEBUG",
	},
	{
		match: "set-itemproperty|new-itemproperty", unless: "-WhatIf",
		text:    `\bhklm:|\bhkcu:.*\\run`,
		effect:  "changes the registry",
		example: `Set-ItemProperty HKLM:\Software\A B 1`, harmless: `Set-ItemProperty a.txt IsReadOnly $false`,
	},
	{
		match:   "setx",
		text:    `(?m)^path$`,
		effect:  "replaces the stored PATH, and cuts it at 1,024 characters",
		example: `setx PATH "$env:PATH;C:\a"`, harmless: "setx NODE_ENV test",
	},
	{
		match: "set-executionpolicy",
		text:  ".", unlessText: "process",
		effect:  "changes which scripts may run",
		example: "Set-ExecutionPolicy Unrestricted", harmless: "Set-ExecutionPolicy Bypass -Scope Process",
	},
	{
		match: "set-mppreference|add-mppreference|set-netfirewallprofile|remove-netfirewallrule", unless: "-WhatIf",
		effect:  "changes the machine's defences",
		example: "Set-NetFirewallProfile -Enabled False",
	},
	{
		match:   "netsh",
		text:    `firewall\n(reset|set|delete)`,
		effect:  "changes the firewall's rules",
		example: "netsh advfirewall reset", harmless: "netsh wlan show interfaces",
	},
	{
		match: "remove-localuser|remove-localgroup|remove-aduser", unless: "-WhatIf",
		effect:  "removes an account",
		example: "Remove-LocalUser ann",
	},
	{
		match:   "winget|choco|scoop",
		text:    `^(uninstall|remove|rm)\n`,
		effect:  "removes system packages",
		example: "winget uninstall a", harmless: "winget install a",
	},
	{
		match: "remove-appxpackage|uninstall-package|disable-windowsoptionalfeature", unless: "-WhatIf",
		effect:  "removes system packages",
		example: "Get-AppxPackage *a* | Remove-AppxPackage",
	},
	{
		match:   "wsl --unregister",
		effect:  "deletes a Linux system with its files",
		example: "wsl --unregister Debian", harmless: "wsl --list",
	},
	{
		match: "remove-vm|remove-azresourcegroup|remove-azresource|remove-azvm", unless: "-WhatIf",
		effect:  losesCloud,
		example: "Remove-VM a",
	},
	{
		match:   "invoke-sqlcmd",
		text:    `\bdrop\s+(database|schema|table)\b|\btruncate\s+table\b`,
		effect:  dropsData,
		example: "Invoke-Sqlcmd -Query 'DROP TABLE a'", harmless: "Invoke-Sqlcmd -Query 'SELECT 1'",
	},
}
