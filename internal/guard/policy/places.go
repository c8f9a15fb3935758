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
	"github.com/deskrig/deskrig/internal/base/gitdir"
	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/guard/sandbox"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	// placesTTL is how soon a link that is made or moved is noticed.
	placesTTL = 30 * time.Second
	maxPlaces = 256

	separator = string(filepath.Separator)
)

// places is what the folders of a machine are to one caller. Paths are real.
type places struct {
	foundAt time.Time

	home, temp, state string

	// roots are the writable folders that hold work; temp is one besides.
	roots []string

	// rootsAsGiven are the roots before links were followed.
	rootsAsGiven []string

	// sensitive holds the sensitive files and folders, by their realpath.Key.
	sensitive map[string]sensitivePath
}

type placesKey struct {
	cfg                             *config.Config
	project, home, temp, clientRoot string
	person                          bool
}

func (p *Policy) placesOf(cfg *config.Config, c *tool.Caller) *places {
	key := placesKey{cfg, c.Project, c.Env.Home(), tempOf(c), strings.Join(c.ClientRoots, "\x00"), c.Person}
	if c.Forwarded != nil {
		key.clientRoot += "\x00forwarded\x00" + c.Dir
	}
	p.mu.Lock()
	known := p.places[key]
	p.mu.Unlock()
	if known != nil && time.Since(known.foundAt) < placesTTL {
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

// realPath returns "" for a path that cannot be resolved, which is inside nothing
// and holds nothing.
func realPath(path string) string {
	resolved, _ := realpath.Resolve(path)
	return resolved
}

func (p *Policy) findPlaces(cfg *config.Config, c *tool.Caller) *places {
	accountHome, _ := os.UserHomeDir()
	accountHome = realPath(accountHome)
	pl := &places{
		foundAt: time.Now(),
		home:    cmp.Or(realPath(c.Env.Home()), accountHome),
		temp:    realPath(tempOf(c)),
		state:   realPath(string(p.State)),
	}
	if pl.temp == filepath.Dir(pl.temp) || project.OfApplication(pl.temp) {
		pl.temp = ""
	}
	if project.Fit(c.Project, pl.home, accountHome) {
		pl.addRoot(c.Project, c.Project)
		// A worktree's commits go into its repository, as a main checkout's go into its .git.
		if repo, linked := gitdir.Linked(c.Project); linked && project.Fit(repo.Common, pl.home, accountHome) {
			pl.addRoot(repo.Common, repo.Common)
		}
		// Worktrees keep agents apart, but all are the person's.
		if beside := gitdir.WorktreesOf(gitdir.Home(c.Project)); c.Person && realPath(beside) == beside {
			pl.addRoot(beside, beside)
		}
	}
	for _, given := range c.ClientRoots {
		if dir := realPath(given); project.Fit(dir, pl.home, accountHome) {
			pl.addRoot(given, dir)
		}
	}
	configured := cfg.Policy.Roots
	if c.Forwarded != nil {
		configured = append(slices.Clip(configured), c.Dir)
	}
	// From the home folder, so that a root is the same for every caller.
	from := tool.Claim{Dir: pl.home, Env: c.Env}
	for _, dir := range configured {
		if dir != "" {
			pl.addRoot(from.Abs(dir), realPath(from.Abs(dir)))
		}
	}
	pl.sensitive = findSensitive(pl.state, pl.home, accountHome)
	return pl
}

func (pl *places) addRoot(given, resolved string) {
	pl.rootsAsGiven = append(pl.rootsAsGiven, given)
	pl.roots = append(pl.roots, resolved)
}

// rootOf returns the innermost root that holds a path, or "".
func (pl *places) rootOf(path string) (root string) {
	for _, dir := range pl.roots {
		if len(dir) > len(root) && realpath.Within(dir, path) {
			root = dir
		}
	}
	if len(pl.temp) <= len(root) || !realpath.Within(pl.temp, path) {
		return root
	}
	// A home folder that lies in the temp folder is a home all the same.
	if realpath.Within(pl.temp, pl.home) && realpath.Within(pl.home, path) {
		return root
	}
	return pl.temp
}

// isScratch reports whether a path outside the roots is in the system's temp
// folder, where commands put files whatever TMPDIR says. A folder that is
// there already may be anybody's work, unless this is macOS, where TMPDIR
// always lies elsewhere.
func (pl *places) isScratch(path string) bool {
	if runtime.GOOS == "darwin" {
		return strings.HasPrefix(path, "/private/tmp/") && !realpath.Within(pl.home, path)
	}
	rest, ok := strings.CutPrefix(path, "/tmp/")
	if !ok {
		return path == "/tmp" // as the folder that an archive is unpacked into
	}
	top, _, _ := strings.Cut(rest, "/")
	info, err := os.Lstat("/tmp/" + top)
	return err != nil || !info.IsDir()
}

// sharesFolderWithWork reports whether a path in the temp folder shares its
// topmost folder there with a root or the home folder.
func (pl *places) sharesFolderWithWork(path string) bool {
	inTemp := strings.TrimPrefix(path[min(len(path), len(pl.temp)):], separator)
	name, _, _ := strings.Cut(inTemp, separator)
	top := filepath.Join(pl.temp, name)
	inTop := func(dir string) bool { return realpath.Within(top, dir) }
	return top == pl.temp || inTop(pl.home) || slices.ContainsFunc(pl.roots, inTop)
}

// isVital reports whether losing a folder would wreck the system or the account.
func (pl *places) isVital(path string) bool {
	return realpath.Within(path, pl.home) || isSystem(path)
}

func isSystem(path string) bool {
	name := strings.ToLower(filepath.ToSlash(path[len(filepath.VolumeName(path)):]))
	switch strings.TrimPrefix(name, "/private") {
	case "", "/", "/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib64", "/opt", "/proc", "/root", "/sbin", "/srv", "/sys",
		"/usr", "/var", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/var/lib", "/applications", "/library", "/system",
		"/users", "/volumes", "/windows", "/windows/system32", "/program files", "/program files (x86)", "/programdata":
		return true
	}
	return false
}

// isDisk reports whether a path is the device of a disk or of memory.
func isDisk(path string) bool {
	prefixes := []string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "md", "dm-", "mapper/", "disk", "rdisk", "mem", "kmem"}
	name, ok := strings.CutPrefix(path, "/dev/")
	return ok && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Confinement returns the sandbox of a caller, which is that of the creator of
// its session if it has one.
func (p *Policy) Confinement(cfg *config.Config, c *tool.Caller) sandbox.Rules {
	chain := Chain(c)
	c = chain[len(chain)-1]
	pl := p.placesOf(cfg, c)
	rules := sandbox.Rules{Writable: pl.rootsAsGiven, Hidden: pl.state}
	if pl.temp != "" {
		rules.Temp = tempOf(c)
	}
	for _, each := range pl.sensitive {
		// A project that lies in such a folder stays writable.
		if root := pl.rootOf(each.path); root != "" && root != each.path {
			rules.ReadOnly = append(rules.ReadOnly, each.path)
		}
	}
	if realpath.Within(pl.temp, pl.home) && pl.rootOf(pl.home) == "" {
		rules.Fenced = pl.home
	}
	return rules
}
