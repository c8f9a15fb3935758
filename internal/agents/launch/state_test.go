package launch

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// play applies hook inputs, which start with "{", and keys, which do not.
func play(t *testing.T, steps ...string) Status {
	t.Helper()
	status := Status{}.After(Report{Agent: "claude", Event: Started})
	for _, step := range steps {
		if step[0] != '{' {
			status = status.AfterInput([]byte(step))
			continue
		}
		report, err := ReadHook("claude", strings.NewReader(step))
		if err != nil {
			t.Fatal(err)
		}
		if report.Event != "" {
			status = status.After(report)
		}
	}
	return status
}

func TestStateFollowsHooksAndKeys(t *testing.T) {
	const (
		prompt   = `{"hook_event_name":"UserPromptSubmit"}`
		approval = `{"hook_event_name":"PermissionRequest","tool_name":"Bash"}`
		reminder = `{"hook_event_name":"Notification","notification_type":"permission_prompt"}`
		question = `{"hook_event_name":"PermissionRequest","tool_name":"AskUserQuestion"}`
		idle     = `{"hook_event_name":"Notification","notification_type":"idle_prompt"}`
		stop     = `{"hook_event_name":"Stop","last_assistant_message":"approval granted; permission needed; error"}`
	)
	for name, c := range map[string]struct {
		steps []string
		want  State
	}{
		"a new agent waits for its prompt":      {nil, WaitingInput},
		"typing a prompt is not work":           {[]string{"fix it", "\r"}, WaitingInput},
		"a prompt starts work":                  {[]string{prompt}, Working},
		"an approval waits":                     {[]string{prompt, approval}, WaitingApproval},
		"a stop's text is not read":             {[]string{prompt, approval, stop}, Finished},
		"a key answers an approval":             {[]string{prompt, approval, "1"}, Working},
		"an arrow and enter together answer":    {[]string{prompt, approval, "\x1b[B\r"}, Working},
		"arrows, focus and the mouse do not":    {[]string{prompt, approval, "\x1b[B", "\x1b[I", "\x1b[<35;4;4M", "\t"}, WaitingApproval},
		"escape declines it":                    {[]string{prompt, approval, "\x1b"}, WaitingInput},
		"ctrl-c interrupts work":                {[]string{prompt, "\x03"}, WaitingInput},
		"another tool's end answers nothing":    {[]string{prompt, approval, reminder, `{"hook_event_name":"PostToolUse","tool_name":"Read"}`}, WaitingApproval},
		"the tool's own end does":               {[]string{prompt, approval, `{"hook_event_name":"PostToolUse","tool_name":"Bash"}`}, Working},
		"a question is not an approval":         {[]string{prompt, question, reminder, "half an answer"}, WaitingInput},
		"an idle reminder leaves it finished":   {[]string{prompt, stop, idle}, Finished},
		"an idle reminder ends a missed turn":   {[]string{prompt, idle}, WaitingInput},
		"an error outlasts the end of its turn": {[]string{prompt, `{"hook_event_name":"session.error"}`, `{"hook_event_name":"session.idle"}`}, Failed},
		"the next prompt clears an error":       {[]string{prompt, `{"hook_event_name":"StopFailure"}`, prompt}, Working},
		"an unknown hook changes nothing":       {[]string{prompt, `{"hook_event_name":"SubagentStop"}`}, Working},
		"Gemini CLI's approval":                 {[]string{`{"hook_event_name":"Notification","notification_type":"ToolPermission","details":{"type":"exec"}}`}, WaitingApproval},
	} {
		if got := play(t, c.steps...).State; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAnEndedAgentNeverWaits(t *testing.T) {
	events := []Event{Started, Prompted, ToolEnded, AskedApproval, AskedInput, Answered, WentIdle, Stopped, Errored}
	rapid.Check(t, func(t *rapid.T) {
		status := Status{}.After(Report{Agent: "codex", Event: Started})
		for _, event := range rapid.SliceOf(rapid.SampledFrom(events)).Draw(t, "events") {
			status = status.After(Report{Agent: "codex", Event: event})
		}
		clean := rapid.Bool().Draw(t, "clean")
		status = status.AfterExit(clean)
		if want := map[bool]State{true: Finished, false: Failed}[clean]; status.State != want {
			t.Fatalf("got %s, want %s", status.State, want)
		}
		if status.AfterInput([]byte("ls\r")) != (Status{}) {
			t.Fatal("the shell's next command did not clear the agent")
		}
	})
}

func FuzzReadHook(f *testing.F) {
	f.Add(`{"hook_event_name":"UserPromptSubmit","session_id":"0199-aa"}`)
	f.Add(`{"hook_event_name":"UserPromptSubmit","session_id":"x; touch y"}`)
	f.Add(`{"hook_event_name":"BeforeAgent","session_id":"--yolo"}`)
	f.Fuzz(func(t *testing.T, input string) {
		report, _ := ReadHook("claude", strings.NewReader(input))
		if id := report.Conversation; strings.HasPrefix(id, "-") || strings.ContainsAny(id, " ;'\"$`\n") {
			t.Fatalf("%q would not stay one word of a command", id)
		}
	})
}
