//go:build linux

package windows

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// npmShim has the lines that matter of the batch file that npm writes for a script.
const npmShim = `@ECHO off
SET dp0=%~dp0
SET "_prog=%dp0%\node.exe"
endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\node_modules\@openai\codex\bin\codex.js" %*
`

func TestCodexFromNpmGetsItsArgumentsWhole(t *testing.T) {
	needWine(t)
	dir, err := programs()
	e2e.Must(t, err)
	rig := e2e.NewRig(t)
	npm := filepath.Dir(rig.Write(filepath.Join(rig.Home, "npm", "codex.cmd"), strings.ReplaceAll(npmShim, "\n", "\r\n")))
	helper, err := os.ReadFile(filepath.Join(dir, "helper.exe"))
	e2e.Must(t, err)
	rig.Write(filepath.Join(npm, "node.exe"), string(helper))
	// A file takes the output, since the daemon and Wine's services would keep a pipe open.
	deskrig := func(words ...string) string {
		cmd := rig.Program("sh", append([]string{"-c", `wine "$@" >out 2>&1`, "sh", filepath.Join(dir, "deskrig.exe")}, words...)...)
		cmd.Env = rig.Env.WithAll(wineVariables()).With("WINEPATH", onZ(npm)).With("DESKRIG_HOME", onZ(rig.State))
		e2e.Run(t, cmd)
		return rig.Read("out")
	}
	t.Cleanup(func() { deskrig("daemon", "stop") })

	const prompt = "say \"a & b\" 100% %PATH%\n你好"
	out := deskrig("agent", "codex", "--prompt", prompt)
	for _, part := range []string{`codex.js"`, `& '`, "hook codex", `"--" ` + strconv.Quote(prompt) + "]"} {
		if !strings.Contains(out, part) {
			t.Errorf("%s is not in %s", part, out)
		}
	}
}
