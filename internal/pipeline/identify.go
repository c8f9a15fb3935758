package pipeline

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"weak"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/ipc"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/guard/policy"
	"github.com/deskrig/deskrig/internal/guard/sandbox"
	"github.com/deskrig/deskrig/internal/tool"
)

// identity is what is worked out once about a claim.
type identity struct {
	// The config may turn the sandbox on at any time, and a caller is never
	// modified, so there is one for either case.
	free, confined *tool.Caller

	// escapee is set for a sandboxed process, which may call nothing.
	escapee bool

	// key is who answers are bound to. An ID is only a claim, so it also names
	// the creators: a process in a session cannot pass for one outside.
	key string

	secrets *secret.Masker
}

// identify works a claim out, once for as long as the claim lives.
func (p *Pipeline) identify(claim *tool.Claim) *identity {
	key := weak.Make(claim)
	if known, ok := p.callers.Load(key); ok {
		return known.(*identity)
	}
	caller := &tool.Caller{Claim: *claim, Project: ProjectOf(claim.Dir)}
	who := &identity{free: caller, secrets: secret.NewMasker(claim.Env)}
	if caller.ID == "" {
		caller.ID = string(caller.Via) + ":" + caller.Project
	}
	if caller.PID != 0 {
		if p.CreatorOf != nil {
			caller.Creator = p.CreatorOf(caller.PID)
		}
		// Last, so that it also catches a process that ends meanwhile.
		who.escapee = sandbox.Holds(caller.PID)
	}
	for each := caller; each != nil; each = each.Creator {
		who.key += strconv.Quote(each.ID)
	}
	caller.Person = caller.Via == tool.ViaPage ||
		caller.Via == tool.ViaCLI && caller.Creator == nil && (caller.Forwarded == nil || caller.Forwarded.Person)
	caller.Environ = sync.OnceValue(func() spawn.Env { return p.Login().Complete(caller.Env) })
	who.confined = new(*caller)
	who.confined.Confine = func(words []string, own ...string) ([]string, error) { return p.confine(caller, words, own) }
	known, loaded := p.callers.LoadOrStore(key, who)
	if !loaded {
		runtime.AddCleanup(claim, func(key weak.Pointer[tool.Claim]) { p.callers.Delete(key) }, key)
	}
	return known.(*identity)
}

// caller returns the caller as a configuration makes it.
func (who *identity) caller(cfg *config.Config) *tool.Caller {
	if policy.Sandboxed(cfg, who.free) {
		return who.confined
	}
	return who.free
}

func (p *Pipeline) confine(caller *tool.Caller, words, own []string) ([]string, error) {
	cfg, _ := p.Config.Get()
	rules := p.Policy.Confinement(cfg, caller)
	rules.Own = own
	// A home folder with a long path has its socket elsewhere.
	if dir, err := realpath.Resolve(filepath.Dir(ipc.Address(string(p.Policy.State)))); err == nil {
		rules.Sockets, rules.ReadOnly = append(rules.Sockets, dir), append(rules.ReadOnly, dir)
	}
	return sandbox.Wrap(rules, caller.Environ(), words)
}

// ProjectOf returns the git root of dir, or else dir. A home folder that is a
// repository of dotfiles does not make one project of everything below it.
func ProjectOf(dir string) string {
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	home, _ := os.UserHomeDir()
	home, _ = filepath.EvalSymlinks(home)
	for folder := dir; folder != home && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
	}
	return dir
}
