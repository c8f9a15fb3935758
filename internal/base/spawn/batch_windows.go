package spawn

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// CommandLine returns the program and the command line that give path exactly
// these words. A batch file, such as npm.cmd, is run by cmd, which reads a line
// by rules of its own and would run what follows an & in an argument.
func CommandLine(path string, words []string) (program, line string, err error) {
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".cmd" && ext != ".bat" {
		return path, windows.ComposeCommandLine(words), nil
	}
	line = `"` + path + `"`
	for _, word := range words[1:] {
		switch {
		case strings.ContainsAny(word, "\"\r\n") || strings.Count(line+word, "%") > 1:
			return "", "", fault.New(fault.InvalidArgument,
				"%s is a batch file, and cmd would change the argument %q. Run it through a shell, or start the program that it wraps.",
				path, word)
		case word == "" || strings.ContainsAny(word, " \t&|<>^(),;=!"):
			// For the wrapped program, a backslash would escape the closing quote.
			word = `"` + word + word[len(strings.TrimRight(word, `\`)):] + `"`
		}
		line += " " + word
	}
	system, err := windows.GetSystemDirectory()
	// With /s, cmd drops the outer quotes and no others.
	return filepath.Join(system, "cmd.exe"), `cmd /d /v:off /s /c "` + line + `"`, err
}
