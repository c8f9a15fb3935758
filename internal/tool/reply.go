package tool

import (
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Reply is a call's result or failure. It stays typed until an interface writes it.
type Reply struct {
	// Fields is a pointer to the tool's output, or Encoded, or nil.
	Fields any
	Error  *fault.Error

	Content
	Notes

	// Question is for the caller's client to put to its person.
	Question *Question
}

// Encoded is a first line as it arrived over a link, which a process that only
// passes it on need not decode.
type Encoded []byte

// Notes are the fields that Deskrig may add to the first line of any reply.
type Notes struct {
	// Changed is how many files the call's commands changed.
	Changed int `json:"changed,omitempty"`

	// WaitCapped is the longest wait, in milliseconds, when a call asked for more
	// and was cut short by it.
	WaitCapped int64 `json:"wait_capped,omitempty"`

	TaskCancelled []string `json:"task_cancelled,omitempty"`

	// Notice tells an agent what it should know, whatever it called.
	Notice string `json:"notice,omitempty"`

	// Destructive is a host's verdict, for the audit log of the caller's machine.
	Destructive bool `json:"destructive,omitempty"`

	// Host is the other machine that the call ran on.
	Host string `json:"host,omitempty"`

	// ImageFiles are where the command line has saved the images.
	ImageFiles []string `json:"images,omitempty"`
}

// Tell adds a sentence to the notice.
func (n *Notes) Tell(sentence string) {
	if n.Notice != "" {
		n.Notice += " "
	}
	n.Notice += sentence
}

// Ending is how the work of a call ended, which may be badly in a call that is ok.
type Ending struct {
	ExitCode *int
	TimedOut bool

	// Broken says that it failed as a whole, as a stack does.
	Broken bool

	// Stopped says that somebody ended it.
	Stopped bool
}

// ByItself reports whether the work came to its own end. A shell gives 128 and more for a signal.
func (e Ending) ByItself() bool {
	return e.ExitCode != nil && *e.ExitCode < 128 && !e.TimedOut && !e.Stopped
}

// Failed reports whether the work went wrong.
func (e Ending) Failed() bool {
	return e.TimedOut || e.Broken || (e.ExitCode != nil && *e.ExitCode != 0)
}

// Ending returns what the output says of its work, through a method of this name.
func (r *Reply) Ending() Ending {
	if work, ok := r.Fields.(interface{ Ending() Ending }); ok {
		return work.Ending()
	}
	return Ending{}
}

// ReplyOf turns a handler's return values into a reply.
func ReplyOf[Out any](out *Out, err error) Reply {
	var reply Reply
	if out != nil {
		reply.Fields = out
		if carrier, ok := any(out).(contentCarrier); ok {
			reply.Content = *carrier.content()
			reply.Stream = reply.Stream.contained()
		}
	}
	if err != nil {
		return Reply{Error: fault.From(err), Content: Content{Body: reply.Body}}
	}
	return reply
}

// Failure is the reply for an error.
func Failure(err error) Reply { return Reply{Error: fault.From(err)} }

// Err returns the failure that the reply holds, or nil.
func (r *Reply) Err() error {
	if r.Error == nil {
		return nil
	}
	return r.Error
}

// opening and closing are the members of a first line before and after the output's.
type (
	opening struct {
		OK    bool         `json:"ok"`
		Error *fault.Error `json:"error,omitempty"`
	}
	closing struct {
		UndoID string `json:"undo_id,omitempty"`
		Notes
	}
)

// Head is the reply's first line: one JSON object, without a line end.
func (r *Reply) Head() []byte {
	parts := make([]any, 0, 3)
	switch _, isEncoded := r.Fields.(Encoded); {
	case isEncoded: // it has its opening
	case r.Error == nil:
		parts = append(parts, Encoded(`{"ok":true}`))
	default:
		parts = append(parts, opening{Error: r.Error})
	}
	parts = append(parts, r.Fields)
	if end := (closing{r.UndoID, r.Notes}); !reflect.ValueOf(end).IsZero() {
		parts = append(parts, end)
	}
	head, err := joinObjects(parts...)
	if err != nil {
		failure := Failure(err)
		return failure.Head()
	}
	return head
}

// MarshalJSON lets a reply stand inside another.
func (r Reply) MarshalJSON() ([]byte, error) { return r.Head(), nil }

// Text is the reply as an agent reads it.
func (r *Reply) Text() string {
	if r.Body == "" {
		return string(r.Head())
	}
	return string(r.Head()) + "\n" + r.Body
}

// Received is the reply whose first line came over a link. Only an error is read
// at once; Decode reads the rest.
func Received(head []byte, failed bool) Reply {
	reply := Reply{Fields: Encoded(head)}
	if !failed {
		return reply
	}
	var start opening
	if json.Unmarshal(head, &start, headOptions) != nil || start.Error == nil {
		return Failure(fault.New(fault.OutcomeUnknown, "The call failed, and its reply could not be read. Check before you repeat it."))
	}
	reply.Error = start.Error
	return reply
}

// Decode makes a received reply typed again, with out as its output.
func (r *Reply) Decode(out any) error {
	head, isEncoded := r.Fields.(Encoded)
	if !isEncoded {
		return nil
	}
	var end closing
	if err := json.Unmarshal(head, &end, headOptions); err != nil {
		return err
	}
	r.UndoID, r.Notes, r.Fields = end.UndoID, end.Notes, nil
	if r.Error != nil {
		return nil
	}
	r.Fields = out
	return json.Unmarshal(head, out, headOptions)
}

// joinObjects encodes structs as one JSON object that has the members of them all.
func joinObjects(parts ...any) ([]byte, error) {
	joined := append(make([]byte, 0, 256), '{')
	for _, part := range parts {
		object, err := encodeObject(part)
		if err != nil {
			return nil, err
		}
		members := object[1 : len(object)-1]
		if len(members) > 0 && len(joined) > 1 {
			joined = append(joined, ',')
		}
		joined = append(joined, members...)
	}
	return append(joined, '}'), nil
}

func encodeObject(part any) ([]byte, error) {
	if part == nil {
		return []byte("{}"), nil
	}
	object, isEncoded := part.(Encoded)
	if !isEncoded {
		var err error
		object, err = json.Marshal(part, headOptions)
		if err != nil {
			return nil, err
		}
	}
	if len(object) < 2 || object[0] != '{' {
		return nil, fmt.Errorf("a result's fields must be an object, not %T", part)
	}
	return object, nil
}

// headOptions reads tags as encoding/json does. A model reads the result, so
// nothing is escaped for HTML, and an empty list is never null.
var headOptions = json.JoinOptions(
	jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false), json.FormatNilSliceAsNull(false), json.FormatNilMapAsNull(false))
