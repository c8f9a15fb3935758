// Package usage lists the machine's processes with the processor time and
// memory that they use. It knows nothing of who started them.
package usage

import (
	"context"
	"time"
)

// Process is one live process at one moment.
type Process struct {
	PID, Parent int
	Name        string

	// CPU is the processor time used in Age, the time since it started.
	CPU, Age time.Duration

	// Memory is its resident bytes.
	Memory uint64
}

// All returns every process that the system shows, without kernel threads.
func All(ctx context.Context) ([]Process, error) { return list(ctx, nil) }

// Of returns those of these processes that are still alive.
func Of(ctx context.Context, pids []int) ([]Process, error) {
	if len(pids) == 0 {
		return nil, nil
	}
	return list(ctx, pids)
}

// Below returns those of all that are roots or descend from one, parents first.
func Below(all []Process, roots map[int]bool) []Process {
	var found []Process
	children := map[int][]Process{}
	for _, p := range all {
		if roots[p.PID] {
			found = append(found, p)
		} else {
			children[p.Parent] = append(children[p.Parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		for _, child := range children[found[i].PID] {
			// Windows keeps a dead parent's number, which may since have gone to another.
			if child.Age <= found[i].Age {
				found = append(found, child)
			}
		}
	}
	return found
}
