// Package hooks knows each client's hooks: which to ask for, what their input
// means, and how to answer. It turns them all into one kind of report, and knows
// nothing of the daemon or of where a client keeps its settings.
package hooks

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/deskrig/deskrig/internal/base/fault"
)

const (
	// maxInput is above the largest tool result that a hook's input carries.
	maxInput = 64 << 20

	// MaxText is how much of a prompt, reply or command is passed on.
	MaxText = 1<<20 - 1<<10
)

// Event is something that happened to an agent, whatever its maker calls it.
type Event string

// The events.
const (
	Started       Event = "started"
	Prompted      Event = "prompted"
	ToolStarted   Event = "tool_started"
	ToolEnded     Event = "tool_ended"
	AskedApproval Event = "asked_approval"
	AskedInput    Event = "asked_input"
	Answered      Event = "answered"
	WentIdle      Event = "went_idle"
	Stopped       Event = "stopped"
	Errored       Event = "errored"
	Interrupted   Event = "interrupted"
	Ended         Event = "ended"
)

// Report is one event of one agent.
type Report struct {
	Kind  string `json:"kind" required:"true" enum:"claude,codex,gemini,opencode,cursor,vscode"`
	Event Event  `json:"event" required:"true"`

	Conversation string `json:"conversation,omitempty" desc:"The id to resume it by"`
	Transcript   string `json:"transcript,omitempty" desc:"The file that the client keeps it in"`
	Turn         string `json:"turn,omitempty" desc:"The client's own id for the turn"`
	Dir          string `json:"dir,omitempty"`

	Text string `json:"text,omitempty" desc:"The prompt, the reply or the error"`

	Tool     string   `json:"tool,omitempty" desc:"The agent's tool that the event is about"`
	Call     string   `json:"call,omitempty" desc:"The same before and after one use of it"`
	Command  string   `json:"command,omitempty" desc:"What a shell tool runs"`
	Paths    []string `json:"paths,omitempty" desc:"What an edit tool changes"`
	Failed   bool     `json:"failed,omitempty"`
	ExitCode *int     `json:"exit_code,omitempty"`

	Background bool `json:"background,omitempty" desc:"The command runs on after the tool has ended"`

	Subagent bool `json:"subagent,omitempty" desc:"One of its own helpers did it"`
	Listens  bool `json:"listens,omitempty" desc:"The hook's answer reaches the model"`

	// hook is the client's own name for the event.
	hook string
}

// Changes reports whether the event is about a tool that can change files.
func (r *Report) Changes() bool { return r.Command != "" || len(r.Paths) > 0 }

// BoundsTurn reports whether the event begins a turn, or ends it with a reply.
func (r *Report) BoundsTurn() bool {
	return r.Event == Prompted || r.Event == Stopped || r.Event == Errored
}

// input is what any client gives a hook. Our OpenCode plugin uses the same names.
type input struct {
	Hook         string `json:"hook_event_name"`
	Notification string `json:"notification_type"`
	Conversation string `json:"session_id"`
	Transcript   string `json:"transcript_path"`
	Dir          string `json:"cwd"`
	Subagent     string `json:"agent_id"`
	ClaudeTurn   string `json:"prompt_id"`
	CodexTurn    string `json:"turn_id"`

	Prompt      string         `json:"prompt"`
	Reply       string         `json:"last_assistant_message"`
	GeminiReply string         `json:"prompt_response"`
	Tool        string         `json:"tool_name"`
	Call        string         `json:"tool_use_id"`
	Arguments   jsontext.Value `json:"tool_input"`
	Result      jsontext.Value `json:"tool_response"`
	Details     jsontext.Value `json:"details"`

	CursorVersion      string   `json:"cursor_version"`
	CursorConversation string   `json:"conversation_id"`
	CursorTurn         string   `json:"generation_id"`
	CursorRoots        []string `json:"workspace_roots"`
	CursorStatus       string   `json:"status"`

	// Timestamp comes from VS Code and Gemini CLI, and never from Claude Code.
	Timestamp jsontext.Value `json:"timestamp"`
}

// lenient takes names in any spelling, since VS Code has also used hookEventName and sessionId.
var lenient = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Read reads the input of a hook that was installed for kind. The report has no
// event if the input says nothing that is kept.
func Read(kind string, from io.Reader) (Report, error) {
	var in input
	decoder := jsontext.NewDecoder(withoutBOM(io.LimitReader(from, maxInput)), lenient)
	if err := json.UnmarshalDecode(decoder, &in, lenient); err != nil {
		return Report{}, fault.New(fault.InvalidArgument, "A hook's input must be one JSON object (%w). This command is for agents to run.", err)
	}
	report := Report{
		Kind: in.sender(kind), Event: in.event(), hook: in.Hook,
		Transcript: in.Transcript, Turn: cmp.Or(in.ClaudeTurn, in.CodexTurn, in.CursorTurn), Dir: in.Dir, Tool: in.Tool,
	}
	if id := cmp.Or(in.CursorConversation, in.Conversation); ValidConversation(id) {
		report.Conversation = id
	}
	// Cursor runs the user's hooks in its own folder.
	if report.Dir == "" && len(in.CursorRoots) > 0 {
		report.Dir = in.CursorRoots[0]
	}
	switch report.Event {
	case Prompted:
		report.Text = shorten(in.Prompt)
	case Stopped, Errored:
		report.Text = shorten(cmp.Or(in.Reply, in.GeminiReply))
	case ToolStarted, ToolEnded:
		report.readAct(in.Arguments)
		report.Call = cmp.Or(in.Call, digest(in.Tool, report.Command, report.Paths))
		report.Failed, report.ExitCode = outcomeOf(in.Result)
		report.Failed = report.Failed || strings.HasSuffix(in.Hook, "Failure")
	}
	if runtime.GOOS == "windows" {
		report.dropSlashesBeforeDrives()
	}
	report.Subagent = in.Subagent != ""
	report.Listens = listens(report.Kind, in.Hook) && !report.Subagent
	return report, nil
}

// withoutBOM drops the byte order mark that Windows PowerShell puts before what it pipes.
func withoutBOM(from io.Reader) io.Reader {
	const mark = "\uFEFF"
	buffered := bufio.NewReader(from)
	if start, _ := buffered.Peek(len(mark)); string(start) == mark {
		_, _ = buffered.Discard(len(mark))
	}
	return buffered
}

// sender tells the editors from Claude Code, whose hooks they also load.
func (in *input) sender(kind string) string {
	switch {
	case in.CursorVersion != "":
		return "cursor"
	case kind == "claude" && in.Timestamp != nil:
		return "vscode"
	}
	return kind
}

// event goes by names alone. The text of a message may say anything.
func (in *input) event() Event {
	name := in.Hook
	if name == "Notification" {
		name = in.Notification
	}
	event := eventNamed(name)
	var details struct{ Type string }
	_ = json.Unmarshal(in.Details, &details, lenient) // most hooks have none
	// A question to the person travels as a tool, or as a request to use one.
	question := in.Tool == "AskUserQuestion" || in.Tool == "request_user_input" || details.Type == "ask_user"
	switch {
	case question && (event == AskedApproval || event == ToolStarted):
		return AskedInput
	case in.Subagent != "" && (event == Prompted || event == Started):
		return ""
	case event == Stopped && in.CursorStatus == "aborted":
		return Interrupted
	case event == Stopped && (in.CursorStatus == "error" || in.GeminiReply == "[no response text]"):
		return Errored
	}
	return event
}

func eventNamed(name string) Event {
	switch name {
	case "SessionStart":
		return Started
	case "UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt":
		return Prompted
	case "PreToolUse", "BeforeTool", "preToolUse":
		return ToolStarted
	case "PostToolUse", "PostToolUseFailure", "AfterTool", "postToolUse", "postToolUseFailure":
		return ToolEnded
	case "PermissionRequest", "permission_prompt", "ToolPermission":
		return AskedApproval
	case "elicitation_dialog", "agent_needs_input", "Question":
		return AskedInput
	case "Answer":
		return Answered
	case "idle_prompt":
		return WentIdle
	case "Stop", "AfterAgent", "stop":
		return Stopped
	case "StopFailure":
		return Errored
	case "Interrupt":
		return Interrupted
	case "SessionEnd":
		return Ended
	}
	return ""
}

// ValidConversation reports whether id is safe as a word of a command: the
// ids come from hooks, and must read neither as an option nor as shell syntax.
func ValidConversation(id string) bool {
	return id != "" && len(id) <= 128 && id[0] != '-' && !strings.ContainsFunc(id, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}

// digest stands for the id of a call, which Gemini CLI does not give.
func digest(tool, command string, paths []string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q%q%q", tool, command, paths)))
}

func shorten(text string) string {
	if len(text) <= MaxText {
		return text
	}
	return strings.ToValidUTF8(text[:MaxText], "") + fmt.Sprintf("\n[%d more bytes are left out]", len(text)-MaxText)
}

// Repeats reports whether the hook starts a daemon if there is none, and goes to
// the next if its own dies. The record needs these, and hearing one twice does no harm.
func (r *Report) Repeats() bool {
	return r.Event == Started || r.BoundsTurn() || (r.Event == ToolStarted && r.Changes())
}
