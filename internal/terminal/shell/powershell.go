package shell

import (
	"path/filepath"
	"strings"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// powerShell serves PowerShell 7 on every system, and Windows PowerShell 5.1.
func powerShell() *Dialect {
	return &Dialect{
		hooks: "hooks.ps1", once: "once.ps1", trigger: ". $_dr", launch: launchPowerShell, rcFile: "$PROFILE",
		quote: quotePowerShell, load: loadPowerShell, parse: parsePairs,
		onceFlags: []string{"-NoLogo", "-NoProfile", "-NonInteractive", "-Command"},
	}
}

func launchPowerShell(dir string, _ spawn.Env, rc bool) ([]string, map[string]string) {
	args := []string{"-NoLogo", "-NoExit", "-Command", loadPowerShell(filepath.Join(dir, "hooks.ps1"))}
	if !rc {
		args = append([]string{"-NoProfile"}, args...)
	}
	return args, nil
}

// loadPowerShell runs a file's text rather than the file, which Windows
// PowerShell would read in the system's code page.
func loadPowerShell(path string) string {
	return ". ([scriptblock]::Create([IO.File]::ReadAllText(" + quotePowerShell(path) + ")))"
}

// quotePowerShell also doubles the typographic quotes, which end a string too.
func quotePowerShell(text string) string {
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(text) + "'"
}
