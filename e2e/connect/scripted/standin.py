#!/usr/bin/env python3
"""Stands in for Claude Code: an input box on a terminal, and its hooks.

It answers a prompt with the prompt itself. Words in capitals make it do more.
"""
import json
import os
import re
import subprocess
import sys
import time
import tty


def hook(name, **fields):
    report = json.dumps({"hook_event_name": name, "session_id": "talk-1", **fields})
    answer = subprocess.run(["deskrig", "hook", "claude"], input=report.encode(), stdout=subprocess.PIPE).stdout
    return json.loads(answer)["hookSpecificOutput"]["additionalContext"] if answer else ""


def show(text):
    sys.stdout.write(text.replace("\n", "\r\n"))
    sys.stdout.flush()


def keys():
    """Yields each key, and each paste as a list of its text."""
    unread = b""
    while True:
        whole = re.match(rb"\x1b\[200~(.*?)\x1b\[201~|(?!\x1b\[200~).", unread, re.S)
        if not whole:
            unread += os.read(0, 1 << 20) or sys.exit()
            continue
        unread = unread[whole.end():]
        yield whole[0].decode() if whole[1] is None else [whole[1].decode().replace("\r", "\n")]


def work(prompt):
    if "CLIP" in prompt:
        prompt = prompt.split("CLIP")[0]
    if os.path.exists("prompt.txt"):
        with open("prompt.txt", "a") as record:
            record.write(prompt)
    heard = hook("UserPromptSubmit", prompt=prompt)
    if "CRASH" in prompt:
        show("out of memory\n")
        sys.exit(3)
    if "HANG" in prompt:
        while next(typed) != "\x1b":
            pass
        return show("interrupted\n")
    if gate := re.search(r"AWAIT (\S+)", prompt):
        while not os.path.exists(gate[1]):
            time.sleep(0.02)
    if command := re.search(r"RUN (.*)", prompt):
        call = {"tool_name": "Bash", "tool_input": {"command": command[1]}, "tool_use_id": "call_1"}
        hook("PreToolUse", **call)
        if "ASK" in prompt:
            hook("PermissionRequest", **call)
            while next(typed) != "1":
                pass
        heard += subprocess.run(command[1], shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout
        heard += hook("PostToolUse", **call)
    hook("Stop", last_assistant_message=prompt + heard)
    if "DIALOG" in prompt:
        show("Switch to auto mode?\n")
        while (key := next(typed)) not in ("\r", "\x1b"):
            pass
        show("auto mode is on\n" if key == "\r" else "")


tty.setraw(0)
show("\x1b[?2004h")
typed, box = keys(), ""
with open("arguments.json", "w") as arguments:
    json.dump(sys.argv[1:], arguments)
hook("SessionStart")
if "--" in sys.argv:
    work(sys.argv[-1])
for key in typed:
    if key == "\r":
        work(box)
    box = "" if key in ("\r", "\x03", "\x15") else box + key[0]
    show("\n> " + box[:80].replace("\n", " "))
    while box and os.path.exists("paused"):
        time.sleep(0.02)
