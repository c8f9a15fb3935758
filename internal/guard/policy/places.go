package policy

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/guard/sandbox"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	// placesLife is how soon a link that is made or moved is noticed.
	placesLife = 30 * time.Second
	maxPlaces  = 256

	separator = string(filepath.Separator)
)

// places is what the folders of a machine are to one caller. Paths are real.
type places struct {
	made time.Time

	home, temp, state string

	// roots are the writable folders that hold work; temp is one besides.
	roots []string

	// named are the roots as they were given, before links were followed.
	named []string

	// special holds the sensitive files and folders, by their realpath.Key.
	special map[string]specialPath
}

type placesKey struct {
	cfg                             *config.Config
	project, home, temp, clientRoot string
}

func (p *Policy) placesOf(cfg *config.Config, c *tool.Caller) *places {
	key := placesKey{cfg, c.Project, c.Env.Home(), tempOf(c), strings.Join(c.ClientRoots, "\x00")}
	if c.Forwarded != nil {
		key.clientRoot += "\x00forwarded\x00" + c.Dir
	}
	p.mu.Lock()
	known := p.places[key]
	p.mu.Unlock()
	if known != nil && time.Since(known.made) < placesLife {
		return known
	}
	known = p.findPlaces(cfg, c)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.places == nil || len(p.places) >= maxPlaces {
		p.places = map[placesKey]*places{}
	}
	p.places[key] = known
	return known
}

func tempOf(c *tool.Caller) string {
	if runtime.GOOS == "windows" {
		return cmp.Or(c.Env.Get("TMP"), c.Env.Get("TEMP"), os.TempDir())
	}
	return cmp.Or(c.Env.Get("TMPDIR"), "/tmp")
}

// real returns "" for a path that cannot be resolved, which is inside nothing
// and holds nothing.
func real(path string) string {
	resolved, _ := realpath.Resolve(path)
	return resolved
}

func (p *Policy) findPlaces(cfg *config.Config, c *tool.Caller) *places {
	account, _ := os.UserHomeDir()
	account = real(account)
	at := &places{made: time.Now(), home: cmp.Or(real(c.Env.Home()), account), temp: real(tempOf(c)), state: real(string(p.State))}
	tooWide := func(dir string) bool {
		return dir == "" || dir == filepath.Dir(dir) || realpath.Within(dir, at.home) || realpath.Within(dir, account)
	}
	add := func(named, dir string) { at.named, at.roots = append(at.named, named), append(at.roots, dir) }
	if !tooWide(c.Project) {
		add(c.Project, c.Project)
	}
	for _, named := range c.ClientRoots {
		if dir := real(named); !tooWide(dir) {
			add(named, dir)
		}
	}
	if at.temp == filepath.Dir(at.temp) {
		at.temp = ""
	}
	named := cfg.Policy.Roots
	if c.Forwarded != nil {
		named = append(slices.Clip(named), c.Dir)
	}
	for _, dir := range named {
		// From the home folder, so that a root is the same for every caller.
		from := tool.Claim{Dir: at.home, Env: c.Env}
		if dir != "" {
			add(from.Abs(dir), real(from.Abs(dir)))
		}
	}
	at.special = findSpecial(at.state, at.home, account)
	return at
}

// rootOf returns the innermost root that holds a path, or "".
func (at *places) rootOf(path string) (root string) {
	for _, dir := range at.roots {
		if len(dir) > len(root) && realpath.Within(dir, path) {
			root = dir
		}
	}
	// A home folder that lies in the temp folder is a home all the same.
	if len(at.temp) > len(root) && realpath.Within(at.temp, path) && (!realpath.Within(at.temp, at.home) || !realpath.Within(at.home, path)) {
		return at.temp
	}
	return root
}

// scratch reports whether a path outside the roots is in the system's temp
// folder, where commands put files whatever TMPDIR says. A folder that is
// there already may be anybody's work, unless this is macOS, where TMPDIR
// always lies elsewhere.
func (at *places) scratch(path string) bool {
	if runtime.GOOS == "darwin" {
		return strings.HasPrefix(path, "/private/tmp/") && !realpath.Within(at.home, path)
	}
	rest, ok := strings.CutPrefix(path, "/tmp/")
	if !ok {
		return path == "/tmp" // as the folder that an archive is unpacked into
	}
	top, _, _ := strings.Cut(rest, "/")
	info, err := os.Lstat("/tmp/" + top)
	return err != nil || !info.IsDir()
}

// besideWork reports whether a path in the temp folder shares its topmost
// folder there with a root or the home folder.
func (at *places) besideWork(path string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(path[min(len(path), len(at.temp)):], separator), separator)
	top = filepath.Join(at.temp, top)
	return top == at.temp || realpath.Within(top, at.home) || slices.ContainsFunc(at.roots, func(root string) bool { return realpath.Within(top, root) })
}

// vital reports whether losing a folder would wreck the system or the account.
func (at *places) vital(path string) bool {
	return realpath.Within(path, at.home) || isSystem(path)
}

func isSystem(path string) bool {
	name := strings.ToLower(filepath.ToSlash(path[len(filepath.VolumeName(path)):]))
	switch strings.TrimPrefix(name, "/private") {
	case "", "/", "/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib64", "/opt", "/proc", "/root", "/sbin", "/srv", "/sys", "/usr", "/var",
		"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/var/lib",
		"/applications", "/library", "/system", "/users", "/volumes", "/windows", "/windows/system32", "/program files", "/program files (x86)", "/programdata":
		return true
	}
	return false
}

// isDisk reports whether a path is the device of a disk or of memory.
func isDisk(path string) bool {
	name, ok := strings.CutPrefix(path, "/dev/")
	return ok && slices.ContainsFunc([]string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "md", "dm-", "mapper/", "disk", "rdisk", "mem", "kmem"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Confinement returns the sandbox of a caller, which is that of the creator of
// its session if it has one.
func (p *Policy) Confinement(cfg *config.Config, c *tool.Caller) sandbox.Rules {
	chain := Chain(c)
	c = chain[len(chain)-1]
	at := p.placesOf(cfg, c)
	rules := sandbox.Rules{Writable: at.named, Hidden: at.state}
	if at.temp != "" {
		rules.Temp = tempOf(c)
	}
	for _, special := range at.special {
		// A project that lies in such a folder stays writable.
		if root := at.rootOf(special.path); root != "" && root != special.path {
			rules.ReadOnly = append(rules.ReadOnly, special.path)
		}
	}
	if realpath.Within(at.temp, at.home) && at.rootOf(at.home) == "" {
		rules.Fenced = at.home
	}
	return rules
}
