package command

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/gcfg/v2"
)

const (
	gitValued = "-C -c --git-dir --work-tree --namespace --config-env"

	// No alias can hide a command of git's own, so the usual ones need no look
	// at the config.
	gitBuiltins = "status diff log show add commit push pull fetch checkout switch restore branch merge rebase reset stash tag remote rev-parse ls-files " +
		"grep blame clone init config clean rm mv apply cherry-pick revert worktree submodule bisect describe reflog"

	// gitPrograms are the settings whose value is a command.
	gitPrograms = "core.pager core.editor core.sshcommand core.fsmonitor sequence.editor diff.external"

	maxGitConfigs = 16
)

// git follows the commands that git's settings make it run, and returns its
// words from the subcommand on.
func (a *analyser) git(words []string) []string {
	options := readLeading(words, gitValued)
	words = options.operands
	var inline []string
	for _, f := range options.flags {
		key, value, _ := strings.Cut(f.value, "=")
		if f.name == "--config-env" {
			value = a.lookup(value)
		}
		switch key = strings.ToLower(key); {
		case f.name == "-C":
		case len(words) > 0 && key == "alias."+strings.ToLower(words[0]):
			inline = append(inline, value)
		case listed(gitPrograms, key):
			a.hook("VISUAL", value)
		case strings.HasPrefix(key, "alias."):
			put(&a.gitAliases, key, value) // another alias may lead to it
		}
	}
	if len(words) == 0 {
		return nil
	}
	if operands := readArguments(words[1:], "-f --file").operands; words[0] == "config" && len(operands) > 1 {
		put(&a.gitAliases, strings.ToLower(operands[len(operands)-2]), operands[len(operands)-1])
	}
	key := "alias." + strings.ToLower(words[0])
	if listed(gitBuiltins, words[0]) || slices.Contains(a.expanding, key) {
		return words
	}
	if own, ok := a.gitAliases[key]; ok {
		inline = append(inline, own)
	}
	a.isolated(func() {
		for _, f := range options.flags {
			if f.name == "-C" {
				a.changeDir(f.value)
			}
		}
		if len(inline) == 0 && !a.remote {
			inline = a.storedAliases(words[0])
		}
		for _, text := range inline {
			text, isShell := strings.CutPrefix(text, "!")
			if !isShell {
				text = "git " + text
			}
			a.within(key, words[1:], func() { a.isolated(func() { a.source(text+` "$@"`, "sh") }) })
		}
	})
	return words
}

// storedAliases returns what the user's and the repository's configs make of a
// name. Every include counts, whatever its condition.
func (a *analyser) storedAliases(name string) (texts []string) {
	files := []string{a.home() + "/.gitconfig", cmp.Or(a.Env.Get("XDG_CONFIG_HOME"), a.home()+"/.config") + "/git/config", a.Env.Get("GIT_CONFIG_GLOBAL")}
	for _, dir := range union(a.dirs, []string{a.Project}) {
		files = append(files, dir+"/.git/config")
	}
	for i := 0; i < min(len(files), maxGitConfigs); i++ {
		text := readText(files[i])
		if !a.spend(lookupCost + len(text)/16) {
			break
		}
		// What comes before a mistake is as far as git itself would read.
		_ = gcfg.ReadWithCallback(strings.NewReader(strings.TrimPrefix(text, "\uFEFF")), func(section, _, key, value string, _ bool) error {
			switch section = strings.ToLower(section); {
			case section == "alias" && strings.EqualFold(key, name):
				texts = append(texts, value)
			case listed("include includeif", section) && strings.EqualFold(key, "path"):
				path := a.expandHome(value)
				if !filepath.IsAbs(path) {
					path = filepath.Join(filepath.Dir(files[i]), path)
				}
				files = append(files, path)
			}
			return nil
		})
	}
	return texts
}
