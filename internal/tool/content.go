package tool

import (
	"context"
	"io"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Sizes of a result's body, in bytes.
const (
	DefaultLimit = 12_000
	MaxLimit     = 1 << 20
)

// Content is what a result has beside its first line. An output embeds it.
type Content struct {
	// Body follows verbatim. The tool keeps it within the call's limit, since
	// only the tool knows how the caller can get the rest.
	Body   string  `json:"-"`
	Images []Image `json:"-"`

	// UndoID is shown as "undo_id" and recorded in the audit log, with the Paths that were changed.
	UndoID string   `json:"-"`
	Paths  []string `json:"-"`

	// Later is set if a command goes on after the reply. It waits for its end, or
	// for that of the context. What it changes meanwhile belongs to this call.
	Later func(context.Context) Ending `json:"-"`

	// Serves says that Later is the end of a server. People work beside one for hours, so
	// what changes meanwhile is not taken for this call's.
	Serves bool `json:"-"`

	// Stream, for an unlisted tool, takes over the caller's connection after
	// the reply. It returns when its work is done or the connection fails.
	Stream Stream `json:"-"`
}

// contentCarrier is any output that embeds Content.
type contentCarrier interface{ content() *Content }

func (c *Content) content() *Content { return c }

// Stream exchanges bytes with a caller, both ways.
type Stream func(ctx context.Context, peer io.ReadWriter) error

// contained turns a panic into the stream's error, since a stream runs after
// the pipeline has returned.
func (s Stream) contained() Stream {
	if s == nil {
		return nil
	}
	return func(ctx context.Context, peer io.ReadWriter) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fault.New(fault.Internal, "The stream failed through a fault in Deskrig (%v). Please report it.", cause)
			}
		}()
		return s(ctx, peer)
	}
}

// Image is an encoded picture.
type Image struct {
	MIME string
	Data []byte
}

type progressKey struct{}

// WithProgress returns a context in which Progress calls report.
func WithProgress(ctx context.Context, report func(message string)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// Progress tells the waiting caller, if it listens, how a long call is going.
func Progress(ctx context.Context, message string) {
	if report, ok := ctx.Value(progressKey{}).(func(string)); ok {
		report(message)
	}
}
