package ignore

import (
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/gitdir"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// maxConfigFiles ends includes that go round in a circle.
const maxConfigFiles = 100

// configReader reads git's config as git-config(1) describes it.
type configReader struct {
	repository gitdir.Repository
	env        spawn.Env
	filesRead  int

	// settings has the last value of each section.key, in small letters.
	settings map[string]string
}

func readConfig(r gitdir.Repository, env spawn.Env) map[string]string {
	c := configReader{repository: r, env: env, settings: map[string]string{}}
	for _, path := range slices.Concat(systemConfig(env), userConfig(env)) {
		c.read(path)
	}
	c.read(filepath.Join(r.Common, "config"))
	if isTrue(c.settings["extensions.worktreeconfig"]) {
		c.read(filepath.Join(r.Dir, "config.worktree"))
	}
	count, _ := strconv.Atoi(env.Get("GIT_CONFIG_COUNT"))
	for i := range min(count, len(env)) {
		number := strconv.Itoa(i)
		c.settings[strings.ToLower(env.Get("GIT_CONFIG_KEY_"+number))] = env.Get("GIT_CONFIG_VALUE_" + number)
	}
	return c.settings
}

func systemConfig(env spawn.Env) []string {
	if isTrue(env.Get("GIT_CONFIG_NOSYSTEM")) {
		return nil
	}
	if path, ok := env.Lookup("GIT_CONFIG_SYSTEM"); ok {
		return []string{path}
	}
	if runtime.GOOS == "windows" {
		return []string{filepath.Join(env.Get("ProgramFiles"), "Git", "etc", "gitconfig")}
	}
	return []string{"/etc/gitconfig"}
}

func userConfig(env spawn.Env) []string {
	if path, ok := env.Lookup("GIT_CONFIG_GLOBAL"); ok {
		return []string{path}
	}
	return []string{filepath.Join(configHome(env), "config"), filepath.Join(home(env), ".gitconfig")}
}

// -- eachSetting
func (c *configReader) read(path string) {
	c.filesRead++
	if c.filesRead > maxConfigFiles {
		return
	}
	dir := filepath.Dir(path)
	for _, s := range settingsIn(path) {
		isInclude := s.section == "include" || (s.section == "includeif" && c.holds(s.subsection, dir))
		switch {
		case isInclude && s.key == "path":
			c.read(relativeTo(dir, expandHome(s.value, c.env)))
		case s.subsection == "":
			c.settings[s.section+"."+s.key] = s.value
		}
	}
}

func settingsIn(path string) []setting { return parseConfig(charset.Text(readFollowing(path))) }

// holds tests the condition of an includeIf in a config file in dir.
func (c *configReader) holds(condition, dir string) bool {
	kind, pattern, _ := strings.Cut(condition, ":")
	gitDir := filepath.ToSlash(c.repository.Dir)
	switch kind {
	case "gitdir":
		return matchesCondition(c.gitDirPattern(pattern, dir), gitDir)
	case "gitdir/i":
		return matchesCondition(strings.ToLower(c.gitDirPattern(pattern, dir)), strings.ToLower(gitDir))
	case "onbranch":
		head := strings.TrimSpace(string(readFollowing(filepath.Join(gitDir, "HEAD"))))
		branch, onBranch := strings.CutPrefix(head, "ref: refs/heads/")
		return onBranch && matchesCondition(pattern, branch)
	case "hasconfig":
		pattern, isURL := strings.CutPrefix(pattern, "remote.*.url:")
		return isURL && c.hasRemote(pattern)
	}
	return false
}

func (c *configReader) gitDirPattern(pattern, dir string) string {
	// The git folder is compared by its real path, so the home folder must be too.
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		dir, _ = filepath.EvalSymlinks(home(c.env))
		pattern = "./" + rest
	}
	if rest, ok := strings.CutPrefix(pattern, "./"); ok {
		return filepath.ToSlash(dir) + "/" + rest
	}
	if filepath.IsAbs(pattern) {
		return pattern
	}
	return "**/" + pattern
}

func (c *configReader) hasRemote(pattern string) bool {
	return slices.ContainsFunc(settingsIn(filepath.Join(c.repository.Common, "config")), func(s setting) bool {
		return s.section == "remote" && s.key == "url" && matchesCondition(pattern, s.value)
	})
}

func matchesCondition(pattern, text string) bool {
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	matched, _ := doublestar.Match(asGlob(pattern), text)
	return matched
}

func isTrue(value string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
}
