package loopback

import (
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/tool"
)

// One token may make this many requests a second, and this many at once.
const (
	requestRate  = 1000
	requestBurst = 2000
)

// holder is what is known of a token's client. HTTP has no connection that would tell.
type holder struct {
	claim   *tool.Claim
	limiter *rate.Limiter

	// open counts its requests under way, and lastUse is in Unix milliseconds.
	open, lastUse atomic.Int64
}

func (s *Server) holderOf(claim *tool.Claim) *holder {
	known, ok := s.holders.Load(claim.ID)
	if !ok {
		known, _ = s.holders.LoadOrStore(claim.ID, &holder{claim: claim, limiter: rate.NewLimiter(requestRate, requestBurst)})
	}
	return known.(*holder)
}

func (h *holder) begin() (end func()) {
	h.open.Add(1)
	return func() {
		h.lastUse.Store(time.Now().UnixMilli())
		h.open.Add(-1)
	}
}

// Allow counts one request against a token's rate.
func (s *Server) Allow(claim *tool.Claim) bool {
	h := s.holderOf(claim)
	now := time.Now()
	h.lastUse.Store(now.UnixMilli())
	return h.limiter.AllowN(now, 1)
}

// LastUses tells when each token's client was last heard from, by its name. That
// is now while it has a request under way.
func (s *Server) LastUses() map[string]time.Time {
	uses := map[string]time.Time{}
	for id, known := range s.holders.Range {
		switch h := known.(*holder); {
		case event.Closed(h.claim.Disconnected):
			s.holders.Delete(id)
		case h.open.Load() > 0:
			uses[h.claim.Client] = time.Now()
		default:
			uses[h.claim.Client] = time.UnixMilli(h.lastUse.Load())
		}
	}
	return uses
}
