package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/guard/clientrules"
	"github.com/deskrig/deskrig/internal/guard/policy/command"
	"github.com/deskrig/deskrig/internal/tool"
)

const writeItOut = "Write the command out in plain words."

// clientCommand applies the client's rules for commands. Like the client itself,
// it leaves alone what a script on disk does.
func (j *judge) clientCommand(set *clientrules.Set, cmd *tool.Command, plan *command.Plan) {
	if !set.Binds(clientrules.Run) {
		return
	}
	use := clientrules.Use{PowerShell: slices.Contains([]string{"pwsh", "powershell"}, command.Name(cmd.Shell))}
	for i := range plan.Runs {
		if run := &plan.Runs[i]; run.Origin != command.InScript {
			j.clientRun(set, run, use)
		}
	}
	line := clientrules.Text{Text: strings.TrimSpace(cmd.Text), Kind: clientrules.Line}
	if len(plan.Runs) == 0 && !cmd.Typed {
		line.Kind = clientrules.Given // such as `> file`
	}
	if line.Text != "" {
		j.obey(set, set.Command(line, use), "This runs a command")
	}
	for _, doubt := range plan.Doubts {
		rule := set.Command(clientrules.Text{Kind: clientrules.Start}, use)
		j.suspect(set, rule, fmt.Sprintf("A part cannot be checked (%.200s). It may be a command", doubt.What), writeItOut)
	}
}

func (j *judge) clientRun(set *clientrules.Set, run *command.Run, use clientrules.Use) {
	for _, text := range spellings(run) {
		rule := set.Command(text, use)
		switch {
		case rule == nil:
		case run.Origin == command.Guessed:
			j.suspect(set, rule, "This may run "+quoteRun(run), "")
		default:
			j.obey(set, rule, "This runs "+quoteRun(run))
		}
	}
	start, _, hasUnknown := strings.Cut(command.Show(strings.Join(append([]string{run.Program}, run.Words[1:]...), " ")), "…")
	if hasUnknown && run.Origin == command.Stated {
		rule := set.Command(clientrules.Text{Text: start, Kind: clientrules.Start}, use)
		j.suspect(set, rule, quoteRun(run)+" may turn out to be a command", writeItOut)
	}
	for _, text := range quotedIn(inlineCode(run)) {
		if rule := set.Command(clientrules.Text{Text: text, Kind: clientrules.Derived}, use); rule != nil {
			j.suspect(set, rule, fmt.Sprintf("The code given to %s may run `%.200s`", run.Program, text), "")
		}
	}
}

// spellings returns the ways in which a rule might name a run: as it was written,
// as the shell expands it, by its program's bare name, and without git's own flags.
func spellings(run *command.Run) []clientrules.Text {
	join := func(program string, args []string) string {
		return command.Show(strings.Join(append([]string{program}, args...), " "))
	}
	expanded := join(run.Words[0], run.Words[1:])
	texts := []clientrules.Text{{Text: cmp.Or(run.Written, expanded), Kind: clientrules.Given}}
	isChangeOfFolder := run.Program == "cd" || run.Program == "set-location"
	if run.Inner || run.Origin == command.Guessed || isChangeOfFolder {
		texts[0].Kind = clientrules.Derived
	}
	for _, text := range []string{expanded, join(run.Program, run.Words[1:]), join(run.Program, run.Arguments())} {
		if !slices.ContainsFunc(texts, func(known clientrules.Text) bool { return known.Text == text }) {
			texts = append(texts, clientrules.Text{Text: text, Kind: clientrules.Derived})
		}
	}
	return texts
}

// quotedIn returns the string literals of a piece of code. Those that follow one
// another are also joined, as in run(["git", "push"]).
func quotedIn(code string) (texts []string) {
	const most = 1000
	row := ""
	for len(texts) < most {
		open := strings.IndexAny(code, "'\"`")
		if open < 0 {
			break
		}
		text, rest, _ := strings.Cut(code[open+1:], code[open:open+1])
		texts = append(texts, text)
		if row != "" && strings.Trim(code[:open], ", []") == "" && len(row) < 200 {
			row += " " + text
			texts = append(texts, row)
		} else {
			row = text
		}
		code = rest
	}
	return texts
}
