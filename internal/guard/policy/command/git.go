package command

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/gcfg/v2"
)

const (
	gitValueFlags = "-C -c --git-dir --work-tree --namespace --config-env"

	// No alias can hide a command of git's own, so the usual ones need no look
	// at the config.
	gitBuiltins = "status diff log show add commit push pull fetch checkout switch restore branch merge rebase reset " +
		"stash tag remote rev-parse ls-files grep blame clone init config clean rm mv apply " +
		"cherry-pick revert worktree submodule bisect describe reflog"

	// gitPrograms are the settings whose value is a command.
	gitPrograms = "core.pager core.editor core.sshcommand core.fsmonitor sequence.editor diff.external"

	maxGitConfigs = 16
)

// git follows the commands that git's settings make it run, and returns its
// words from the subcommand on.
func (a *analyser) git(words []string) []string {
	options := readLeading(words, gitValueFlags)
	words = options.operands
	aliasTexts := a.gitSettings(options)
	if len(words) == 0 {
		return nil
	}
	if words[0] == "config" {
		operands := readArguments(words[1:], "-f --file").operands
		if n := len(operands); n > 1 {
			put(&a.gitAliases, strings.ToLower(operands[n-2]), operands[n-1])
		}
	}
	key := "alias." + strings.ToLower(words[0])
	if inList(gitBuiltins, words[0]) || slices.Contains(a.expanding, key) {
		return words
	}
	if own, ok := a.gitAliases[key]; ok {
		aliasTexts = append(aliasTexts, own)
	}
	a.inSubshell(func() {
		for _, f := range options.flags {
			if f.name == "-C" {
				a.changeDir(f.value)
			}
		}
		if len(aliasTexts) == 0 && !a.remote {
			aliasTexts = a.storedAliases(words[0])
		}
		for _, text := range aliasTexts {
			a.gitAlias(key, text, words[1:])
		}
	})
	return words
}

// gitSettings follows git's -c flags, and returns the aliases that they give its subcommand.
func (a *analyser) gitSettings(options arguments) (aliasTexts []string) {
	for _, f := range options.flags {
		key, value, _ := strings.Cut(f.value, "=")
		key = strings.ToLower(key)
		if f.name == "--config-env" {
			value = a.lookup(value)
		}
		switch {
		case f.name == "-C":
		case len(options.operands) > 0 && key == "alias."+strings.ToLower(options.operands[0]):
			aliasTexts = append(aliasTexts, value)
		case inList(gitPrograms, key):
			a.followCodeVariable("VISUAL", value)
		case strings.HasPrefix(key, "alias."):
			put(&a.gitAliases, key, value) // another alias may lead to it
		}
	}
	return aliasTexts
}

func (a *analyser) gitAlias(key, text string, args []string) {
	text, isShell := strings.CutPrefix(text, "!")
	if !isShell {
		text = "git " + text
	}
	a.inFunction(key, args, func() {
		a.inSubshell(func() { a.source(text+` "$@"`, "sh") })
	})
}

// storedAliases returns what the user's and the repository's configs make of a
// name. Every include counts, whatever its condition.
func (a *analyser) storedAliases(name string) (texts []string) {
	configHome := cmp.Or(a.Env.Get("XDG_CONFIG_HOME"), a.home()+"/.config")
	files := []string{a.home() + "/.gitconfig", configHome + "/git/config", a.Env.Get("GIT_CONFIG_GLOBAL")}
	for _, dir := range union(a.dirs, []string{a.Project}) {
		files = append(files, dir+"/.git/config")
	}
	for i := 0; i < min(len(files), maxGitConfigs); i++ {
		text := readText(files[i])
		if !a.spend(lookupCost + len(text)/16) {
			break
		}
		// What comes before a mistake is as far as git itself would read.
		config := strings.NewReader(strings.TrimPrefix(text, "\uFEFF"))
		_ = gcfg.ReadWithCallback(config, func(section, _, key, value string, _ bool) error {
			section = strings.ToLower(section)
			switch {
			case section == "alias" && strings.EqualFold(key, name):
				texts = append(texts, value)
			case inList("include includeif", section) && strings.EqualFold(key, "path"):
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
