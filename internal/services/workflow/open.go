package workflow

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/services/deps"
	"github.com/deskrig/deskrig/internal/services/detect"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// detectedLimit leaves a first start the time to compile, or to pull images.
const detectedLimit = 3 * time.Minute

// Open returns the nearest description from dir up to the project's top: a deskrig.toml
// that has services or steps, a Procfile, or else what can be detected.
func Open(in deps.Finder, dir string) (*File, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fault.New(fault.NotFound, "%s is not a folder. Give the one that holds %s.", dir, TOMLName)
	}
	for _, at := range projectfile.Upward(dir, in.Top) {
		for _, name := range []string{TOMLName, "Procfile.dev", "Procfile"} {
			f, err := load(in, filepath.Join(at, name))
			if err != nil || (f != nil && len(f.entries) > 0) {
				return f, err
			}
		}
	}
	return Detect(in, dir)
}

// load reads and checks a whole description, or returns nil if there is none. If path
// is a link, its own paths are still relative to the link.
func load(in deps.Finder, path string) (*File, error) {
	if !projectfile.Exists(path) {
		return nil, nil
	}
	_, data, err := in.Files.Require(path)
	if err != nil {
		return nil, err
	}
	f, err := parse(path, data)
	if err == nil && filepath.Base(path) != TOMLName {
		f.completeProcfile(in)
	}
	return f, err
}

// Detect returns the stack that a folder's manifests describe.
func Detect(in deps.Finder, dir string) (*File, error) {
	stack, found := detect.Find(in, dir)
	if !found && projectfile.Exists(dir, "package.json") {
		if err := json.Unmarshal([]byte(in.Files.Text(dir, "package.json")), new(any)); err != nil {
			return nil, fault.New(fault.InvalidArgument, "%s is not valid JSON (%w). Correct it.", filepath.Join(dir, "package.json"), err)
		}
	}
	if !found {
		return nil, fault.New(fault.NotFound,
			"There is no %s or Procfile in %s, and nothing that shows how to run it: no package.json with a dev or start script, "+
				"Django, Flask, FastAPI, Rails, Go or Compose project, or .claude/launch.json. "+
				"Write a %[1]s with a [services.NAME] table for each service: command, and optionally port and needs.", TOMLName, dir)
	}
	f := &File{Dir: stack.Dir, entries: map[string]*entry{}, workflows: maps.Clone(stack.Choices)}
	if len(stack.Default) > 0 {
		f.workflows[Default] = stack.Default
	}
	for _, u := range stack.Units {
		e := f.addDetected(u)
		if !u.Step {
			e.WatchesDotenv = true
			e.Limit = detectedLimit
		}
	}
	return f, f.check()
}

func (f *File) addDetected(u detect.Unit) *entry {
	e := &entry{Settings: u.Settings, Rules: Rules{Needs: u.Needs, Creates: u.Creates, Implied: u.Step}, why: u.Why, doubt: u.Doubt}
	e.Cwd, _ = filepath.Rel(f.Dir, u.Cwd)
	f.entries[u.Name] = e
	return e
}

// IsDetected reports whether no file describes the stack.
func (f *File) IsDetected() bool { return f.Path == "" }

// explain says why a detected unit is there.
func (e *entry) explain() string {
	where := ""
	if e.Cwd != "." {
		where = " in " + filepath.ToSlash(e.Cwd)
	}
	return fmt.Sprintf("%s: `%s`%s (%s)", e.Name, e.Command, where, e.why)
}

// ambiguous is the error for a detected stack that has no default.
func (f *File) ambiguous() error {
	var choices strings.Builder
	for _, name := range f.Workflows() {
		var services []string
		for _, member := range f.workflows[name] {
			services = append(services, f.entries[member].explain())
		}
		if slices.Equal(f.workflows[name], []string{name}) {
			fmt.Fprintf(&choices, "\n  %s", services[0])
		} else {
			fmt.Fprintf(&choices, "\n  %s: %s", name, strings.Join(services, "; "))
		}
	}
	return fault.New(fault.Ambiguous,
		"%s has no %s, and it is not plain what to start. "+
			"Name one of these, as in `deskrig up %s`; `deskrig init %[3]s` keeps the choice:%s",
		f.Dir, TOMLName, f.Workflows()[0], &choices).With("choices", f.Workflows())
}
