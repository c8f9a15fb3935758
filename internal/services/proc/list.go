package proc

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/ports"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/base/usage"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// Entry is a service with its whole tree's use, or else a single process.
type Entry struct {
	Name      string  `json:"name"`
	PID       int     `json:"pid,omitempty"`
	Status    Status  `json:"status"`
	Ports     []int   `json:"ports"`
	URL       string  `json:"url,omitempty"`
	Question  string  `json:"question,omitempty"`
	Owned     bool    `json:"owned"`
	Agent     string  `json:"agent,omitempty"`
	CPU       float64 `json:"cpu_percent"`
	Memory    uint64  `json:"memory_bytes"`
	Restarts  *int    `json:"restarts,omitempty"`
	ExitCode  *int    `json:"exit_code,omitempty"`
	SessionID string  `json:"session_id,omitempty"`
	Command   string  `json:"command,omitempty"`
	Project   string  `json:"project,omitempty"`
}

// Selection says what to list.
type Selection struct {
	// Project is "" for all. Others adds the processes that are in no service.
	Project string
	Others  bool
	Filter  string

	// Ended adds the services that were stopped, and the steps that are done.
	Ended bool

	// Most is 0 for no limit. Skip passes over the first ones.
	Most, Skip int
}

// List returns services, and then other processes from the largest down.
func (r *Registry) List(ctx context.Context, selection Selection) (entries []Entry, omitted int, err error) {
	services := r.Services(selection.Project)
	if selection.Ended {
		services = r.all(selection.Project)
	}
	trees := pidsOf(services...)
	var processes []usage.Process
	if selection.Others {
		processes, err = usage.All(ctx)
	} else {
		processes, err = usage.Of(ctx, slices.Concat(trees...))
	}
	if err != nil {
		return nil, 0, err
	}
	byPID := map[int]usage.Process{}
	for _, p := range processes {
		byPID[p.PID] = p
	}
	var held map[int][]int
	if len(byPID) > 0 {
		held, _ = ports.ByProcess(ctx, slices.Collect(maps.Keys(byPID)))
	}
	percent := r.meter.read(processes)
	measure := func(e Entry, pids ...int) Entry {
		for _, pid := range pids {
			e.CPU += percent[pid]
			e.Memory += byPID[pid].Memory
			delete(byPID, pid)
		}
		e.CPU = math.Round(e.CPU*10) / 10
		e.Ports = ports.Merge(held, pids)
		return e
	}
	entries = []Entry{}
	add := func(e Entry) {
		switch {
		case !e.matches(selection.Filter):
		case selection.Skip > 0:
			selection.Skip--
		case selection.Most > 0 && len(entries) == selection.Most:
			omitted++
		default:
			e.Command = shorten(e.Command)
			entries = append(entries, e)
		}
	}
	for i, s := range services {
		e := measure(s.entry(), trees[i]...)
		if e.Status == Ready {
			e.Ports = withPort(e.Ports, s.spec.OwnPort())
		}
		add(e)
	}
	others := slices.SortedFunc(maps.Values(byPID), func(a, b usage.Process) int {
		return cmp.Or(cmp.Compare(b.Memory, a.Memory), cmp.Compare(a.PID, b.PID))
	})
	listedServices := len(entries)
	for _, p := range others {
		e := Entry{Name: p.Name, PID: p.PID, Status: "running"}
		// Reading and masking a command is the costly part, and most are only counted.
		if selection.Filter != "" || omitted == 0 {
			e.Command = fullCommandOf(p.PID)
		}
		add(measure(e, p.PID))
	}
	for i := listedServices; i < len(entries); i++ {
		if session := r.sessions.Holding(entries[i].PID); session != nil {
			entries[i].Owned, entries[i].SessionID, entries[i].Project = true, session.ID, session.Project
		}
	}
	return entries, omitted, nil
}

func (s *Service) entry() Entry {
	state := s.State()
	return Entry{
		Name: state.Name, PID: state.PID, Status: state.Status, Owned: true, Restarts: &state.Restarts, ExitCode: state.ExitCode,
		SessionID: state.SessionID, Command: secret.Text(s.spec.Command), Project: s.Project(),
		URL: state.URL, Question: state.Question,
	}
}

func (e *Entry) matches(filter string) bool {
	if number, err := strconv.Atoi(filter); err == nil && (number == e.PID || slices.Contains(e.Ports, number)) {
		return true
	}
	return strings.Contains(strings.ToLower(e.Name+"\n"+e.Command), strings.ToLower(filter))
}

// fullCommandOf masks before anything is cut or matched, so that neither shows a secret.
func fullCommandOf(pid int) string {
	return secret.Text(fmt.Sprintf("%.4096s", strings.Join(tree.Words(pid), " ")))
}

func commandOf(pid int) string { return shorten(fullCommandOf(pid)) }

func shorten(command string) string {
	if short := fmt.Sprintf("%.140s", command); short != command {
		return short + "…"
	}
	return command
}

// A meter compares samples that are between these ages apart.
const (
	minSampleAge = 500 * time.Millisecond
	maxSampleAge = time.Minute
)

// meter turns processor time into a share of one core: since it last looked,
// or else over a process's life.
type meter struct {
	mu      sync.Mutex
	samples map[int]sample
}

type sample struct {
	at      time.Time
	cpu     time.Duration
	percent float64
}

func (m *meter) read(processes []usage.Process) map[int]float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.samples == nil {
		m.samples = map[int]sample{}
	}
	now, percent := time.Now(), make(map[int]float64, len(processes))
	maps.DeleteFunc(m.samples, func(_ int, s sample) bool { return now.Sub(s.at) > maxSampleAge })
	for _, p := range processes {
		used, during := p.CPU, max(p.Age, minSampleAge)
		if last, ok := m.samples[p.PID]; ok && last.cpu <= p.CPU {
			used = p.CPU - last.cpu
			during = now.Sub(last.at)
			if during < minSampleAge {
				percent[p.PID] = last.percent
				continue
			}
		}
		percent[p.PID] = 100 * float64(used) / float64(during)
		m.samples[p.PID] = sample{now, p.CPU, percent[p.PID]}
	}
	return percent
}
