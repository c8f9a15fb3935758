// Package scripted runs real agent clients without an account or a network: a
// model server on loopback asks for tool calls and keeps what comes back.
package scripted

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

type object = map[string]any

// Answer is what the model says at the end, unless a script has its own words.
const Answer = "The script is over."

// keptRequests bounds the memory of a long run, in which each request repeats all that was said.
const keptRequests = 100

// Model speaks Anthropic's Messages, OpenAI's Responses and Google's
// generateContent, streamed. It is also the clients' proxy, and as such
// refuses everything.
type Model struct {
	URL string

	tool string
	args object

	mu       sync.Mutex
	scripts  map[string][]Step
	calls    int
	requests []string
	results  []string
	outside  []string
}

// NewModel starts a model. For a prompt without a cue, it calls the offered tool
// whose name ends in tool.
func NewModel(t testing.TB, tool string, args map[string]any) *Model {
	m := &Model{tool: tool, args: args, scripts: map[string][]Step{}}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Results returns the tool results that reached the model, as JSON.
func (m *Model) Results() string { return m.joined(&m.results) }

// Requests returns all that the model was sent.
func (m *Model) Requests() string { return m.joined(&m.requests) }

// Outside returns the hosts that a client asked its proxy for.
func (m *Model) Outside() string { return m.joined(&m.outside) }

func (m *Model) joined(list *[]string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(*list, "\n")
}

// turn is the model's next move: a call if name is set, else the answer.
type turn struct {
	name, namespace string
	args            object
	id, answer      string

	// input is the text for a tool that takes no JSON.
	input string
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect || r.URL.IsAbs() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.outside = append(m.outside, r.Host)
		http.Error(w, "no outside traffic in tests", http.StatusForbidden)
		return
	}
	var spell func(turn) []object
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		spell = messages
	case strings.HasSuffix(path, "/responses"):
		spell = responses
	case strings.HasSuffix(path, ":streamGenerateContent"):
		spell = generateContent
	default:
		http.NotFound(w, r)
		return
	}
	var request object
	_ = json.NewDecoder(r.Body).Decode(&request)
	step, id := m.next(request)
	if step.Until != nil {
		select {
		case <-step.Until:
		case <-r.Context().Done():
			return
		}
	}
	if step.Fail {
		http.Error(w, `{"error":{"code":400,"type":"invalid_request_error","message":"The script fails here."}}`, http.StatusBadRequest)
		return
	}
	events := spell(step.turn(request["tools"], id))
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if kind, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

// next returns the step that a request has come to, and an id for its call.
func (m *Model) next(request object) (_ Step, id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, encode(request))
	m.requests = m.requests[max(0, len(m.requests)-keptRequests):]
	m.calls++
	id = "call_" + strconv.Itoa(m.calls)
	cue, results := lastCue(request)
	m.results = append(m.results, results...)
	steps, known := m.scripts[cue]
	switch {
	case request["tools"] == nil || encode(request["tools"]) == "[]": // such as a request for a title
		return Say(Answer), id
	case cue == "" && m.tool != "":
		steps = []Step{Call(m.tool, m.args)}
	case cue != "" && !known:
		return Say(Echo(cue)), id
	}
	if len(results) < len(steps) {
		return steps[len(results)], id
	}
	return Say(Answer), id
}

// walk visits every object, with the name of the namespace around it.
func walk(value any, namespace string, visit func(node object, namespace string)) {
	children, _ := value.([]any)
	if node, ok := value.(object); ok {
		visit(node, namespace)
		if node["type"] == "namespace" {
			namespace, _ = node["name"].(string)
		}
		children = slices.Collect(maps.Values(node))
	}
	for _, child := range children {
		walk(child, namespace, visit)
	}
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func messages(next turn) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": next.answer}, "end_turn"
	if next.name != "" {
		block = object{"type": "tool_use", "id": next.id, "name": next.name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(next.args)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start", "message": object{"id": "msg_" + next.id, "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func responses(next turn) []object {
	item := object{"type": "message", "id": "msg_" + next.id, "role": "assistant", "content": []object{{"type": "output_text", "text": next.answer}}}
	if next.name != "" {
		item = object{"type": "function_call", "call_id": next.id, "name": next.name, "arguments": encode(next.args)}
	}
	if next.input != "" {
		item = object{"type": "custom_tool_call", "call_id": next.id, "name": next.name, "input": next.input}
	}
	if next.namespace != "" {
		item["namespace"] = next.namespace
	}
	return []object{
		{"type": "response.created", "response": object{"id": "resp_1"}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": "resp_1"}},
	}
}

func generateContent(next turn) []object {
	part := object{"text": next.answer}
	if next.name != "" {
		part = object{"functionCall": object{"name": next.name, "args": next.args}}
	}
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}}
}
