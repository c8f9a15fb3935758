// Package workflow brings a project's services and steps up in dependency
// order, rolls back a run that fails, and takes them down again.
//
// A File is the project's deskrig.toml or Procfile. A Plan is one workflow of
// it with every path resolved and env file read, so that it can be judged as a
// whole. A Runner carries plans out. The package knows nothing of tools or
// policy, and leaves processes to package proc.
package workflow

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/services/proc"
)

// Default is the workflow that runs when none is named.
const Default = "dev"

const (
	tomlName = "deskrig.toml"
	maxUnits = 200
)

// File is a project's description of its services, steps and workflows.
type File struct {
	Path string

	entries map[string]*entry

	// workflows is nil if the file names none; Default is then everything.
	workflows map[string][]string
}

// entry is one service or step, as written.
type entry struct {
	proc.Settings
	Rules

	// line tells where one of its keys is set.
	line func(key string) int

	// portOffset is set for a Procfile's entries, which are each given a PORT.
	portOffset *int
}

// Rules are what a workflow adds to a service's settings.
type Rules struct {
	Needs []string
	Undo  string
	Keep  bool

	// Limit is how long it may take to be ready, or 0 for the default.
	Limit time.Duration
}

// Find returns the path of the nearest description, from dir up to project.
func Find(dir, project string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fault.New(fault.NotFound, "%s is not a folder. Give the one that holds %s.", dir, tomlName)
	}
	for at := dir; ; at = filepath.Dir(at) {
		for _, name := range []string{tomlName, "Procfile.dev", "Procfile"} {
			if _, err := os.Lstat(filepath.Join(at, name)); err == nil {
				return filepath.Join(at, name), nil
			}
		}
		if parent := filepath.Dir(at); parent == at || !realpath.Within(project, parent) {
			return "", fault.New(fault.NotFound,
				"There is no %s or Procfile in %s. "+
					"Write a %[1]s with a [services.NAME] table for each service: command, and optionally port and needs.", tomlName, dir)
		}
	}
}

// Load reads and checks a whole description. If path is a link, real is where
// it leads; its own paths are still relative to the link.
func Load(path, real string) (*File, error) {
	data, err := proc.ReadSettingsFile(real)
	if err != nil {
		return nil, err
	}
	return parse(path, data)
}

func parse(path string, data []byte) (*File, error) {
	f := &File{Path: path, entries: map[string]*entry{}}
	read := f.readProcfile
	if filepath.Base(path) == tomlName {
		read = f.readTOML
	}
	if err := read(data); err != nil {
		return nil, err
	}
	switch {
	case len(f.entries) == 0:
		return nil, fault.New(fault.InvalidArgument, "%s has no services or steps. Add one.", path)
	case len(f.entries) > maxUnits:
		return nil, fault.New(fault.TooLarge, "%s has %d services and steps. The most is %d; split it.", path, len(f.entries), maxUnits)
	}
	for _, name := range f.names() {
		if err := f.entries[name].Check(); err != nil {
			return nil, f.locate(f.entries[name], err)
		}
	}
	if _, err := f.order(f.names()); err != nil {
		return nil, err
	}
	return f, nil
}

// Workflows returns the names of the file's workflows.
func (f *File) Workflows() []string {
	if f.workflows == nil {
		return []string{Default}
	}
	return slices.Sorted(maps.Keys(f.workflows))
}

// Members returns the names in a workflow, each after all that it needs. A
// service or step is also a workflow, of itself.
func (f *File) Members(workflow string) ([]string, error) {
	targets, err := f.targets(workflow)
	if err != nil {
		return nil, err
	}
	if targets == nil {
		targets = f.names()
	}
	return f.order(targets)
}

// targets returns what a workflow names, or nil if it is everything.
func (f *File) targets(workflow string) ([]string, error) {
	switch {
	case f.workflows[workflow] != nil:
		return f.workflows[workflow], nil
	case f.workflows == nil && workflow == Default:
		return nil, nil
	case f.entries[workflow] != nil:
		return []string{workflow}, nil
	}
	return nil, fault.New(fault.NotFound,
		"%s has no workflow %.80q. %s", f.Path, workflow, fault.Suggest(workflow, append(f.Workflows(), f.names()...)))
}

// order returns targets and what they need, each after all that it needs.
func (f *File) order(targets []string) ([]string, error) {
	var ordered, path []string
	placed := map[string]bool{}
	var visit func(name string) error
	visit = func(name string) error {
		if placed[name] {
			return nil
		}
		e := f.entries[name]
		path = append(path, name)
		for _, need := range e.Needs {
			if f.entries[need] == nil {
				return f.errorf(e.line("needs"),
					"%s needs %.80q, which is not a service or step. %s", name, need, fault.Suggest(need, f.names()))
			}
			if at := slices.Index(path, need); at >= 0 {
				return f.errorf(e.line("needs"),
					"there is a dependency cycle: %s -> %s. Remove one of these needs.", strings.Join(path[at:], " -> "), need)
			}
			if err := visit(need); err != nil {
				return err
			}
		}
		path = path[:len(path)-1]
		ordered, placed[name] = append(ordered, name), true
		return nil
	}
	for _, name := range targets {
		if err := visit(name); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}

func (f *File) names() []string { return slices.Sorted(maps.Keys(f.entries)) }

// locate puts a line on an error about one of an entry's settings.
func (f *File) locate(e *entry, err error) error {
	cause := fault.From(err)
	key, ok := cause.Details["argument"].(string)
	if !ok {
		return err
	}
	located := f.errorf(e.line(key), "%s", cause.Message)
	located.Code = cause.Code
	return located
}

func (f *File) errorf(line int, format string, args ...any) *fault.Error {
	return fault.New(fault.InvalidArgument, "%s, line %d: %s", f.Path, line, fmt.Sprintf(format, args...))
}
