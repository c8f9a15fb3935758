package mcp

import (
	stdjson "encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/internal/serve/turns"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	idInUse    = "A request with that id is still under way. Give each request its own id."
	improperID = "A request's id must be a string or an integer. A notification has none."
)

// incoming is a client's message, as far as the transports read it before the SDK does.
//
// Every message goes through the SDK, but a tool's arguments go round it: it
// would scan and copy them several times, which takes a write of 1 MB from 8 ms
// to 30. So both transports give it forSDK, and restore the arguments once it has
// accepted the call.
type incoming struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		Arguments span           `json:"arguments"`
		Cancelled jsontext.Value `json:"requestId"`
		Meta      struct {
			Revision jsontext.Value `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	} `json:"params"`

	text []byte

	// whole says that the text is a JSON object, and was read to its end.
	whole bool
}

// span is where a value stands in a message.
type span struct{ start, end int64 }

func (s *span) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	s.end = decoder.InputOffset()
	s.start = s.end - int64(len(value))
	return err
}

// readIncoming leaves it to the SDK to say what is wrong with a message.
func readIncoming(text []byte) *incoming {
	message := &incoming{text: text}
	message.whole = json.Unmarshal(text, message, tool.Lenient()) == nil
	return message
}

func (m *incoming) isToolCall() bool { return m.whole && m.Method == "tools/call" }

func (m *incoming) hasArguments() bool { return m.isToolCall() && m.Params.Arguments.end > 0 }

// forSDK returns the message without a tool's arguments.
func (m *incoming) forSDK() []byte {
	if !m.hasArguments() {
		return m.text
	}
	arguments := m.Params.Arguments
	return slices.Concat(m.text[:arguments.start], []byte("{}"), m.text[arguments.end:])
}

// restore gives a call the arguments that forSDK left out.
func (m *incoming) restore(call *sdk.CallToolRequest) {
	if m.hasArguments() {
		call.Params.Arguments = m.text[m.Params.Arguments.start:m.Params.Arguments.end]
	}
}

// replySize is the bytes that a tool's arguments ask for, or 0.
func (m *incoming) replySize() int {
	if !m.hasArguments() {
		return 0
	}
	return turns.ReplySize(m.text[m.Params.Arguments.start:m.Params.Arguments.end])
}

// hasProperID is for ids that the SDK would change: it takes 1.5 for 1, which
// may be another request's, and null for none.
func (m *incoming) hasProperID() bool {
	_, ok := parseID(m.ID)
	return ok || m.ID == nil || m.Method == ""
}

// parseID accepts a string or an integer.
func parseID(raw []byte) (id jsonrpc.ID, ok bool) {
	var value any
	if _, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		value = stdjson.Number(raw)
	} else if json.Unmarshal(raw, &value, tool.Lenient()) != nil {
		return id, false
	}
	if number, ok := value.(float64); ok && (number != math.Trunc(number) || math.Abs(number) > 1<<53) {
		return id, false
	}
	id, err := jsonrpc.MakeID(value)
	return id, err == nil && id.IsValid()
}

// refusal is the error for a request whose id may be unknown.
func refusal(id []byte, code int64, text string) []byte {
	failure := &jsonrpc.Error{Code: code, Message: text}
	line, _ := stdjson.Marshal(map[string]any{"jsonrpc": "2.0", "id": stdjson.RawMessage(id), "error": failure})
	return line
}
