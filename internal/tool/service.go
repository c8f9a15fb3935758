package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Service is the tools of one Deskrig: in this process, behind the daemon's
// socket or on another host. It remembers a claim by its address, so a caller
// passes the same one each time and makes a new one to change it.
type Service interface {
	List(context.Context, *Claim) ([]Info, error)
	Call(context.Context, *Claim, Request) Reply
}

// MaxRequest is the largest request that any interface accepts, in bytes.
const MaxRequest = 64 << 20

// Request is one call of a tool. With an Answer and no Tool, it only delivers
// that answer.
type Request struct {
	Tool string `json:"tool"`
	Args []byte `json:"-"`

	// Stream says that the caller will run the reply's Stream, if it has one.
	Stream bool `json:"stream,omitempty"`

	// Within, if set, is what is left of the caller's longest wait after the way
	// to another host.
	Within time.Duration `json:"within,omitempty"`

	// CanAsk says that the caller's client can put a question to its person.
	// A call that needs consent then returns at once with Reply.Question, and
	// is sent again with Answer.
	CanAsk bool    `json:"can_ask,omitempty"`
	Answer *Answer `json:"answer,omitempty"`
}

// Question asks a person to consent to one exact act.
type Question struct {
	ID      string    `json:"id"`
	Text    string    `json:"text"`
	Choices []string  `json:"choices"`
	Expires time.Time `json:"expires"`
}

// Answer is the person's choice. Without one, the call waits for an answer
// from another channel.
type Answer struct {
	ID     string `json:"id"`
	Choice string `json:"choice,omitempty"`
}

// Every question has these two choices: what a plain Accept stands for, and
// what Decline does.
const (
	Once   = "once"
	Refuse = "no"
)

// Reply is a rendered result or failure.
type Reply struct {
	// Head is one line of JSON, without its line end.
	Head   []byte
	Body   string
	Images []Image
	Failed bool

	// UndoID is the one in Head, as the pipeline recorded it. It does not travel.
	UndoID string

	Question *Question
	Stream   Stream
}

// Render turns a handler's return values into a reply.
func Render(result Result, err error) Reply {
	if err != nil {
		head, _ := appendJSON([]byte(`{"ok":false,"error":`), fault.From(err))
		return Reply{Head: append(head, '}'), Body: result.Body, Failed: true}
	}
	reply := Reply{Head: append(make([]byte, 0, 256), `{"ok":true}`...), Body: result.Body, Images: result.Images, Stream: result.Stream.contained()}
	if err := reply.AddFields(result.Fields); err != nil {
		return Failure(err)
	}
	if result.UndoID != "" {
		_ = reply.AddFields(struct {
			UndoID string `json:"undo_id"`
		}{result.UndoID})
	}
	return reply
}

// Failure renders an error.
func Failure(err error) Reply { return Render(Result{}, err) }

// AddFields appends the members of a struct or map to the reply's first line.
func (r *Reply) AddFields(fields any) error {
	if fields == nil {
		return nil
	}
	end := len(r.Head) - 1
	head, err := appendJSON(r.Head[:end], fields)
	switch {
	case err == nil && head[end] == '{' && head[end+1] != '}':
		head[end] = ','
		r.Head = head
		return nil
	case err == nil && head[end] != '{' && head[end] != 'n':
		err = fmt.Errorf("a result's fields must be an object, not %T", fields)
	}
	r.Head[end] = '}'
	return err
}

// appendJSON uses the standard encoder: first lines are short, and the faster
// one gets omitzero and embedded pointers wrong.
func appendJSON(to []byte, value any) ([]byte, error) {
	out := bytes.NewBuffer(to)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// Text is the reply as an agent reads it.
func (r *Reply) Text() string {
	if r.Body == "" {
		return string(r.Head)
	}
	return string(r.Head) + "\n" + r.Body
}

// Err returns the failure that the reply holds, or nil.
func (r *Reply) Err() error {
	if !r.Failed {
		return nil
	}
	var head struct {
		Error fault.Error `json:"error"`
	}
	if err := json.Unmarshal(r.Head, &head); err != nil {
		return err
	}
	return &head.Error
}

// Invoke calls a tool from Go: args is marshalled, and the first line of the
// result is decoded into fields unless that is nil.
func Invoke(ctx context.Context, service Service, claim *Claim, name string, args, fields any) (Reply, error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return Failure(err), err
	}
	reply := service.Call(ctx, claim, Request{Tool: name, Args: encoded})
	if err := reply.Err(); err != nil || fields == nil {
		return reply, err
	}
	return reply, json.Unmarshal(reply.Head, fields)
}

// UnknownTool is the detail that marks a NOT_FOUND as being about the tool
// itself, which MCP reports as an error of the protocol.
const UnknownTool = "unknown_tool"
