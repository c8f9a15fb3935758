package launch

import (
	"encoding/json"
	"io"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// maxHookSize is above the largest tool result that a hook's input carries.
const maxHookSize = 64 << 20

// Event is something that happened to an agent, whatever its maker calls it.
type Event string

// The events.
const (
	Started       Event = "started"
	Prompted      Event = "prompted"
	ToolEnded     Event = "tool_ended"
	AskedApproval Event = "asked_approval"
	AskedInput    Event = "asked_input"
	Answered      Event = "answered"
	WentIdle      Event = "went_idle"
	Stopped       Event = "stopped"
	Errored       Event = "errored"
)

// Report is one event of one agent.
type Report struct {
	Agent        string `json:"agent" required:"true" desc:"The agent's name"`
	Event        Event  `json:"event" required:"true" enum:"started,prompted,tool_ended,asked_approval,asked_input,answered,went_idle,stopped,errored"`
	Tool         string `json:"tool,omitempty" desc:"The agent's tool that the event is about"`
	Conversation string `json:"conversation,omitempty" desc:"The id to resume it by"`
}

// ReadHook reads a hook's input. The report has no event if the input says
// nothing about the agent's state. Only names count, never the text of a
// message, which may say anything.
func ReadHook(agent string, input io.Reader) (Report, error) {
	var hook struct {
		Name         string `json:"hook_event_name"`
		Notification string `json:"notification_type"`
		Tool         string `json:"tool_name"`
		Conversation string `json:"session_id"`
		Details      struct {
			Type string `json:"type"`
		} `json:"details"`
	}
	if err := json.NewDecoder(io.LimitReader(input, maxHookSize)).Decode(&hook); err != nil {
		return Report{}, fault.New(fault.InvalidArgument, "A hook's input must be one JSON object (%w). This command is for agents to run.", err)
	}
	report := Report{Agent: agent, Event: eventNamed(hook.Name, hook.Notification), Tool: hook.Tool}
	// A question to the person travels as a tool, or as a request to use one.
	question := hook.Tool == "AskUserQuestion" || hook.Tool == "request_user_input" || hook.Details.Type == "ask_user"
	if question && (report.Event == AskedApproval || hook.Name == "PreToolUse") {
		report.Event = AskedInput
	}
	// A conversation can be resumed only once it has a message.
	if report.Event == Prompted && ValidConversation(hook.Conversation) {
		report.Conversation = hook.Conversation
	}
	return report, nil
}

func eventNamed(name, notification string) Event {
	if name == "Notification" {
		name = notification
	}
	switch name {
	case "UserPromptSubmit", "BeforeAgent", "chat.message":
		return Prompted
	case "PostToolUse", "PostToolUseFailure", "AfterTool":
		return ToolEnded
	case "PermissionRequest", "permission_prompt", "ToolPermission", "permission.asked":
		return AskedApproval
	case "elicitation_dialog", "question.asked":
		return AskedInput
	case "permission.replied", "question.replied", "question.rejected":
		return Answered
	case "idle_prompt":
		return WentIdle
	case "Stop", "AfterAgent", "session.idle":
		return Stopped
	case "StopFailure", "session.error":
		return Errored
	}
	return ""
}
