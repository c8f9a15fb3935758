package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/deskrig/deskrig/internal/tools/worktrees"
)

// maxSetUpOutput is how much of a failed set-up's last output the sender gets, in bytes.
const maxSetUpOutput = 4 << 10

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
