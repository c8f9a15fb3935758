package mcp

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/segmentio/encoding/json"

	"github.com/deskrig/deskrig/internal/base/rawjson"
)

const (
	idInUse    = "A request with that id is still under way. Give each request its own id."
	improperID = "A request's id must be a string or an integer. A notification has none."
)

// plainCall is what is read of a message without the SDK: all of a tool call
// that may take the shortcut, and the start of anything else.
type plainCall struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
		Meta      struct {
			Progress     any             `json:"progressToken"`
			Revision     json.RawMessage `json:"io.modelcontextprotocol/protocolVersion"`
			Capabilities json.RawMessage `json:"io.modelcontextprotocol/clientCapabilities"`
		} `json:"_meta"`
		Answers   json.RawMessage `json:"inputResponses"`
		State     json.RawMessage `json:"requestState"`
		Cancelled json.RawMessage `json:"requestId"`
	} `json:"params"`
}

func parsePlainCall(line []byte) (call plainCall, id jsonrpc.ID, ok bool) {
	if rawjson.TooDeep(line) {
		return call, id, false
	}
	rest, err := json.Parse(line, &call, json.DontMatchCaseInsensitiveStructFields|json.UseNumber|json.DontCopyRawMessage)
	if err != nil || len(rest) > 0 || call.Version != "2.0" || call.Method != "tools/call" || call.Params.Answers != nil || call.Params.State != nil {
		return call, id, false
	}
	id, ok = parseID(call.ID)
	return call, id, ok
}

// stated is the terms that the call states for itself.
func (c *plainCall) stated() string {
	return string(c.Params.Meta.Revision) + "\n" + string(c.Params.Meta.Capabilities)
}

// cancels returns the request that the message cancels, if it does.
func (c *plainCall) cancels() (jsonrpc.ID, bool) {
	if c.Method != "notifications/cancelled" {
		return jsonrpc.ID{}, false
	}
	return parseID(c.Params.Cancelled)
}

// callPlainly does for a call on known terms all that the SDK would.
func (f *front) callPlainly(ctx context.Context, terms *terms, call *plainCall) (*callResult, error) {
	params := &sdk.CallToolParamsRaw{Name: call.Params.Name, Arguments: call.Params.Arguments}
	if token := call.Params.Meta.Progress; token != nil {
		params.Meta = sdk.Meta{"progressToken": token}
	}
	result, err := f.call(ctx, &toolCall{terms, params})
	if err == nil && terms.revision >= stateless {
		result.SetMeta(sdk.Meta{sdk.MetaKeyServerInfo: identity()})
	}
	return result, err
}

// message is a reply or a notification.
type message struct {
	Version string `json:"jsonrpc"`
	ID      any    `json:"id,omitempty"`
	Result  any    `json:"result,omitempty"`
	Error   any    `json:"error,omitempty"`
	Method  string `json:"method,omitempty"`
	Params  any    `json:"params,omitempty"`
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// encode passes a message to write, which must not keep it. A part that is
// marshalled already is not scanned again.
func encode(m message, write func(line []byte) error) (err error) {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	m.Version = "2.0"
	if *buffer, err = json.Append((*buffer)[:0], &m, json.TrustRawMessage); err != nil {
		return err
	}
	return write(*buffer)
}

// refusal is the error for a request whose id may be unknown.
func refusal(id json.RawMessage, code int64, text string) []byte {
	line, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": &jsonrpc.Error{Code: code, Message: text}})
	return line
}
