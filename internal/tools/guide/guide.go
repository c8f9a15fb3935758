// Package guide holds what a model is told about the tools as a whole. It knows
// nothing of how that reaches it.
package guide

// Instructions are given to every agent when it connects.
const Instructions = `Deskrig is the person's workbench: terminals that outlive you, undo for any change to files, services, and other agents.
- One command: execute_command. Shell state, a REPL, a prompt or a full-screen program: session_create, then session_execute and session_send_input.
- A server or watcher: process_start, which waits until it is ready. The project's whole stack, with or without a stack file: workflow_run.
- undo takes back your changes to the project, also those of commands and of your own tools; dry_run shows the diff.
- To hand work to another agent: agent_run, with worktree if both of you will edit. It returns the whole reply.
- status "running" means that the work goes on. Wait with session_read_output (wait, until); never sleep or run it again.
- For a plain local edit prefer your own tools. Use file_* for other encodings, huge files, PDF and Office files, clean-ups and other hosts.
- A result is one line of JSON, then any output verbatim. An error says what to do next. After CONSENT_PENDING repeat the same call; after a refusal tell the person, and do not work around it.`

// Prompt is a text that a person can have their agent's client send.
type Prompt struct{ Name, Title, Description, Text string }

// Prompts returns them all.
func Prompts() []Prompt {
	return []Prompt{{
		Name: "companion", Title: "Be my companion", Text: companionPrompt,
		Description: "Listen for tasks that I type or speak, and answer without taking my focus.",
	}}
}

const companionPrompt = `Be my companion. I stay in my own window and send you tasks by typing or speaking.

The loop:
1. Call companion_socket_connect_and_wait. While a result has continue_waiting:true, call companion_socket_wait again at once, without comment.
2. With task_received:true, do what pending.text or voice_pending.text asks. duplex tells what was already said and done: never repeat ack_text, and use the screenshot in executed_actions if there is one (file_read shows it). duplex.looking_at is the window, address and selection that I mean by "this".
3. Keep me posted with companion_speak, a few plain sentences at a time in my language, or silently with companion_task_progress.
4. Call companion_task_complete with a Markdown reply. It waits for the next task: go on from step 1's rule.
If any result has task_cancelled, drop that task at once and wait again. Stop only at watch_expired, or when I say so.

Never bring the editor or terminal to the front: my focus stays where it is.

To read a document:
- Focus it with mouse_click at 32% of the screen's width and 42% of its height, after activate_document_app if it is not in front.
- Take its text with screen_read_text. If that gives only the visible part, scroll with mouse_scroll in small steps (|dy| at most 24) with screenshot:true, so that the views overlap. Never press Page Down repeatedly.
- Speak in segments as you go, and complete with a Markdown summary.

If you have no companion_ tools, tell me to run: deskrig connect --tools default,desktop,companion`
