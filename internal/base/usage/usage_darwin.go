package usage

import "context"

func list(ctx context.Context, pids []int) ([]Process, error) { return listByPS(ctx, pids) }
