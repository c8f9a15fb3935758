package policy

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/guard/policy/command"
	"github.com/deskrig/deskrig/internal/guard/policy/gitloss"
	"github.com/deskrig/deskrig/internal/history"
)

// maxListed is how many files or commits a reason names.
const maxListed = 20

// History is what the policy needs of history.History.
type History interface {
	Projects(own string, runsIn, writes, roots []string) []string
	Unheld(ctx context.Context, projects []string, path string, most int) ([]history.Unheld, error)
}

// looksForLoss is false where nobody would be asked, whatever is found.
func (j *judge) looksForLoss() bool { return j.mode != config.Trusted && !j.dryRun }

// listed spells the first of some items, and counts the others.
func listed(items []string, between string) string {
	text := strings.Join(items[:min(len(items), maxListed)], between)
	if len(items) > maxListed {
		text += fmt.Sprintf(" and %d more", len(items)-maxListed)
	}
	return text
}

// shortNames gives paths as they are seen from a folder, if they lie in it.
func shortNames(dir string, paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = strings.TrimPrefix(path, strings.TrimSuffix(dir, separator)+separator)
		if info, err := os.Lstat(path); i < maxListed && err == nil && info.IsDir() {
			names[i] += separator
		}
	}
	return names
}

// contents is a sentence on the files in a folder, after a space, or "".
func (j *judge) contents(dir string) string {
	const maxCounted = 2000
	var files []string
	queue := []string{dir}
	for seen := 0; len(queue) > 0 && seen < maxCounted && j.looksForLoss(); queue = queue[1:] {
		for _, entry := range listFolder(queue[0]) {
			seen++
			path := filepath.Join(queue[0], entry.Name())
			if entry.IsDir() && !isGenerated(entry.Name()) && entry.Name() != ".git" {
				queue = append(queue, path)
			} else {
				files = append(files, path)
			}
		}
	}
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || len(files) == 0 {
		return ""
	}
	rest := ""
	if len(queue) > 0 {
		rest = ", at least"
	}
	return fmt.Sprintf(" It holds %s%s.", listed(shortNames(dir, files), ", "), rest)
}

// gitLoss looks at what a git command would take. It returns sentences that list
// it, each after a space, or else reports that it is nothing.
func (j *judge) gitLoss(run *command.Run, earlier []command.Run) (list string, isNothing bool) {
	isUnknown := func(word string) bool { return !command.Known(word) }
	// What another program starts, such as git submodule foreach, may run in any folder.
	if run.Program != "git" || !j.looksForLoss() || run.Dir == "" || run.Inner || slices.ContainsFunc(run.Words, isUnknown) {
		return "", false
	}
	const maxLooks = 10
	j.gitLooks++
	if j.gitLooks > maxLooks || strings.Contains(j.current.Text, "GIT_") {
		return "", false
	}
	loss := gitloss.Of(j.ctx, run.Dir, j.current.Env, run.Words[1:])
	changedFirst := slices.ContainsFunc(earlier, func(before command.Run) bool { return unsettles(before, run) })
	settled := len(j.effects.Commands) == 1 && !changedFirst
	if loss.IsNothing() && settled {
		return "", true
	}
	if len(loss.Files) > 0 {
		list = fmt.Sprintf(" As things stand, that takes %s.", listed(shortNames(j.caller.Project, loss.Files), ", "))
		for _, path := range loss.Files {
			j.atStake = append(j.atStake, command.Touch{Path: path, Access: command.RemoveTree})
		}
	}
	if len(loss.Commits) > 0 && (settled || run.Arguments()[0] != "stash") {
		list += fmt.Sprintf(" It drops %s: %s.", english.Plural(len(loss.Commits), "commit", ""), listed(loss.Commits, "; "))
	}
	return list, false
}

// unsettles reports whether a run may change what a later git command would take.
func unsettles(before command.Run, later *command.Run) bool {
	if !mayChange(before) {
		return false
	}
	args := before.Arguments()
	if before.Program != "git" || len(args) == 0 {
		return true
	}
	if later.Arguments()[0] == "branch" { // it is usual to leave a branch just before deleting it
		return len(args) != 2 || !matchWord("checkout|switch", args[0])
	}
	// After `git reset --hard`, only what is untracked is left, as it was.
	return !slices.Equal(args, []string{"reset", "--hard"}) || later.Arguments()[0] != "clean"
}

// takesContent reports whether a touch leaves nothing, or not all, of what a file held.
func takesContent(t command.Touch) bool {
	editsInPlace := t.Access == command.Write && matchWord("sed|gsed|perl|dd|truncate|sponge", t.Program)
	replaces := t.AfterTest || t.Access == command.Replace || t.Access == command.Emit || t.Access == command.Blank
	return editsInPlace || replaces || isRemoval(t)
}

// noteAtStake keeps a touch for checkHistory, unless what it takes is plainly of no worth.
func (j *judge) noteAtStake(t command.Touch) {
	if t.Match == "" && takesContent(t) && !t.Link && j.looksForLoss() && j.places.isWorthKeeping(t.Path) {
		j.atStake = append(j.atStake, t)
	}
}

// isWorthKeeping is false for what is missing, empty, in the temp folder or made by a build.
func (pl *places) isWorthKeeping(path string) bool {
	info, err := os.Lstat(path)
	root := pl.rootOf(path)
	// A backup is worth as much as its original.
	original := strings.TrimSuffix(strings.TrimSuffix(path, ".bak"), ".orig")
	switch {
	case err != nil, root == "" && pl.isScratch(path), root == pl.temp && root != "":
		return false
	case root != "" && isBuildOutput(namesBelow(root, path), info.IsDir()):
		return false
	case info.IsDir():
		return !isEmpty(path) && !hasCacheMarker(path)
	}
	return isFileWithContent(info) && !isGenerated(filepath.Base(original)) && !isCompiled(path)
}

// isBuildOutput goes by a path's folders, since a file named build_notes.mp4 is none.
func isBuildOutput(names []string, isFolder bool) bool {
	folders := names
	if !isFolder {
		folders = names[:len(names)-1]
	}
	return leadsIntoOutput(folders, isBuildFolder) || isGitLock(names)
}

// isCompiled knows the programs that `go build` and its like leave beside the source.
func isCompiled(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 4))
	const elf, machO, machOUniversal, wasm = "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x00asm"
	return slices.Contains([]string{elf, machO, machOUniversal, wasm}, string(head))
}

// checkHistory asks before the commands take what history could not bring back.
func (j *judge) checkHistory() {
	atStake := j.atStake
	j.atStake = nil
	if len(atStake) == 0 || j.policy.History == nil || j.Refusal != nil {
		return
	}
	var runsIn []string
	for _, cmd := range j.effects.Commands {
		runsIn = append(runsIn, cmd.Dir)
	}
	// These are the projects that will be observed while the commands run.
	projects := j.policy.History.Projects(j.origin.Project, runsIn, j.Written, j.Roots)

	// History looks at a whole project each time, so it is asked once for each root.
	byRoot := map[string][]command.Touch{}
	var lost []string
	for _, t := range atStake {
		root := j.places.rootOf(t.Path)
		byRoot[root] = append(byRoot[root], t)
	}
	for root, touches := range byRoot {
		if root == "" {
			continue // checkChange has asked
		}
		gaps, err := j.policy.History.Unheld(j.ctx, projects, commonFolder(touches), math.MaxInt)
		if err != nil {
			j.Failure = err
			return
		}
		lost = append(lost, j.lostThrough(touches, gaps)...)
	}
	if len(lost) > 0 {
		slices.Sort(lost)
		j.destructive("History could not bring back %s.", listed(slices.Compact(lost), "; "))
	}
}

func commonFolder(touches []command.Touch) string {
	dir := touches[0].Path
	for _, t := range touches {
		for !realpath.Within(dir, t.Path) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
	return dir
}

// lostThrough names, each with its reason, what both a touch and a gap cover.
func (j *judge) lostThrough(touches []command.Touch, gaps []history.Unheld) (lost []string) {
	touched := map[string]command.Touch{}
	for _, t := range touches {
		touched[realpath.Key(t.Path)] = t
	}
	reasons := map[string]string{}
	add := func(t command.Touch, path, why string) {
		path, overlaps := overwritten(t, path)
		if overlaps && j.places.isWorthKeeping(path) {
			lost = append(lost, fmt.Sprintf("%s (%s)", strings.TrimPrefix(path, j.caller.Project+separator), why))
		}
	}
	for _, gap := range gaps {
		if gap.Gap == history.Generated {
			continue
		}
		why := j.whyUnheld(gap.Gap)
		reasons[realpath.Key(gap.Path)] = why
		if t, ok := atOrAbove(touched, gap.Path); ok {
			add(t, gap.Path, why)
		}
	}
	for _, t := range touches {
		if why, ok := atOrAbove(reasons, t.Path); ok {
			add(t, t.Path, why)
		}
	}
	return lost
}

func (j *judge) whyUnheld(gap history.Gap) string {
	if !j.cfg.History.Enabled {
		return "history is turned off"
	}
	return gap.String()
}

// atOrAbove looks up the key of a path, and then that of each of its folders.
func atOrAbove[T any](known map[string]T, path string) (T, bool) {
	path = realpath.Key(path)
	for {
		value, ok := known[path]
		if ok || path == filepath.Dir(path) {
			return value, ok
		}
		path = filepath.Dir(path)
	}
}

// overwritten returns a path, at or below the one given, that a touch really takes. A
// folder that is copied onto another replaces only the files that both have.
func overwritten(t command.Touch, path string) (string, bool) {
	info, err := os.Lstat(t.Path)
	if err != nil || !info.IsDir() || t.Access == command.RemoveTree {
		return path, true
	}
	for queue, seen := []string{path}, 0; len(queue) > 0 && seen < maxEntriesSeen && t.From != ""; queue = queue[1:] {
		source := t.From + queue[0][min(len(t.Path), len(queue[0])):]
		if hasContent(queue[0]) && exists(source) {
			return queue[0], true
		}
		for _, entry := range listFolder(source) {
			seen++
			queue = append(queue, filepath.Join(queue[0], entry.Name()))
		}
	}
	return "", false
}
