package system

import (
	"context"
	"slices"
	"sync"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/machine"
	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/tool"
	"github.com/deskrig/deskrig/internal/tools/admin"
)

const maxPrograms = 40

type infoInput struct {
	Programs []string `json:"programs" desc:"Up to 40 names to find on PATH, with versions. Default: common ones, paths only"`

	found []machine.Program
}

type infoResult struct {
	machine.Facts
	Cwd      string            `json:"cwd"`
	Shell    string            `json:"shell"`
	Programs []machine.Program `json:"programs"`
	Health   admin.Health      `json:"health"`
}

func systemInfo(health func() admin.Health, onlyReads func(*tool.Caller) bool) tool.Tool {
	return tool.Define(tool.Spec[infoInput, infoResult]{
		Name:        "system_info",
		Description: "Tell the OS, CPU, memory, disk, folder, shell, Deskrig's health and installed programs.",
		ReadOnly:    true,
		Effects: func(_ context.Context, c *tool.Caller, in *infoInput) (tool.Effects, error) {
			return in.versionQueries(c, onlyReads(c))
		},
		Run: func(ctx context.Context, c *tool.Caller, in *infoInput) (*infoResult, error) {
			env := c.Environ()
			if len(in.found) == 0 {
				in.found = machine.Common(env)
			}
			err := askVersions(ctx, c, in.found)
			usual, _ := shell.Find(env, c.Dir, "")
			return &infoResult{
				Facts:    machine.Describe(ctx, c.Dir),
				Cwd:      c.Dir,
				Shell:    usual,
				Programs: in.found,
				Health:   health(),
			}, err
		},
	})
}

// versionQueries declares each as a command, since it runs that program.
func (in *infoInput) versionQueries(c *tool.Caller, onlyReads bool) (effects tool.Effects, err error) {
	if len(in.Programs) > maxPrograms {
		return effects, fault.New(fault.TooLarge, "That is %d programs. Ask for at most %d at once.", len(in.Programs), maxPrograms)
	}
	for i, name := range in.Programs {
		if slices.Contains(in.Programs[:i], name) {
			continue
		}
		program, err := machine.Locate(c.Environ(), name)
		if err != nil {
			return effects, err
		}
		// Any program on PATH may be a script that acts, and some run the project's code.
		if onlyReads && program.Query != nil {
			program.Query, program.Note = nil, "Not run: this client may only read."
		}
		in.found = append(in.found, program)
		if program.Query != nil {
			effects.Commands = append(effects.Commands, tool.Command{Words: program.Query, Dir: c.Dir, Env: c.Environ()})
		}
	}
	return effects, nil
}

func askVersions(ctx context.Context, c *tool.Caller, programs []machine.Program) (err error) {
	var asking sync.WaitGroup
	defer asking.Wait()
	for i := range programs {
		words := programs[i].Query
		if words == nil {
			continue
		}
		if c.Confine != nil {
			if words, err = c.Confine(words); err != nil {
				return err
			}
		}
		asking.Go(func() { programs[i].AskVersion(ctx, c.Environ(), c.Dir, words) })
	}
	return nil
}
