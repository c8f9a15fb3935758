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
	destructiveVerbs = "delete|rm|reset|destroy|purge|wipe|erase|drop|nuke|obliterate|expunge|terminate|" +
		"unregister|unregistervm|truncate|flushall|factory-reset"
	stoppingVerbs = "stop|shutdown|graceful-stop|force-stop|poweroff"

	// After one of these words a verb is only a name (`npm install drop`), or what
	// it deletes is made again (`pip cache purge`).
	harmlessBefore = "help|cache|config|alias|install|add|remove|search|info|show|view|list|get|describe|explain|test|" +
		"generate|g|new|create|init|logs|build|plan|download|package|can-i"

	// programsWithoutVerbs are those whose operands are files, text or code, or whose
	// subcommands the rules know in full.
	programsWithoutVerbs = readOnlyPrograms + "|git|hg|svn|docker|podman|nerdctl|docker-compose|podman-compose|pm2|systemctl|" +
		"go|cargo|dotnet|java|man|tldr|help|apropos|whereis|find|fd|ag|ack|egrep|fgrep|sed|awk|gawk|yq|" +
		"mkdir|rmdir|touch|rm|cp|mv|ln|chmod|tar|zip|tree|pushd|read|unset|set|alias|export|trap|say|" +
		"vi|vim|nvim|nano|code|less|bat|open|pytest|jest|vitest|mocha|rspec|tsx|ts-node|redis-cli|valkey-cli|" +
		"tmux|curl|wget|http|pgrep|tput|stty|nx|del|rd|md|copy|move|ren|deskrig"

	// taskRunners run a project's own tasks, of which only destructiveTasks count.
	taskRunners      = "make|gmake|just|task|npm|pnpm|yarn|bun|composer"
	destructiveTasks = "destroy|nuke|wipe|db*reset|db*drop|db*wipe|reset*db|drop*db|*:destroy"
)

var hasNoVerbs = sync.OnceValue(func() map[string]bool {
	programs := map[string]bool{}
	for program := range strings.SplitSeq(programsWithoutVerbs, "|") {
		programs[program] = true
	}
	return programs
})

// checkSubcommand judges an installed program by the first words of its subcommand.
func (j *judge) checkSubcommand(run *command.Run) {
	isCmdlet := strings.Contains(run.Program, "-") && unicode.IsUpper(rune(run.Words[0][0])) // its verb is in its name
	if run.Origin != command.Stated || run.Wraps || hasNoVerbs()[run.Program] || isCmdlet {
		return
	}
	verb, effect := findVerb(run)
	if effect == "" {
		return
	}
	// A program of the project is being tried out, on data of its own, unless it is
	// a framework's console, as in `bin/console schema:drop`.
	if j.isProjectsProgram(run.Words[0]) && !strings.Contains(verb, ":") {
		return
	}
	args := run.Words[1:]
	if !isDryRun(command.Flags(args, "")) && !hasFlag(args, "--dryrun|-WhatIf") {
		j.destructive("%s %s.", quoteRun(run), effect)
	}
}

func (j *judge) isProjectsProgram(word string) bool {
	return strings.ContainsAny(word, `/\`) && (!filepath.IsAbs(word) || j.places.rootOf(realPath(word)) != "")
}

// findVerb returns the first harmful word among a run's first operands, with its effect.
func findVerb(run *command.Run) (verb, effect string) {
	const maxOperands = 3
	operands := 0
	afterFlag := false
	for _, word := range run.Words[1:] {
		if word == "--" || operands == maxOperands || matchWord(harmlessBefore, word) {
			break
		}
		isOption := strings.HasPrefix(word, "-")
		if !isOption && !afterFlag {
			operands++
			if effect := verbEffect(run.Program, word); effect != "" {
				return word, effect
			}
		}
		afterFlag = isOption && !strings.Contains(word, "=")
	}
	return "", ""
}

// verbEffect returns the harm that a word of a subcommand does, or "".
func verbEffect(program, word string) string {
	const maxVerbLength = 40
	if len(word) > maxVerbLength {
		return ""
	}
	if matchWord(taskRunners, program) {
		if matchWord(destructiveTasks, word) {
			return "runs a task whose name says that it deletes data"
		}
		return ""
	}
	if command.Interprets(program) {
		return ""
	}
	// The verb starts or ends names such as purge_queue, sql-drop and schema:drop.
	first := word
	if end := strings.IndexAny(word, "-_"); end > 0 && !strings.ContainsAny(word, "./ ") {
		first = word[:end]
	}
	last := word[strings.LastIndexAny(word, ":-")+1:]
	if matchWord(destructiveVerbs, first) || matchWord(destructiveVerbs, last) {
		return "deletes something, to judge by its subcommand"
	}
	controlsServer := strings.Contains(program, "ctl") && program != "kubectl"
	restarts := word == "restart" && (controlsServer || len(rulesFor(program)) == 0)
	if restarts || matchWord(stoppingVerbs, word) {
		return stopsServer
	}
	return ""
}
