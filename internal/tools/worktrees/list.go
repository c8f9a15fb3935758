package worktrees

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/agents/worktree"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/tool"
)

// Listing is the result of worktree_list.
type Listing struct {
	Repository string  `json:"repository"`
	Worktrees  []Entry `json:"worktrees"`
}

// Entry is one checkout, with what runs there.
type Entry struct {
	worktree.Worktree
	worktree.Work
	Agents   []string  `json:"agents"`
	Services []Service `json:"services"`

	// Problem is why its work could not be looked at.
	Problem string `json:"problem,omitempty"`
}

// Service is one of a checkout's services.
type Service struct {
	Name   string      `json:"name"`
	Status proc.Status `json:"status"`
	Ports  []int       `json:"ports"`
	URL    string      `json:"url,omitempty"`

	// Link is URL under the worktree's own host name, since browsers share cookies between ports.
	Link string `json:"link,omitempty"`
}

func (t *Toolset) list() tool.Tool {
	return tool.Define(tool.Spec[tool.None, Listing]{
		Name:        List,
		Description: "List the checkouts of this project's repository, with their work, agents and services.",
		ReadOnly:    true,
		Run: func(ctx context.Context, c *tool.Caller, _ *tool.None) (*Listing, error) {
			repository, err := t.open(c)
			if err != nil {
				return nil, err
			}
			all, err := repository.List(ctx)
			listing := &Listing{Repository: repository.Home, Worktrees: make([]Entry, len(all))}
			const atOnce = 8
			running := make(chan struct{}, atOnce)
			var looking sync.WaitGroup
			for i, w := range all {
				running <- struct{}{}
				looking.Go(func() {
					listing.Worktrees[i] = t.entryOf(ctx, repository, w)
					<-running
				})
			}
			looking.Wait()
			return listing, err
		},
	})
}

func (t *Toolset) entryOf(ctx context.Context, repository *worktree.Repository, w worktree.Worktree) Entry {
	work, err := repository.WorkIn(ctx, w)
	e := Entry{Worktree: w, Work: work}
	if err != nil {
		e.Problem = err.Error()
	}
	for _, agent := range t.Agents.List() {
		if agent.Details().Project == w.Path {
			e.Agents = append(e.Agents, agent.Name)
		}
	}
	for _, s := range t.Stacks.Services.Services(w.Path) {
		state := s.State()
		service := Service{Name: state.Name, Status: state.Status, Ports: state.Ports, URL: state.URL}
		if port, isWeb := strings.CutPrefix(state.URL, "http://localhost:"); isWeb && !w.Main {
			service.Link = "http://" + hostLabel(w.Name) + ".localhost:" + port
		}
		e.Services = append(e.Services, service)
	}
	slices.SortFunc(e.Services, func(a, b Service) int { return cmp.Compare(a.Name, b.Name) })
	return e
}

func hostLabel(name string) string {
	const longest = 63
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	label := strings.Join(words, "-")
	return cmp.Or(strings.TrimRight(label[:min(len(label), longest)], "-"), "worktree")
}

// DiffInput is the arguments of worktree_diff.
type DiffInput struct {
	Name  string `json:"name" required:"true"`
	Stat  bool   `json:"stat" desc:"Only the files and their counts"`
	Limit int    `json:"limit" min:"1" max:"33554432" desc:"Most bytes of the patch (1 MiB)"`

	// Binary has the patch carry the content of binary files.
	Binary bool `json:"binary"`
}

// Difference is the result of worktree_diff. Its body is the patch.
type Difference struct {
	tool.Content
	worktree.Diff
	Truncated bool `json:"truncated,omitempty"`
}

func (t *Toolset) diff() tool.Tool {
	return tool.Define(tool.Spec[DiffInput, Difference]{
		Name:        Diff,
		Description: "Show a worktree's work, committed or not, against the branch that it came from.",
		ReadOnly:    true,
		Run: func(ctx context.Context, c *tool.Caller, in *DiffInput) (*Difference, error) {
			repository, w, err := t.find(ctx, c, in.Name)
			if err != nil {
				return nil, err
			}
			diff, err := repository.DiffOf(ctx, w)
			if err != nil || in.Stat {
				return &Difference{Diff: diff}, err
			}
			guarded := t.Stacks.Guarded(c)
			// A client's rules name paths in its own checkout.
			isGuarded := func(name string) bool {
				return secret.IsFile(name) || guarded(filepath.Join(w.Path, name)) || guarded(filepath.Join(c.Project, name))
			}
			for i, file := range diff.Files {
				diff.Files[i].Hidden = !c.Person && (isGuarded(file.Path) || isGuarded(cmp.Or(file.From, file.Path)))
			}
			result := &Difference{Diff: diff}
			result.Body, result.Truncated, err = repository.Patch(ctx, diff, cmp.Or(in.Limit, tool.MaxLimit), in.Binary)
			return result, err
		},
	})
}
