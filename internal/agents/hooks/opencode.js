// Written by Deskrig: it passes OpenCode's events to `deskrig hook opencode`, in
// the format of the other agents' hooks. `deskrig disconnect opencode` removes it.
import { execFile } from "node:child_process";

const [program, ...words] = ["deskrig", "hook", "opencode"];

// The hook gives up sooner by itself. OpenCode would wait for ever.
const timeout = 13_000;

const run = (input) =>
  new Promise((done) => {
    const hook = execFile(program, words, { timeout, windowsHide: true }, (_, output) => done(output));
    hook.stdin.on("error", () => {}).end(JSON.stringify(input));
  });

export const Deskrig = async ({ directory }) => {
  const subagents = new Set();
  const turns = new Map(); // by session: whether it has begun, and its latest text
  let queue = Promise.resolve();

  // Reports go one at a time, so that they arrive in order. The result is a notice
  // for the model, or nothing. It never rejects, since that would block the tool.
  const report = (hook_event_name, session, fields) => {
    const whose = subagents.has(session) ? { agent_id: session } : { session_id: session };
    queue = queue
      .then(() => run({ hook_event_name, cwd: directory, ...whose, ...fields }))
      .then((output) => JSON.parse(output).hookSpecificOutput.additionalContext)
      .catch(() => undefined);
    return queue;
  };

  const endTurn = (name, session, text) => {
    if (turns.delete(session)) return report(name, session, { last_assistant_message: text });
  };

  const onEvent = (type, { sessionID, info, status, error, reply }) => {
    const turn = turns.get(sessionID);
    if (type === "session.created" && info.parentID) subagents.add(info.id);
    if (type === "session.status" && status.type === "busy" && turn) turn.begun = true;
    if (type === "permission.asked") return report("PermissionRequest", sessionID);
    if (type === "question.asked") return report("Question", sessionID);
    if (/^(permission|question)\.(replied|rejected)$/.test(type)) {
      if (turn) turn.refused = reply === "reject" || type === "question.rejected";
      return report("Answer", sessionID);
    }
    if (type === "session.error" && error?.name === "MessageAbortedError") return endTurn("Interrupt", sessionID);
    // After an overflow, OpenCode compacts the conversation and goes on.
    if (type === "session.error" && turn && error?.name === "ContextOverflowError") turn.error = error.data?.message;
    else if (type === "session.error") return endTurn("StopFailure", sessionID, error?.data?.message);
    // A session says twice that it is idle, the second time maybe after the next prompt.
    if (type !== "session.idle" || !turn?.begun) return;
    if (turn.error) return endTurn("StopFailure", sessionID, turn.error);
    return endTurn(turn.refused ? "Interrupt" : "Stop", sessionID, turn.text);
  };

  const call = ({ tool, callID }, args) => ({ tool_name: tool, tool_use_id: callID, tool_input: args });

  report("SessionStart");
  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      if (subagents.has(sessionID)) return;
      if (!turns.has(sessionID)) turns.set(sessionID, {});
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const notice = await report("UserPromptSubmit", sessionID, { prompt: typed.map((part) => part.text).join("\n") });
      if (notice && typed[0]) typed[0].text += `\n\n${notice}`;
    },
    "tool.execute.before": async (input, { args }) => {
      if (turns.has(input.sessionID)) turns.get(input.sessionID).refused = false;
      await report("PreToolUse", input.sessionID, call(input, args));
    },
    "tool.execute.after": async (input, result) => {
      const tool_response = { exit_code: result?.metadata?.exit };
      const notice = await report("PostToolUse", input.sessionID, { ...call(input, input.args), tool_response });
      if (notice && Array.isArray(result?.content)) result.content.push({ type: "text", text: notice });
      else if (notice && result) result.output += `\n\n${notice}`;
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      if (turns.has(sessionID)) Object.assign(turns.get(sessionID), { text, refused: false, error: undefined });
    },
    event: async ({ event }) => onEvent(event.type, event.properties ?? {}),
  };
};
