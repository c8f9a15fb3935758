package workbench

import (
	"context"
	"reflect"
	"slices"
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

	// ClientModes is the clients that have a mode of their own, which holds in place of Mode.
	ClientModes map[string]string `json:"client_modes"`
}

type setInput struct {
	settings
	Shown []string `json:"shown" desc:"With one list: the entries that the person saw. Those that the file has gained or lost since stay so"`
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
				fields := &currentSettings{settings: settingsOf(cfg), Path: file.Path(), ClientModes: map[string]string{}}
				for name, client := range cfg.Clients {
					if client.Mode != "" {
						fields.ClientModes[name] = client.Mode
					}
				}
				if err != nil {
					fields.Problem = err.Error()
				}
				return fields, nil
			},
		}),
		tool.Define(tool.Spec[setInput, tool.None]{
			Name:        "settings_set",
			Description: "Change the given rules in config.toml, keeping its comments and layout.",
			Effects:     tool.Always[setInput](tool.Effects{PersonOnly: true, Change: true}),
			Run: func(_ context.Context, _ *tool.Caller, in *setInput) (*tool.None, error) {
				return nil, file.Edit(in.setIn)
			},
		}),
	}
}

func (in *setInput) setIn(doc *splice.Document) (_ *splice.Document, err error) {
	for field, given := range reflect.ValueOf(in.settings).Fields() {
		if given.IsNil() {
			continue
		}
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		path := []string{field.Tag.Get("table"), key}
		value := given.Elem().Interface()
		if edited, isList := value.([]string); isList && in.Shown != nil {
			value = merge(in.Shown, edited, listAt(doc, path))
		}
		doc, err = doc.Set(path, value)
		if err != nil {
			return nil, err
		}
	}
	return doc, nil
}

func listAt(doc *splice.Document, path []string) (list []string) {
	value, _ := doc.Get(path...)
	items, _ := value.([]any)
	for _, item := range items {
		if text, ok := item.(string); ok {
			list = append(list, text)
		}
	}
	return list
}

// merge joins two edits of the list that was shown: the person's, and what has become of it in the file.
func merge(shown, edited, inFile []string) []string {
	merged := slices.DeleteFunc(slices.Clone(edited), func(entry string) bool {
		return slices.Contains(shown, entry) && !slices.Contains(inFile, entry)
	})
	// An entry that the file has gained stays behind its neighbour there.
	at := 0
	for _, entry := range inFile {
		if known := slices.Index(merged, entry); known >= 0 {
			at = known + 1
		} else if !slices.Contains(shown, entry) {
			merged = slices.Insert(merged, at, entry)
			at++
		}
	}
	return merged
}
