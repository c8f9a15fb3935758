//go:build linux && soak

package soak

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// openShell wants the same shell as before, whatever has happened to the daemon.
func (w *worker) openShell() {
	pid := w.call("session_create", args{"name": w.name})["pid"]
	if pid != nil && w.shell != nil && pid != w.shell {
		w.T.Errorf("%s: its shell was %v, and is %v", w.name, w.shell, pid)
	}
	if pid != nil {
		w.shell = pid
	}
}

// damageAndUndo has history take back what a command did.
func (w *worker) damageAndUndo(line string) {
	file := w.name + "-notes.scratch"
	if w.call("file_write", args{"path": file, "content": line})["ok"] != true {
		return
	}
	if w.call("execute_command", args{"command": "echo damaged > " + file})["exit_code"] != 0.0 {
		return
	}
	if w.call("undo", args{"path": file})["ok"] != true {
		return
	}
	w.count("commands undone")
	if after, _ := os.ReadFile(w.Path(file)); string(after) != line {
		w.T.Errorf("%s has %q after the undo, not %q", file, after, line)
	}
}

// delegate has another agent add a line.
func (w *worker) delegate(line string) {
	file := w.name + "-delegated.txt"
	call := args{"prompt": fmt.Sprintf("RUN echo %s >> %s", line, file), "kind": "claude", "wait": 20000}
	if w.child != nil {
		delete(call, "kind")
		call["agent"] = w.child
	}
	result := w.call("agent_run", call)
	if result["agent"] != nil {
		w.child = result["agent"]
	}
	// The stand-in answers even if the disk had no room for the line.
	data, _ := os.ReadFile(w.Path(file))
	done := result["status"] == "done" && strings.Contains(string(data), line+"\n")
	w.count(fmt.Sprint("delegated, ", result["status"]))
	w.note(w.Path(file), line, map[string]any{"ok": done})
}

// workInWorktree adds a file there, which a merge that succeeds must bring home.
func (w *worker) workInWorktree(line string) {
	name := w.name + "-" + line
	added := w.CLI("worktree", "add", name)
	if added.Code != 0 {
		return
	}
	written := os.WriteFile(filepath.Join(strings.TrimSpace(added.Stdout), name+".md"), []byte(line+"\n"), 0o644)
	if written == nil {
		merged := w.CLI("worktree", "merge", name).Code == 0
		w.count(fmt.Sprint("worktrees merged: ", merged))
		w.note(w.Path(name+".md"), line, map[string]any{"ok": merged})
	}
	w.CLI("worktree", "remove", name, "--force")
}
