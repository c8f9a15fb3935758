// Package policy gives the verdict on a call's effects: allow, ask or deny,
// with the reasons. It never sees a tool's name, and asks nobody itself.
package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/guard/clientrules"
	"github.com/deskrig/deskrig/internal/guard/policy/command"
	"github.com/deskrig/deskrig/internal/tool"
)

// Decision is what happens to a call.
type Decision string

// The decisions, from the loosest to the tightest.
const (
	Allow Decision = "allow"
	Ask   Decision = "ask"
	Deny  Decision = "deny"
)

// Verdict is the judgement of one call.
type Verdict struct {
	// Refusal, if set, is why the call is denied.
	Refusal *Concern

	// Failure, if set, is why the call could not be judged. It must not run.
	Failure error

	// Concerns are what a person must agree to first.
	Concerns []Concern

	// Destructive says that work could be lost, whatever the mode allows.
	// Twice says that the person is asked a second time.
	Destructive, Twice bool

	// MayWrite is false if the call's commands are known to change no file.
	// Written is the paths that they name for a change, and Roots the caller's
	// roots in which they run or write.
	MayWrite       bool
	Written, Roots []string
}

// Concern is one reason not to simply run a call.
type Concern struct {
	// Reason and Remedy are sentences. The remedy names the config line that
	// would allow the act, if there is one.
	Reason, Remedy string

	// Subject names the kind of act that one answer may cover for a while, and
	// Folder, if set, where. Without a subject an answer holds once.
	Subject, Folder string
}

// Subjects that others refer to.
const (
	Input      = "input"
	Microphone = "microphone"
)

// maxConcerns is more than a person reads before answering.
const maxConcerns = 50

// Decision sums the verdict up.
func (v *Verdict) Decision() Decision {
	switch {
	case v.Refusal != nil || v.Failure != nil:
		return Deny
	case len(v.Concerns) > 0:
		return Ask
	}
	return Allow
}

// Policy judges calls.
type Policy struct {
	// State is Deskrig's home folder.
	State config.Home

	// Started reports whether Deskrig started a process.
	Started func(pid int) bool

	// Servers may be nil.
	Servers Servers

	// NoSandbox says that this system cannot enforce the sandbox. A person is
	// then asked about each command that should have run in it.
	NoSandbox bool

	// History, if set, is asked whether it could bring back what a command would take.
	History History

	// Rules reads the rules of the callers' own clients.
	Rules clientrules.Source

	mu     sync.Mutex
	places map[placesKey]*places
}

// Mode returns the mode that binds a caller: its own, or a tighter one of
// whoever it acts for.
func Mode(cfg *config.Config, c *tool.Caller) string {
	mode := config.Trusted
	for _, each := range Chain(c) {
		mode = tighter(mode, ownMode(cfg, each))
	}
	return mode
}

func ownMode(cfg *config.Config, c *tool.Caller) string {
	mode := cmp.Or(tighter(c.Mode, cfg.Clients[c.Client].Mode), cfg.Policy.Mode)
	if c.Forwarded != nil {
		mode = tighter(mode, cmp.Or(c.Forwarded.Mode, config.ReadOnly))
	}
	return mode
}

// tighter returns the tighter of two modes. "" is no mode, and an unknown one counts as read_only.
func tighter(a, b string) string {
	if a == "" || b == "" {
		return cmp.Or(a, b)
	}
	index := min(slices.Index(config.Modes, a), slices.Index(config.Modes, b))
	return config.Modes[max(0, index)]
}

// Chain returns a caller and the creators whose limits it inherits. A session
// that a person opened in the page passes on none.
func Chain(c *tool.Caller) []*tool.Caller {
	chain := []*tool.Caller{c}
	for c = c.Creator; c != nil && c.Via != tool.ViaPage; c = c.Creator {
		chain = append(chain, c)
	}
	return chain
}

// Sandboxed reports whether a caller's commands must run in the sandbox.
func Sandboxed(cfg *config.Config, c *tool.Caller) bool {
	if c.Via == tool.ViaPage {
		return false
	}
	return cfg.Policy.Sandbox || slices.ContainsFunc(Chain(c), func(c *tool.Caller) bool {
		return c.Sandbox || (c.Forwarded != nil && c.Forwarded.Sandbox)
	})
}

// Confines reports whether a caller's commands do run in the sandbox.
func (p *Policy) Confines(cfg *config.Config, c *tool.Caller) bool {
	return !p.NoSandbox && Sandboxed(cfg, c)
}

// Judge gives the verdict on what a caller's call would do.
func (p *Policy) Judge(ctx context.Context, cfg *config.Config, c *tool.Caller, effects *tool.Effects) Verdict {
	j := judge{ctx: ctx, policy: p, cfg: cfg, effects: effects, mode: Mode(cfg, c), sandboxed: Sandboxed(cfg, c)}
	if c.Via == tool.ViaPage {
		j.mode = config.Trusted
	}
	if j.mode == config.ReadOnly && effects.Changes() {
		j.deny(Concern{Reason: "This client may only read.", Remedy: j.modeRemedy(c, config.Standard)})
		return j.Verdict
	}
	j.origin = c
	for _, each := range Chain(c) {
		j.caller = each
		j.places = p.placesOf(cfg, each)
		if len(effects.Reads)+len(effects.Writes)+len(effects.Commands) > 0 {
			j.clients = p.ownRules(cfg, each)
		}
		j.files()
		j.otherEffects()
		j.dryRun = effects.DryRun
		j.kills()
		for i := range effects.Commands {
			j.command(&effects.Commands[i])
		}
		j.checkHistory()
		j.dryRun = false
	}
	j.agents(c)
	if c.Via == tool.ViaPage {
		j.Concerns = nil // the person is the one who acts
	}
	j.Twice = j.Destructive && j.mode == config.Strict
	return j.Verdict
}

// judge gathers the verdict on one call.
type judge struct {
	Verdict
	ctx       context.Context
	policy    *Policy
	cfg       *config.Config
	effects   *tool.Effects
	mode      string
	sandboxed bool

	// A call is judged once for each caller of its Chain. These are the current one's.
	caller  *tool.Caller
	places  *places
	clients []*clientrules.Set

	// origin is the caller that made the call.
	origin *tool.Caller

	// current is the command that is being judged. atStake is what the commands would
	// take, and gitLooks counts the times that git was asked.
	current  *tool.Command
	atStake  []command.Touch
	gitLooks int

	// dryRun is set for the parts of a dry run, which nobody is asked about.
	dryRun bool

	// entriesSeen counts the entries of archives, and of folders that are copied or
	// moved. unpacked counts the bytes decompressed to list the archives.
	entriesSeen int
	unpacked    int64
}

func (j *judge) deny(c Concern) {
	if j.Refusal == nil {
		j.Refusal = &c
	}
}

// alwaysAsk asks in every mode.
func (j *judge) alwaysAsk(c Concern) {
	// One reason stands for all that the same answer would settle.
	same := func(known Concern) bool {
		return known == c || (c.Subject != "" && known.Subject == c.Subject && known.Folder == c.Folder)
	}
	switch {
	case j.dryRun || len(j.Concerns) > maxConcerns || slices.ContainsFunc(j.Concerns, same):
	case len(j.Concerns) == maxConcerns:
		j.Concerns = append(j.Concerns, Concern{Reason: "There is more than can be listed here."})
	default:
		j.Concerns = append(j.Concerns, c)
	}
}

// ask asks unless the caller is trusted, which is also the remedy by default.
func (j *judge) ask(c Concern) {
	if j.mode != config.Trusted {
		c.Remedy = cmp.Or(c.Remedy, j.modeRemedy(j.caller, config.Trusted))
		j.alwaysAsk(c)
	}
}

// destructive asks, each time, about an act that could lose work.
func (j *judge) destructive(format string, args ...any) {
	j.Destructive = j.Destructive || !j.dryRun
	j.ask(Concern{Reason: fmt.Sprintf(format, args...)})
}

func (j *judge) catastrophic(format string, args ...any) {
	j.Destructive = true
	j.deny(Concern{
		Reason: fmt.Sprintf(format, args...),
		Remedy: "No mode allows this; a person can do it in a terminal of their own.",
	})
}

// askIfStrict asks in the strict mode only.
func (j *judge) askIfStrict(c Concern) {
	if j.mode == config.Strict {
		c.Remedy = j.modeRemedy(j.caller, config.Standard)
		j.alwaysAsk(c)
	}
}

// modeRemedy says where a person can give a caller a looser mode.
func (j *judge) modeRemedy(c *tool.Caller, mode string) string {
	section := "policy"
	for _, each := range Chain(c) {
		if each.Mode == j.mode {
			return fmt.Sprintf("To allow it, a person can make this client a token with --mode %s.", mode)
		}
		if j.cfg.Clients[each.Client].Mode == j.mode {
			section = "clients." + each.Client
		}
	}
	return j.configRemedy(section, fmt.Sprintf("set mode = %q", mode))
}

// configRemedy says which change to the config would allow the call.
func (j *judge) configRemedy(section, change string) string {
	where := j.policy.State.Path("config.toml")
	if j.caller != nil && j.caller.Forwarded != nil {
		where += " on that host, and in the config.toml on this one"
	}
	return fmt.Sprintf("To allow it, a person can %s under [%s] in %s.", change, section, where)
}

// otherEffects judges the effects that are neither files nor commands.
func (j *judge) otherEffects() {
	e := j.effects
	if e.Project != "" && e.Project != j.caller.Project && !j.caller.Person {
		j.ask(Concern{
			Reason:  fmt.Sprintf("This belongs to another project, %s.", e.Project),
			Subject: "project " + e.Project,
			Folder:  e.Project,
		})
	}
	if e.Input && (j.cfg.Automation.RequireConsent || j.mode == config.Strict) {
		j.ask(Concern{
			Reason:  "This takes over the mouse and keyboard.",
			Remedy:  j.configRemedy("automation", "set require_consent = false"),
			Subject: Input,
		})
	}
	if e.Microphone {
		j.ask(Concern{Reason: "This listens to the microphone.", Subject: Microphone})
	}
}

func (j *judge) kills() {
	for _, process := range j.effects.Kills {
		j.destructive("This ends %s (pid %d), which Deskrig did not start.", process.Name, process.PID)
	}
}
