// Package machine tells facts about this computer and the programs installed
// on it. It knows nothing of callers, or of which programs they may run.
package machine

import (
	"context"
	"os"
	"runtime"

	"github.com/shirou/gopsutil/v4/mem"
)

// Facts describes the computer. What cannot be found out is left empty.
type Facts struct {
	OS       string `json:"os"`
	Release  string `json:"os_version,omitempty"`
	Arch     string `json:"arch"`
	Hostname string `json:"hostname,omitempty"`
	CPU      CPU    `json:"cpu"`
	Memory   Space  `json:"memory"`
	Disk     Space  `json:"disk"`
}

// CPU is the processor, and how many cores this user's programs may use.
type CPU struct {
	Model string `json:"model,omitempty"`
	Cores int    `json:"cores"`
}

// Space is a capacity, and how much of it programs can still get.
type Space struct {
	Total     uint64 `json:"total_bytes"`
	Available uint64 `json:"available_bytes"`
}

// Describe returns the facts, with the disk that holds dir.
func Describe(ctx context.Context, dir string) Facts {
	facts := Facts{
		OS:      runtime.GOOS,
		Release: release(),
		Arch:    runtime.GOARCH,
		CPU:     CPU{Model: cpuModel(), Cores: runtime.NumCPU()},
		Disk:    disk(dir),
	}
	facts.Hostname, _ = os.Hostname()
	if memory, err := mem.VirtualMemoryWithContext(ctx); err == nil {
		facts.Memory = Space{Total: memory.Total, Available: memory.Available}
	}
	return facts
}
