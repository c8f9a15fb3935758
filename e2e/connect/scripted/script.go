package scripted

import (
	"regexp"
	"strings"
)

// Step is one move of the model.
type Step struct {
	// Until, if set, holds the move back until it is closed. Fail makes it an error of the API.
	Until <-chan struct{}
	Fail  bool

	answer string

	// calls are the same call as each client spells it, by the end of the tool's name.
	calls map[string]object
	patch string
}

// Say ends the turn with these words.
func Say(answer string) Step { return Step{answer: answer} }

// Call calls the offered tool whose name ends in tool.
func Call(tool string, args map[string]any) Step { return Step{calls: map[string]object{tool: args}} }

// Shell runs a command with the client's own shell tool.
func Shell(command string) Step {
	return Step{calls: map[string]object{
		"Bash":              {"command": command},
		"exec_command":      {"cmd": command},
		"run_shell_command": {"command": command},
		"bash":              {"command": command, "description": "A command"},
	}}
}

// Write gives a file one line, with the client's own edit tool.
func Write(path, line string) Step {
	patch := "*** Begin Patch\n*** Add File: " + path + "\n+" + line + "\n*** End Patch\n"
	return Step{patch: patch, calls: map[string]object{
		"Write":      {"file_path": path, "content": line + "\n"},
		"write_file": {"file_path": path, "content": line + "\n"},
		"write":      {"filePath": path, "content": line + "\n"},
	}}
}

// Script teaches the model some steps, and returns the cue that makes a prompt start them.
func (m *Model) Script(name string, steps ...Step) (cue string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts[Cue(name)] = steps
	return Cue(name)
}

// Cue is the word that names a script in a prompt.
func Cue(name string) string { return "cue:" + name + ":" }

// Echo is the answer to a cue that has no script.
func Echo(cue string) string { return "I heard " + strings.ToUpper(cue) }

var cuePattern = regexp.MustCompile(`cue:[\w-]+:`)

// lastCue returns the latest cue that the user's side gave, and the tools' results since.
func lastCue(request object) (cue string, results []string) {
	for _, key := range []string{"messages", "input", "contents"} {
		items, _ := request[key].([]any)
		for _, item := range items {
			message, _ := item.(object)
			parts, isList := message["content"].([]any)
			if !isList {
				parts, isList = message["parts"].([]any)
			}
			if !isList {
				parts = []any{message}
			}
			for _, part := range parts {
				if isResult(part) {
					results = append(results, encode(part))
				} else if cues := cuePattern.FindAllString(encode(part), -1); message["role"] == "user" && cues != nil {
					cue, results = cues[len(cues)-1], nil
				}
			}
		}
	}
	return cue, results
}

func isResult(part any) bool {
	node, _ := part.(object)
	kind, _ := node["type"].(string)
	return kind == "tool_result" || strings.HasSuffix(kind, "_call_output") || node["functionResponse"] != nil
}

// turn spells a step for a client that offers these tools.
func (s Step) turn(tools any, id string) turn {
	next := turn{id: id, answer: s.answer}
	if s.calls != nil {
		next.answer = "The tool is not on offer."
	}
	walk(tools, "", func(node object, namespace string) {
		name, _ := node["name"].(string)
		if name == "apply_patch" && s.patch != "" {
			next = turn{id: id, name: name, namespace: namespace, input: s.patch}
		}
		for tool, args := range s.calls {
			// A client's own tool has its bare name; ours have the client's prefix.
			if name == tool || (len(s.calls) == 1 && strings.HasSuffix(name, tool)) {
				next = turn{id: id, name: name, namespace: namespace, args: args}
			}
		}
	})
	return next
}
