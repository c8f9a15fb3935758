package policy

import (
	"path/filepath"
	"strings"
	"sync"
	"unicode"

	"github.com/deskrig/deskrig/internal/guard/policy/command"
)

// No table can know every program, but most name their subcommands alike.
const (
	losingVerbs   = "delete|rm|reset|destroy|purge|wipe|erase|drop|nuke|obliterate|expunge|terminate|unregister|unregistervm|truncate|flushall|factory-reset"
	stoppingVerbs = "stop|shutdown|graceful-stop|force-stop|poweroff"

	// After one of these words, a verb is a name, or what it loses is made again.
	harmlessBefore = "help|cache|config|alias|install|add|remove|search|info|show|view|list|get|describe|explain|test|generate|g|new|create|init|logs|build|plan|download|package|can-i"

	// takesNames are the programs whose operands are files, text or code, or whose
	// subcommands the rules know in full.
	takesNames = readers + "|git|hg|svn|docker|podman|nerdctl|docker-compose|podman-compose|pm2|systemctl|go|cargo|dotnet|java|man|tldr|help|apropos|whereis|" +
		"find|fd|ag|ack|egrep|fgrep|sed|awk|gawk|yq|mkdir|rmdir|touch|rm|cp|mv|ln|chmod|tar|zip|tree|pushd|read|unset|set|alias|export|trap|say|" +
		"vi|vim|nvim|nano|code|less|bat|open|pytest|jest|vitest|mocha|rspec|tsx|ts-node|redis-cli|valkey-cli|tmux|curl|wget|http|pgrep|tput|stty|nx|del|rd|md|copy|move|ren|deskrig"

	// taskRunners run a project's own tasks, of which only the plainest count.
	taskRunners = "make|gmake|just|task|npm|pnpm|yarn|bun|composer"
	losingTasks = "destroy|nuke|wipe|db*reset|db*drop|db*wipe|reset*db|drop*db|*:destroy"
)

var skipsVerbs = sync.OnceValue(func() map[string]bool {
	programs := map[string]bool{}
	for program := range strings.SplitSeq(takesNames, "|") {
		programs[program] = true
	}
	return programs
})

// verbs judges an installed program by the first words of its subcommand.
func (j *judge) verbs(run *command.Run) {
	// A cmdlet's verb is in its name.
	if run.Origin != command.Stated || run.Wraps || skipsVerbs()[run.Program] || strings.Contains(run.Program, "-") && unicode.IsUpper(rune(run.Words[0][0])) {
		return
	}
	afterFlag, operands := false, 0
	for _, word := range run.Words[1:] {
		if word == "--" || operands == 3 || fitsWord(harmlessBefore, word) {
			return
		}
		isValue := afterFlag
		if afterFlag = strings.HasPrefix(word, "-") && !strings.Contains(word, "="); isValue || strings.HasPrefix(word, "-") {
			continue
		}
		operands++
		if does := verbDoes(run.Program, word); does != "" {
			// A program of the project is being tried out, on data of its own, unless
			// it is a framework's console.
			own := strings.ContainsAny(run.Words[0], `/\`) && (!filepath.IsAbs(run.Words[0]) || j.places.rootOf(real(run.Words[0])) != "")
			if (!own || strings.Contains(word, ":")) && !rehearses(command.Flags(run.Words[1:], "")) && !hasFlag(run.Words[1:], "--dryrun|-WhatIf") {
				j.destructive("%s %s.", shown(run), does)
			}
			return
		}
	}
}

func verbDoes(program, word string) (does string) {
	// The verb starts or ends names such as purge_queue, sql-drop and schema:drop.
	first, last := word, word[strings.LastIndexAny(word, ":-")+1:]
	if end := strings.IndexAny(word, "-_"); end > 0 && !strings.ContainsAny(word, "./ ") {
		first = word[:end]
	}
	switch {
	case len(word) > 40:
		return ""
	case fitsWord(taskRunners, program):
		if fitsWord(losingTasks, word) {
			return "runs a task whose name says that it deletes data"
		}
		return ""
	case fitsWord(losingVerbs, first) || fitsWord(losingVerbs, last):
		does = "deletes something, to judge by its subcommand"
	case fitsWord(stoppingVerbs, word), word == "restart" && (strings.Contains(program, "ctl") && program != "kubectl" || len(rulesFor(program)) == 0):
		does = stopsServer
	}
	if command.Interprets(program) {
		return ""
	}
	return does
}
