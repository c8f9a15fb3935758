package remote

import (
	"bytes"
	"strconv"
	"sync"

	"github.com/segmentio/encoding/json"

	"github.com/deskrig/deskrig/internal/tool"
)

const (
	readTool     = "session_read_output"
	maxBookmarks = 4096
)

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
	behind bool
}

// mention is what a request or a reply says of a session.
type mention struct {
	SessionID string `json:"session_id"`
	Name      string `json:"name"`
	Offset    *int64 `json:"offset"`
	Screen    bool   `json:"screen"`
}

func mentionIn(text []byte) (m mention) {
	_ = json.Unmarshal(text, &m)
	return m
}

// resume gives a read the offset that a lost reply would have started at.
func (b *bookmarks) resume(request tool.Request) tool.Request {
	if request.Tool != readTool {
		return request
	}
	asked := mentionIn(request.Args)
	b.mu.Lock()
	defer b.mu.Unlock()
	if mark := b.bySession[asked.SessionID]; mark != nil && mark.behind && asked.Offset == nil && !asked.Screen {
		request.Args = withMember(request.Args, "offset", mark.offset)
	}
	return request
}

// note records where a reply stopped, or that one was lost.
func (b *bookmarks) note(request tool.Request, reply tool.Reply, lost bool) {
	if !lost && !bytes.Contains(reply.Head, []byte(`"session_id"`)) {
		return
	}
	asked, got := mentionIn(request.Args), mentionIn(reply.Head)
	b.mu.Lock()
	defer b.mu.Unlock()
	if lost {
		if mark := b.bySession[asked.SessionID]; mark != nil {
			mark.behind = true
		}
		return
	}
	if got.SessionID == "" { // a listing or an error, which moves no position
		return
	}
	if b.bySession == nil || len(b.bySession) > maxBookmarks {
		b.bySession = map[string]*bookmark{}
	}
	mark := b.bySession[got.SessionID]
	if mark == nil {
		mark = &bookmark{}
	}
	if got.Offset != nil && !asked.Screen {
		*mark = bookmark{offset: *got.Offset}
	}
	for _, key := range []string{got.SessionID, asked.SessionID, asked.Name} {
		if key != "" {
			b.bySession[key] = mark
		}
	}
}

// withMember adds a number to a JSON object that has a member already. Of two
// members with one name, the last counts.
func withMember(object []byte, name string, value int64) []byte {
	end := bytes.LastIndexByte(object, '}')
	return append(strconv.AppendInt(append(object[:end:end], `,"`+name+`":`...), value, 10), '}')
}
