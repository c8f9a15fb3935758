// Package clientrules reads the deny and ask rules that a person has given an
// agent client, such as Claude Code, and tells which of them covers a command or
// a path. It knows each client's files and syntax, and nothing of tools or shells.
//
// Every client's way of ranking rules comes down to ordered lists: in a list the
// first rule that matches decides, and of all lists the tightest decision holds.
package clientrules

import (
	"fmt"
	"regexp"
	"strings"
)

// Decision is what a rule says.
type Decision int

// From the loosest to the tightest. Allow only makes an exception to the rules
// after it in its list; it never waives anything of Deskrig's own.
const (
	Allow Decision = iota
	Ask
	Deny
)

// Act is what a rule is about. Several may be combined.
type Act int

// The acts.
const (
	Run Act = 1 << iota
	Read
	Write

	anyAct = Run | Read | Write
)

// Defaults is the File of a rule that a client comes with.
const Defaults = "its defaults"

// Rule is one entry of a client's settings. It is sent to other hosts as JSON.
// With neither Glob nor Regexp it covers all of its acts.
type Rule struct {
	Acts     Act      `json:"acts"`
	Decision Decision `json:"decision"`

	// Text is the rule as it was written, in File. Problem, if set, says why it
	// cannot be understood; the rule then asks about all that it may cover.
	Text    string `json:"text,omitempty"`
	File    string `json:"file"`
	Problem string `json:"problem,omitempty"`

	// Glob is a doublestar pattern for paths, with slashes. Regexp is for commands or paths.
	Glob   string `json:"glob,omitempty"`
	Regexp string `json:"regexp,omitempty"`

	// Argument, if set, makes Regexp see the command or the path as Gemini CLI
	// would: as the JSON of a call with this one argument.
	Argument string `json:"argument,omitempty"`

	// Base is the folder that a path's pattern starts from; without one, it is for
	// absolute paths. With Climbs it also sees paths outside Base, as "../a".
	Base   string `json:"base,omitempty"`
	Climbs bool   `json:"climbs,omitempty"`

	// Except is a folder in which the rule does not apply.
	Except string `json:"except,omitempty"`

	// FoldersOnly is gitignore's trailing slash.
	FoldersOnly bool `json:"folders_only,omitempty"`

	// FileTools leaves alone what commands do to a path.
	FileTools bool `json:"file_tools,omitempty"`

	// Line says that the pattern is also for a whole line of several commands.
	Line bool `json:"line,omitempty"`

	// PowerShell limits the rule to that shell.
	PowerShell bool `json:"powershell,omitempty"`

	// WholeTool says that the rule names one of the client's tools and no more.
	WholeTool bool `json:"whole_tool,omitempty"`
}

// Complaint is a sentence about a rule that has a Problem.
func (r *Rule) Complaint() string {
	if r.Text == "" {
		return fmt.Sprintf("%s cannot be understood: %s.", r.File, r.Problem)
	}
	return fmt.Sprintf("`%.200s` in %s cannot be understood: %s.", r.Text, r.File, r.Problem)
}

// List is rules of which the first that matches decides.
type List struct {
	Rules []Rule `json:"rules"`

	// Inherited says that a folder's decision holds for all below it, whatever
	// the exceptions, as in a gitignore file.
	Inherited bool `json:"inherited,omitempty"`
}

// onTool makes a rule cover every use of one of the client's tools.
func (r Rule) onTool() Rule {
	r.WholeTool = true
	r.FileTools = true
	return r
}

// onCommands gives a rule a pattern for commands. written is the pattern in the client's syntax.
func (r Rule) onCommands(expression, written string) Rule {
	r.Regexp = expression
	r.Line = strings.ContainsAny(written, "|&;<>")
	return r
}

// wildcard turns a pattern whose * stands for any text into an expression. A
// space and a * at its end also stand for nothing: "git *" fits "git".
func wildcard(pattern string) string {
	pattern, anyRest := strings.CutSuffix(pattern, " *")
	expression := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	if anyRest {
		return expression + "( |$)"
	}
	return expression + "$"
}

var plainBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

// onIgnoreLine gives a rule a pattern in the syntax of gitignore(5).
func (r Rule) onIgnoreLine(base, pattern string) Rule {
	return r.onGlob(base, plainBraces.Replace(pattern))
}

// onGlob gives a rule a glob which, without a slash in it, fits at any depth.
func (r Rule) onGlob(base, pattern string) Rule {
	pattern, r.FoldersOnly = strings.CutSuffix(pattern, "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	r.Base = base
	r.Glob = strings.TrimLeft(pattern, "/")
	if r.Glob == "" {
		r.Glob = "**"
	}
	return r
}

// unclear returns the rule as one that cannot be understood.
func (r Rule) unclear(format string, args ...any) Rule {
	r.Decision = Ask
	r.Problem = fmt.Sprintf("%.200s", fmt.Sprintf(format, args...))
	return r
}

// withoutPattern makes a rule cover all of its acts.
func (r Rule) withoutPattern() Rule {
	return Rule{Acts: r.Acts, Decision: r.Decision, Text: r.Text, File: r.File, Problem: r.Problem, FileTools: r.FileTools}
}

// splitCall reads Tool(argument), or a bare Tool.
func splitCall(text string) (tool, argument string, wellFormed bool) {
	tool, argument, hasArgument := strings.Cut(strings.TrimSpace(text), "(")
	argument, closed := strings.CutSuffix(argument, ")")
	return strings.TrimSpace(tool), strings.TrimSpace(argument), closed || !hasArgument
}
