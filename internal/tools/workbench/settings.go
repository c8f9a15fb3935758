package workbench

import (
	"context"
	"reflect"
	"strings"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/splice"
	"github.com/deskrig/deskrig/internal/tool"
)

// settings is the part of config.toml that the page edits. Each field is the
// key of that name in the table that its tag gives.
type settings struct {
	Mode           *string   `json:"mode,omitzero" table:"policy" enum:"read_only,standard,strict,trusted"`
	Sandbox        *bool     `json:"sandbox,omitzero" table:"policy"`
	Roots          *[]string `json:"roots,omitzero" table:"policy"`
	AllowCommands  *[]string `json:"allow_commands,omitzero" table:"policy"`
	AskCommands    *[]string `json:"ask_commands,omitzero" table:"policy"`
	DenyCommands   *[]string `json:"deny_commands,omitzero" table:"policy"`
	RequireConsent *bool     `json:"require_consent,omitzero" table:"automation"`
}

type currentSettings struct {
	settings
	Path    string `json:"path"`
	Problem string `json:"problem,omitempty"`
}

func settingsOf(cfg *config.Config) settings {
	p := &cfg.Policy
	return settings{&p.Mode, &p.Sandbox, &p.Roots, &p.AllowCommands, &p.AskCommands, &p.DenyCommands, &cfg.Automation.RequireConsent}
}

// SettingsTools returns settings_get and settings_set.
func SettingsTools(file *config.File) []tool.Tool {
	return []tool.Tool{
		tool.Define(tool.Spec[tool.None, currentSettings]{
			Name:        "settings_get",
			Description: "Give the rules in config.toml, and what is wrong with the file, if anything.",
			ReadOnly:    true,
			Effects:     tool.PersonOnly[tool.None],
			Run: func(context.Context, *tool.Caller, *tool.None) (*currentSettings, error) {
				cfg, err := file.Get()
				fields := &currentSettings{settings: settingsOf(cfg), Path: file.Path()}
				if err != nil {
					fields.Problem = err.Error()
				}
				return fields, nil
			},
		}),
		tool.Define(tool.Spec[settings, tool.None]{
			Name:        "settings_set",
			Description: "Change the given rules in config.toml, keeping its comments and layout.",
			Effects:     tool.Always[settings](tool.Effects{PersonOnly: true, Change: true}),
			Run: func(_ context.Context, _ *tool.Caller, in *settings) (*tool.None, error) {
				return nil, file.Edit(in.setIn)
			},
		}),
	}
}

func (s *settings) setIn(doc *splice.Document) (_ *splice.Document, err error) {
	for field, value := range reflect.ValueOf(*s).Fields() {
		if value.IsNil() {
			continue
		}
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		doc, err = doc.Set([]string{field.Tag.Get("table"), key}, value.Elem().Interface())
		if err != nil {
			return nil, err
		}
	}
	return doc, nil
}
