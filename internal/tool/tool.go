// Package tool is the one way to declare a tool: a typed input and output, its
// effects and a handler. Schemas, validation, CLI flags, the page's types and
// the reference all derive from that. It knows nothing of policy, audit or MCP.
package tool

import (
	"context"
	"reflect"
	"time"
)

// None is the input or output of a tool that has none.
type None struct{}

// Spec declares a tool whose arguments are the struct In, and whose result is
// the struct Out. An Out that has a body, images or a stream embeds Content.
//
// Each exported field of In is an argument, described by its tags: json (the
// name), desc, required:"true", min, max, enum ("a,b,c"), is (a Role) and needs
// (another tool, which the caller must have to give this argument). A pointer
// tells an absent argument from a zero one. Unexported fields carry what Effects
// resolved over to Run, so that the thing used is the thing that was judged.
type Spec[In, Out any] struct {
	Name        Name[In, Out]
	Description string

	// ReadOnly says that no call changes anything, so one may be repeated
	// after a lost connection. Destructive says that some call may lose work.
	// Both are hints for clients: policy looks at Effects alone.
	ReadOnly    bool
	Destructive bool

	// Stops says that the tool only ends what runs. It works even if the audit log
	// cannot be written, since what runs may be what fills the disk.
	Stops bool

	// OptIn keeps the tool out of its toolset until it is named itself.
	OptIn bool

	// Deadline bounds Run, if it is shorter than the caller's longest wait.
	Deadline time.Duration

	// FanOut lets one call run on several hosts.
	FanOut *FanOut

	// TakesBack says that the tool reverses a change. A call that names neither
	// a host nor an id goes to the host of the caller's last change.
	TakesBack bool

	// StandsFor is the listed tool that an agent must have to use this unlisted one.
	StandsFor string

	// Effects tells what the call would do, without doing any of it. Nil
	// means that it touches nothing but Deskrig's own records, to read them.
	Effects func(context.Context, *Caller, *In) (Effects, error)

	// Run does it. Its context ends when the caller stops waiting; a tool
	// that waits for longer work then returns the state so far. Beside an
	// error, only the output's Body is shown.
	Run func(context.Context, *Caller, *In) (*Out, error)
}

// FanOut says how a tool takes the argument "hosts".
type FanOut struct {
	// Listed tells agents of the argument.
	Listed bool

	// Wait, if set, is how long a slow host may hold up the others.
	Wait time.Duration

	// Merge makes one reply of the hosts' replies. Without it, each is listed.
	Merge func([]Reply) Reply
}

// Info is what a client is told about a tool.
type Info struct {
	Name        string  `json:"name"`
	Toolset     string  `json:"toolset"`
	Description string  `json:"description"`
	Schema      *Schema `json:"input_schema"`
	ReadOnly    bool    `json:"read_only,omitempty"`
	Destructive bool    `json:"destructive,omitempty"`
	OptIn       bool    `json:"opt_in,omitempty"`
}

// Tool is a declared tool with its types erased.
type Tool struct {
	Info
	Deadline  time.Duration
	FanOut    *FanOut
	TakesBack bool
	Stops     bool
	StandsFor string

	// Input and Output are the structs In and Out.
	Input, Output reflect.Type

	// Set is the toolset that the tool was added with.
	Set Toolset

	// Bind validates arguments and returns the call that they describe.
	Bind func(Args) (Call, error)
}

// Call is one validated use of a tool.
type Call interface {
	// Args returns the arguments as the tool reads them.
	Args() Args

	// Input returns the *In.
	Input() any

	Effects(context.Context, *Caller) (Effects, error)
	Run(context.Context, *Caller) Reply
}

// Define turns a declaration into a tool. It panics if In has a field that
// has no JSON schema which every client accepts.
func Define[In, Out any](spec Spec[In, Out]) Tool {
	schema := SchemaFor[In]()
	return Tool{
		Info: Info{
			Name:        string(spec.Name),
			Description: spec.Description,
			Schema:      schema,
			ReadOnly:    spec.ReadOnly,
			Destructive: spec.Destructive,
			OptIn:       spec.OptIn,
		},
		Deadline:  spec.Deadline,
		FanOut:    spec.FanOut,
		TakesBack: spec.TakesBack,
		Stops:     spec.Stops,
		StandsFor: spec.StandsFor,
		Input:     reflect.TypeFor[In](),
		Output:    reflect.TypeFor[Out](),
		Bind: func(args Args) (Call, error) {
			call := &boundCall[In, Out]{spec: &spec}
			read, err := schema.Bind(args, &call.in)
			call.args = read
			return call, err
		},
	}
}

type boundCall[In, Out any] struct {
	spec *Spec[In, Out]
	args Args
	in   In
}

func (b *boundCall[In, Out]) Args() Args { return b.args }

func (b *boundCall[In, Out]) Input() any { return &b.in }

func (b *boundCall[In, Out]) Effects(ctx context.Context, c *Caller) (Effects, error) {
	if b.spec.Effects == nil {
		return Effects{}, nil
	}
	return b.spec.Effects(ctx, c, &b.in)
}

func (b *boundCall[In, Out]) Run(ctx context.Context, c *Caller) Reply {
	return ReplyOf(b.spec.Run(ctx, c, &b.in))
}
