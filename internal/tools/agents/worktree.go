package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/worktrees"
)

// maxSetUpOutput is how much of a failed set-up's last output the sender gets, in bytes.
const maxSetUpOutput = 4 << 10

// withRoot returns a parent as its child inherits it: with the child's worktree among its roots.
func withRoot(c *tool.Caller, worktree string) *tool.Caller {
	parent := new(*c)
	parent.ClientRoots = append(slices.Clip(c.ClientRoots), worktree)
	if c.Confine != nil {
		parent.Confine = func(words []string, own ...string) ([]string, error) {
			return c.Confine(words, append(own, worktree)...)
		}
	}
	return parent
}

// setUp returns what makes a child's worktree. It is a part of the task, and not of the
// call, since dependencies may take longer than a client waits.
func setUp(planned *worktrees.Planned) func(context.Context) error {
	return func(ctx context.Context) error {
		added, err := planned.Make(ctx)
		if err != nil && added.Output != "" {
			return fmt.Errorf("%w\n\n%s", err, added.Output[max(0, len(added.Output)-maxSetUpOutput):])
		}
		if err == nil && added.Status != "ready" {
			return cmp.Or(context.Cause(ctx), errors.New("its worktree is not ready"))
		}
		return err
	}
}
