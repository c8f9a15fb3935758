package remote

import (
	"cmp"
	"maps"
	"sync"

	"github.com/deskrig/deskrig/internal/tool"
)

const maxBookmarks = 4096

// sessionInput is the input of a tool that reads a session's output, or may.
type sessionInput interface {
	// Reads gives the session's id or name. A peek moves no read position.
	Reads() (session string, peek bool)
}

// sessionOutput is an output that tells where its caller's read position is now.
type sessionOutput interface {
	Position() (sessionID string, offset *int64)
}

// bookmarks is how far a caller has really read each session of a host. The
// host moves a read position when it sends a reply, which a cut link may never
// deliver; the next read then starts from here instead.
type bookmarks struct {
	mu sync.Mutex
	// bySession has each session under its id and under its name.
	bySession map[string]*bookmark
}

type bookmark struct {
	offset int64

	// behind says that the host's position may be past offset.
	behind bool
}

// resume returns a call's arguments, with the offset that a lost reply would
// have started at if the call is a read that gives none.
func (b *bookmarks) resume(t *tool.Tool, call tool.Call) tool.Args {
	args := call.Args()
	input, ok := call.Input().(sessionInput)
	if !ok {
		return args
	}
	session, peek := input.Reads()
	b.mu.Lock()
	defer b.mu.Unlock()
	mark := b.bySession[session]
	for _, position := range t.Schema.Named(tool.IsPosition) {
		if mark != nil && mark.behind && !peek && args[position] == nil {
			args = maps.Clone(args)
			args[position] = float64(mark.offset)
		}
	}
	return args
}

// note records where a reply stopped, or that one was lost.
func (b *bookmarks) note(call tool.Call, reply tool.Reply, lost bool) {
	input, ok := call.Input().(sessionInput)
	if !ok {
		return
	}
	asked, peek := input.Reads()
	b.mu.Lock()
	defer b.mu.Unlock()
	if mark := b.bySession[asked]; lost && mark != nil {
		mark.behind = true
	}
	output, ok := reply.Fields.(sessionOutput)
	if !ok {
		return
	}
	id, offset := output.Position()
	if id == "" {
		return
	}
	if b.bySession == nil || len(b.bySession) > maxBookmarks {
		b.bySession = map[string]*bookmark{}
	}
	mark := cmp.Or(b.bySession[id], &bookmark{})
	if offset != nil && !peek {
		*mark = bookmark{offset: *offset}
	}
	b.bySession[id] = mark
	b.bySession[cmp.Or(asked, id)] = mark
}
