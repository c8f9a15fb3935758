package system

import (
	"context"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/tool"
)

const maxNames = 200

type envInput struct {
	Names []string `json:"names" desc:"Default: all"`
}

type envResult struct {
	Env   map[string]string `json:"env"`
	Unset []string          `json:"unset,omitempty"`

	Truncated bool     `json:"truncated,omitempty"`
	Omitted   []string `json:"omitted,omitempty"`
	Hint      string   `json:"hint,omitempty"`
}

func envGet() tool.Tool {
	return tool.Define(tool.Spec[envInput, envResult]{
		Name:        "env_get",
		Description: "Read the environment variables that commands get. Secrets are masked.",
		ReadOnly:    true,
		Run: func(_ context.Context, c *tool.Caller, in *envInput) (*envResult, error) {
			if len(in.Names) > maxNames {
				return nil, fault.New(fault.TooLarge, "That is %d names. Ask for at most %d, or leave names out for all.", len(in.Names), maxNames)
			}
			env, names := c.Environ().Variables(), in.Names
			if len(names) == 0 {
				for _, entry := range env {
					if name, _, _ := strings.Cut(entry, "="); name != "" {
						names = append(names, name)
					}
				}
			}
			slices.Sort(names)
			// A secret may also be part of a variable with an innocent name.
			known := secret.NewMasker(env)
			result, room := envResult{Env: map[string]string{}}, tool.DefaultLimit
			for _, name := range slices.Compact(names) {
				value, set := env.Lookup(name)
				value = known.Mask(secret.Value(name, value))
				switch size := len(name) + len(value); {
				case !set:
					result.Unset = append(result.Unset, name)
				case size > room && len(in.Names) != 1:
					result.Omitted = append(result.Omitted, name)
					result.Truncated, result.Hint = true, "Ask for the omitted ones by name."
				default:
					result.Env[name], room = value, room-size
				}
			}
			return &result, nil
		},
	})
}
