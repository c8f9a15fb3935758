// An OpenCode plugin that reports the agent's state to Deskrig, in the format
// of the other agents' hooks.
import { execFile } from "node:child_process";

export const Deskrig = async () => {
  const subagents = new Set();
  let queue = Promise.resolve();

  // Reports go one at a time, so that they arrive in order.
  const report = (hook_event_name, session_id) => {
    queue = queue.then(() => new Promise((done) => {
      const hook = execFile(process.env.DESKRIG_PROGRAM, ["hook", "opencode"], { timeout: 3000 }, done);
      hook.stdin.on("error", done).end(JSON.stringify({ hook_event_name, session_id }));
    }));
  };

  return {
    "chat.message": async ({ sessionID }) => {
      if (!subagents.has(sessionID)) report("chat.message", sessionID);
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) subagents.add(properties.info.id);
      else if (/^(permission|question)\.(asked|replied|rejected)$/.test(type)) report(type);
      else if (subagents.has(properties?.sessionID)) return;
      else if (type === "session.error" && properties.error?.name !== "MessageAbortedError") report(type);
      else if (type === "session.idle") report(type);
    },
  };
};
