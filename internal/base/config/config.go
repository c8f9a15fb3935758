// Package config reads the user's config.toml and locates Deskrig's home
// folder. It knows what the keys are, not what they do.
package config

import (
	"cmp"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Config is the whole file, with defaults filled in.
type Config struct {
	Policy     Policy            `toml:"policy"`
	Clients    map[string]Client `toml:"clients"`
	Automation Automation        `toml:"automation"`
	HTTP       HTTP              `toml:"http"`
	Bridge     Listener          `toml:"bridge"`
	Hosts      map[string]Host   `toml:"hosts"`
	History    History           `toml:"history"`
	Companion  Companion         `toml:"companion"`

	Speech
	Relay
}

// The policy modes.
const (
	ReadOnly = "read_only"
	Strict   = "strict"
	Standard = "standard"
	Trusted  = "trusted"
)

// Modes lists the policy modes from the tightest to the loosest.
var Modes = []string{ReadOnly, Strict, Standard, Trusted}

// Policy is the rules for every caller.
type Policy struct {
	Mode          string   `toml:"mode"`
	Roots         []string `toml:"roots"`
	AllowCommands []string `toml:"allow_commands"`
	AskCommands   []string `toml:"ask_commands"`
	DenyCommands  []string `toml:"deny_commands"`
	Sandbox       bool     `toml:"sandbox"`
}

// Client is the settings for one token, or one name given with --client.
type Client struct {
	Tools     []string `toml:"tools"`
	DenyTools []string `toml:"deny_tools"`
	Mode      string   `toml:"mode"`

	// ReplacesTools says that the client's own tools are turned off only so that it uses Deskrig's.
	ReplacesTools bool `toml:"replaces_tools"`
}

// Automation governs the mouse and keyboard.
type Automation struct {
	RequireConsent bool `toml:"require_consent"`
}

// Listener is a loopback port. Port 0 takes any free one.
type Listener struct {
	Port int `toml:"port"`
}

// Default is the configuration of a user without a file.
func Default() *Config {
	return &Config{
		Policy:     Policy{Mode: Standard},
		Automation: Automation{RequireConsent: true},
		HTTP:       HTTP{Port: 18766},
		Bridge:     Listener{Port: 18765},
		Companion:  defaultCompanion(),
		History:    DefaultHistory(),
		Speech:     defaultSpeech(),
		Relay:      defaultRelay(),
	}
}

// Parse reads a config file's bytes; name is for messages.
func Parse(name string, data []byte) (*Config, error) {
	cfg := Default()
	doc, err := DecodeTOML(name, data, cfg)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(Modes, cfg.Policy.Mode) {
		return nil, badMode(doc, cfg.Policy.Mode, "policy", "mode")
	}
	for client, settings := range cfg.Clients {
		if settings.Mode != "" && !slices.Contains(Modes, settings.Mode) {
			return nil, badMode(doc, settings.Mode, "clients", client, "mode")
		}
	}
	if err := cfg.HTTP.check(doc); err != nil {
		return nil, err
	}
	for section, listener := range map[string]Listener{"http": {Port: cfg.HTTP.Port}, "bridge": cfg.Bridge} {
		if listener.Port < 0 || listener.Port > 65535 {
			return nil, doc.Errorf([]string{section, "port"}, "%d is not a port. Give 1 to 65535, or 0 for any free one.", listener.Port)
		}
	}
	if err := cmp.Or(checkHosts(doc, cfg.Hosts), cfg.History.check(doc), cfg.Speech.check(doc), cfg.Relay.check(doc)); err != nil {
		return nil, err
	}
	return cfg, nil
}

func badMode(doc *Document, mode string, key ...string) error {
	return doc.Errorf(key, "there is no mode %q. %s", mode, fault.Suggest(mode, Modes))
}
