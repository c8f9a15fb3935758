package workflow

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/services/proc"
)

const maxLimit = 7 * 24 * time.Hour

type tomlFile struct {
	Services  map[string]tomlService `toml:"services"`
	Steps     map[string]tomlStep    `toml:"steps"`
	Workflows map[string][]string    `toml:"workflows"`
	Worktree  WorktreeSettings       `toml:"worktree"`
}

type tomlCommand struct {
	Command string         `toml:"command"`
	Cwd     string         `toml:"cwd"`
	Env     map[string]any `toml:"env"`
	EnvFile string         `toml:"env_file"`
	Needs   []string       `toml:"needs"`
	Keep    bool           `toml:"keep_on_failure"`
}

type tomlService struct {
	tomlCommand
	Port     int    `toml:"port"`
	AutoPort bool   `toml:"auto_port"`
	ReadyURL string `toml:"ready_url"`
	ReadyLog string `toml:"ready_log"`
	Restart  bool   `toml:"restart"`
	Wait     int64  `toml:"wait"`
}

type tomlStep struct {
	tomlCommand
	Undo    string `toml:"undo"`
	Creates string `toml:"creates"`
	Timeout int64  `toml:"timeout"`
}

func (f *File) readTOML(data []byte) error {
	var written tomlFile
	doc, err := config.DecodeTOML(f.Path, data, &written)
	if err != nil {
		return err
	}
	add := func(table, name string, c tomlCommand, limitKey string, limit int64) (*entry, error) {
		e := &entry{
			// A multi-line string keeps the file's line ends, and a shell takes CR for text.
			Settings: proc.Settings{Name: name, Command: unixLines(c.Command), Cwd: c.Cwd, EnvFile: c.EnvFile, Env: map[string]string{}},
			Rules:    Rules{Needs: distinct(c.Needs), Keep: c.Keep, Limit: time.Duration(limit) * time.Millisecond},
			line:     func(key string) int { return doc.Line(table, name, key) },
		}
		if f.entries[name] != nil {
			return nil, f.errorf(e.lineOf(""), "%s is both a service and a step. Rename one.", name)
		}
		if limit < 0 || limit > maxLimit.Milliseconds() {
			return nil, f.errorf(e.lineOf(limitKey), "%s is in milliseconds, from 1 to %d. Correct it.", limitKey, maxLimit.Milliseconds())
		}
		for variable, value := range c.Env {
			switch value.(type) {
			case string, int64, bool:
				e.Env[variable] = unixLines(fmt.Sprint(value))
			default:
				return nil, doc.Errorf([]string{table, name, "env", variable}, "the value of %s is not text. Put it in quotes.", variable)
			}
		}
		f.entries[name] = e
		return e, nil
	}
	for _, name := range slices.Sorted(maps.Keys(written.Services)) {
		s := written.Services[name]
		e, err := add("services", name, s.tomlCommand, "wait", s.Wait)
		if err != nil {
			return err
		}
		e.Port, e.ReadyURL, e.ReadyLog, e.Restart = s.Port, s.ReadyURL, s.ReadyLog, s.Restart
		e.AutoPort = s.AutoPort
	}
	for _, name := range slices.Sorted(maps.Keys(written.Steps)) {
		s := written.Steps[name]
		e, err := add("steps", name, s.tomlCommand, "timeout", s.Timeout)
		if err != nil {
			return err
		}
		e.Step, e.Undo = true, unixLines(s.Undo)
		e.Creates = s.Creates
	}
	f.Worktree = written.Worktree
	for i, item := range f.Worktree.Setup {
		f.Worktree.Setup[i] = unixLines(item)
		if strings.TrimSpace(item) == "" || len(f.Worktree.Setup) > maxUnits {
			return doc.Errorf([]string{"worktree", "setup"}, "setup lists up to %d steps or commands, none empty. Correct it.", maxUnits)
		}
	}
	if len(written.Workflows) > 0 {
		f.workflows = written.Workflows
	}
	return f.checkWorkflows(doc)
}

func (f *File) checkWorkflows(doc *config.Document) error {
	for _, name := range slices.Sorted(maps.Keys(f.workflows)) {
		key := []string{"workflows", name}
		if len(f.workflows[name]) == 0 {
			return doc.Errorf(key, "the workflow %s is empty. List a service or step.", name)
		}
		for _, member := range f.workflows[name] {
			if f.entries[member] == nil {
				return doc.Errorf(key,
					"the workflow %s lists %.80q, which is not a service or step. %s", name, member, fault.Suggest(member, f.names()))
			}
		}
	}
	return nil
}

func distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) (again bool) {
		again, seen[name] = seen[name], true
		return again
	})
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
