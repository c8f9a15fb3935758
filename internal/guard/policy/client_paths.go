package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/guard/clientrules"
	"github.com/deskrig/deskrig/internal/guard/policy/command"
	"github.com/deskrig/deskrig/internal/tool"
)

// maxNameLength parts an argument that may be a path from one that is content.
const maxNameLength = 4096

var (
	byFileTool = clientrules.Use{}
	byCommand  = clientrules.Use{ByCommand: true}
)

func describe(act clientrules.Act, path string) string {
	if act == clientrules.Read {
		return "This reads " + path
	}
	return "This changes " + path
}

func (j *judge) clientPath(set *clientrules.Set, act clientrules.Act, path string, use clientrules.Use) {
	if rule := set.Path(act, path, use); rule != nil {
		j.obey(set, rule, describe(act, path))
	}
}

// clientFiles applies the client's rules to what Deskrig itself would read and write.
func (j *judge) clientFiles(set *clientrules.Set) {
	if !set.Binds(clientrules.Read | clientrules.Write) {
		return
	}
	for _, path := range j.effects.Reads {
		if len(j.effects.Commands) > 0 { // a service's env file, whose values the agent may never see
			j.suspect(set, set.Path(clientrules.Read, path, byCommand), "This gives a program the contents of "+path, "")
		} else {
			j.clientPath(set, clientrules.Read, path, byFileTool)
		}
	}
	for _, w := range j.effects.Writes {
		j.clientPath(set, clientrules.Write, w.Path, byFileTool)
		if w.Removes {
			path, rule := j.firstCovered(set, clientrules.Write, w.Path, byFileTool, nil)
			j.obey(set, rule, describe(clientrules.Write, path))
		}
	}
	if len(j.effects.Commands) == 0 {
		j.clientLinks(set, map[string]any(j.effects.Args))
	}
}

// clientLinks applies rules to the names under which a call gives its paths. A
// .env that is a link to some other name is still .env.
func (j *judge) clientLinks(set *clientrules.Set, argument any) {
	switch value := argument.(type) {
	case map[string]any:
		for _, each := range value {
			j.clientLinks(set, each)
		}
	case []any:
		for _, each := range value {
			j.clientLinks(set, each)
		}
	case string:
		if value == "" || len(value) > maxNameLength || strings.Contains(value, "\n") {
			return
		}
		given := j.origin.Abs(value)
		name := filepath.Clean(given)
		if rule := set.Path(clientrules.Read, name, byFileTool); rule != nil && slices.Contains(j.effects.Reads, realPath(given)) {
			j.obey(set, rule, describe(clientrules.Read, name))
		}
		isWritten := func(w tool.Write) bool { return w.Path == realPath(given) }
		if rule := set.Path(clientrules.Write, name, byFileTool); rule != nil && slices.ContainsFunc(j.effects.Writes, isWritten) {
			j.obey(set, rule, describe(clientrules.Write, name))
		}
	}
}

// clientTouches applies the client's rules to the paths that a command would use.
func (j *judge) clientTouches(set *clientrules.Set, plan *command.Plan) {
	if !set.Binds(clientrules.Read | clientrules.Write) {
		return
	}
	for _, t := range plan.Touches {
		if t.Path != "" && (t.Match == "" || t.Vague) {
			j.clientTouch(set, t)
		}
	}
	for i := range plan.Runs {
		if run := &plan.Runs[i]; set.Binds(clientrules.Read) && run.Origin != command.InScript && run.Dir != "" {
			j.clientMentions(set, run)
		}
	}
}

func (j *judge) clientTouch(set *clientrules.Set, t command.Touch) {
	acts := []clientrules.Act{clientrules.Write}
	switch t.Access {
	case command.Read:
		acts = []clientrules.Act{clientrules.Read}
	case command.Move: // under a new name it could be read
		acts = append(acts, clientrules.Read)
	}
	for _, act := range acts {
		j.clientPath(set, act, t.Path, byCommand)
		if t.Named != "" && t.Named != t.Path {
			j.clientPath(set, act, t.Named, byCommand)
		}
		j.clientTouchBelow(set, act, t)
	}
}

// clientTouchBelow looks at what a touched folder holds.
func (j *judge) clientTouchBelow(set *clientrules.Set, act clientrules.Act, t command.Touch) {
	wholeTree := t.Access == command.RemoveTree || t.Access == command.ChangeTree || t.Access == command.Move
	readsTree := t.Access == command.Read && t.Program != "ln"
	copiesTree := t.From != "" && t.Program != "ln"
	// A lone unknown word, as in cat "$file", could name any file anywhere.
	if (!wholeTree && !readsTree && !copiesTree && !t.Vague) || t.Match == "*" {
		return
	}
	path, rule := j.firstCovered(set, act, t.Path, byCommand, func(path string, isDir bool) bool {
		name := filepath.Base(path)
		fits, _ := filepath.Match(filepath.Base(t.Match), name)
		switch {
		case t.Vague && !isDir && !fits, t.Skips != nil && t.Skips(name, isDir):
			return true
		case copiesTree:
			return !exists(t.From + path[len(t.Path):])
		case act == clientrules.Read:
			return j.isOutput(path)
		}
		return isDir && isGenerated(name)
	})
	switch {
	case act == clientrules.Read:
		j.suspect(set, rule, t.Program+" may read "+path, "Name the files or folders that it needs; file_search leaves that one out.")
	case t.Vague:
		j.suspect(set, rule, t.Program+" may change "+path, "Name the files.")
	default:
		j.obey(set, rule, describe(act, path))
	}
}

// isOutput knows what people deny to keep an agent's context small, and not as a secret.
func (j *judge) isOutput(path string) bool {
	inProject := strings.TrimPrefix(path, j.places.rootOf(path))
	return slices.ContainsFunc(strings.Split(inProject, separator), func(name string) bool {
		return isGenerated(name) || matchWord("build|dist|out|target|vendor|coverage|*.lock|*-lock.*|*.min.*", name)
	})
}

// firstCovered searches a folder, level by level, for the entry that the tightest rule covers.
func (j *judge) firstCovered(
	set *clientrules.Set, act clientrules.Act, dir string, use clientrules.Use, skips func(path string, isDir bool) bool,
) (path string, found *clientrules.Rule) {
	seen := 0
	for queue := []string{dir}; len(queue) > 0 && seen < maxEntriesSeen && set.Binds(act); queue = queue[1:] {
		for _, entry := range listFolder(queue[0]) {
			seen++
			each := filepath.Join(queue[0], entry.Name())
			if entry.Name() == ".git" || (skips != nil && skips(each, entry.IsDir())) {
				continue
			}
			rule := set.Path(act, each, use)
			switch {
			case rule != nil && rule.Decision == clientrules.Deny:
				return each, rule
			case rule != nil && found == nil:
				path, found = each, rule
			}
			if entry.IsDir() {
				queue = append(queue, each)
			}
		}
	}
	return path, found
}

// namingPrograms take a path without showing what the file holds.
const namingPrograms = "ls|stat|test|[|echo|printf|file|du|wc|cd|realpath|basename|dirname|readlink|find|" +
	"rm|touch|chmod|mkdir|test-path|get-item|get-childitem"

// clientMentions asks when any other program is given a file that may not be read,
// since what most programs do with a path is unknown.
func (j *judge) clientMentions(set *clientrules.Set, run *command.Run) {
	const most = 1000
	words := run.Words[1:min(len(run.Words), most)]
	onlyNames := matchWord(namingPrograms, run.Program) || matchRun([]string{"git", "check-ignore|rm|ls-files"}, run) == yes
	if onlyNames || command.KnowsFiles(run.Program) {
		return
	}
	from := tool.Claim{Dir: run.Dir, Env: j.origin.Env}
	for _, word := range slices.Concat(words, quotedIn(inlineCode(run))) {
		if word == "" || len(word) > maxNameLength {
			continue
		}
		// Also --env-file=.env and HEAD:.env.
		path := filepath.Clean(from.Abs(word[strings.LastIndexAny(word, "=:@")+1:]))
		if filepath.IsAbs(word) {
			path = filepath.Clean(word)
		}
		rule := set.Path(clientrules.Read, path, byCommand)
		if rule == nil || j.isOutput(path) {
			continue
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			j.suspect(set, rule, fmt.Sprintf("%s may read %s", quoteRun(run), path), "")
		}
	}
}
