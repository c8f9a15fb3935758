package launch

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Unwrap returns the words that run a program without the batch file in which npm
// or pnpm wraps it on Windows. cmd reads a line by rules of its own, under which
// no argument can hold a quote, an & and a line break at once. Any other program is
// returned as it is.
func Unwrap(env spawn.Env, path string) []string {
	if !strings.EqualFold(filepath.Ext(path), ".cmd") {
		return []string{path}
	}
	// The line ends as in: "%_prog%"  "%dp0%\node_modules\@openai\codex\bin\codex.js" %*
	text, _ := os.ReadFile(path)
	found := regexp.MustCompile(`"%(?:dp0%|~dp0)\\?([^"%]+)"\s+%\*`).FindSubmatch(text)
	if found == nil {
		return []string{path}
	}
	folder := filepath.Dir(path)
	target := filepath.Join(folder, filepath.FromSlash(strings.ReplaceAll(string(found[1]), `\`, "/")))
	if strings.EqualFold(filepath.Ext(target), ".exe") {
		return []string{target}
	}
	// The batch file prefers the Node.js that stands beside it.
	node, err := env.LookPath(folder, filepath.Join(folder, "node.exe"))
	if err != nil {
		node, err = env.LookPath("", "node")
	}
	if err != nil || !strings.Contains(string(text), "node.exe") {
		return []string{path}
	}
	return []string{node, target}
}
