package consent

import (
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	// looseTaskLife stands in for a task when the caller has none. grantLife
	// ends a folder's grant, and that of a task that goes on and on.
	looseTaskLife = 10 * time.Minute
	grantLife     = 8 * time.Hour

	maxGrants = 4096
)

// Need is one kind of act, in a folder if it has one. A need without a subject
// can only be allowed once.
type Need struct{ Subject, Folder string }

// grant is a standing answer.
type grant struct {
	Need
	caller, choice, task string
	until                time.Time
}

// Choices returns the answers that make sense for these needs. With forTask,
// allowing them just once does not.
func Choices(needs []Need, forTask bool) []string {
	switch {
	case len(needs) == 0 || slices.ContainsFunc(needs, func(n Need) bool { return n.Subject == "" }):
		return []string{tool.Once, tool.Refuse}
	case forTask:
		return []string{Task, tool.Refuse}
	case slices.ContainsFunc(needs, func(n Need) bool { return n.Folder == "" }):
		return []string{tool.Once, Task, tool.Refuse}
	}
	return []string{tool.Once, Folder, tool.Refuse}
}

func (r *Request) lifeOf(choice string) time.Duration {
	if choice == Task && r.Task == "" {
		return looseTaskLife
	}
	return grantLife
}

// describeGrant says how long the question's standing answer would hold, if it offers one.
func (q *question) describeGrant() {
	for _, choice := range q.Choices {
		if len(q.request.Needs) > 0 && (choice == Task || choice == Folder) {
			q.LastsMS = q.request.lifeOf(choice).Milliseconds()
			q.InTask = choice == Task && q.request.Task != ""
		}
	}
}

func (b *Broker) grant(r *Request, choice string) {
	// The wall clock, since the monotonic one stands still while a laptop sleeps.
	now, life := time.Now().Round(0), r.lifeOf(choice)
	b.grants = slices.DeleteFunc(b.grants, func(g grant) bool { return now.After(g.until) })
	for _, need := range r.Needs {
		b.grants = append(b.grants, grant{need, r.Caller, choice, r.Task, now.Add(life)})
	}
	b.grants = b.grants[max(0, len(b.grants)-maxGrants):]
}

// standing returns a choice that covers all of a request's needs, or "".
func (b *Broker) standing(r *Request) (choice string) {
	now := time.Now()
	for _, need := range r.Needs {
		i := slices.IndexFunc(b.grants, func(g grant) bool {
			return g.caller == r.Caller && g.Subject == need.Subject && now.Before(g.until) &&
				(g.choice == Folder || g.task == r.Task) && (g.Folder == need.Folder || realpath.Within(g.Folder, need.Folder))
		})
		if i < 0 || need.Subject == "" {
			return ""
		}
		choice = b.grants[i].choice
	}
	return choice
}

// Revoke ends every caller's standing answers about one subject.
func (b *Broker) Revoke(subject string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.grants = slices.DeleteFunc(b.grants, func(g grant) bool { return g.Subject == subject })
}
