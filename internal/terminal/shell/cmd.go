package shell

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// commandPrompt is cmd.exe. It has no hooks: a batch file marks a staged
// command's start and end, and the prompt marks the end of any other.
func commandPrompt() *Dialect {
	return &Dialect{
		hooks: "hooks.cmd", once: "once.cmd",
		startup: map[string]string{"run.cmd": "run.cmd", "clear.cmd": "clear.cmd", "paint.cmd": "paint.cmd"},
		trigger: `call "%_dr%"`, launch: launchCmd,
		rcFile: `AutoRun under HKCU\Software\Microsoft\Command Processor`, parse: parsePairs, batch: true,
		quote: func(text string) string { return strings.ReplaceAll(text, "%", "%%") },
		load:  func(path string) string { return `call "` + path + `"` },
	}
}

// cmd reads its command line by rules of its own. A path that is a word by
// itself, after "call", means the same under both.
func launchCmd(dir string, _ spawn.Env, rc bool) ([]string, map[string]string) {
	args := []string{"/k", "call", filepath.Join(dir, "hooks.cmd")}
	if !rc {
		args = append([]string{"/d"}, args...)
	}
	return args, nil
}

var (
	loopVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bfor\b.*?\s%[a-z]\s+in\s*\(`) })
	percentWord  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%%|%[A-Za-z_][\w()]+(?::[^%\s]*)?%|%`) })
)

// asBatch spells lines for a batch file, which needs CRLF to find its labels,
// and %%i where a loop at the prompt has %i.
func asBatch(text string) string {
	var batch strings.Builder
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if loopVariable().MatchString(line) {
			line = percentWord().ReplaceAllStringFunc(line, func(word string) string {
				if word == "%" {
					return "%%"
				}
				return word
			})
		}
		batch.WriteString(line + "\r\n")
	}
	return batch.String()
}
