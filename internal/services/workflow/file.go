// Package workflow brings a project's services and steps up in dependency
// order, rolls back a run that fails, and takes them down again.
//
// A File is the project's deskrig.toml or Procfile, or what package detect found.
// A Plan is one workflow of it with every path resolved and env file read, so that
// it can be judged as a whole. A Runner carries plans out. The package knows nothing
// of tools or policy, and leaves processes to package proc.
package workflow

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/services/proc"
)

// Default is the workflow that runs when none is named.
const Default = "dev"

const (
	// TOMLName is the file that describes a stack.
	TOMLName = "deskrig.toml"

	maxUnits = 200
)

// File is a project's description of its services, steps and workflows.
type File struct {
	// Path is "" for a stack that was detected. Its paths are relative to Dir.
	Path, Dir string

	Worktree WorktreeSettings

	entries map[string]*entry

	// adviseOnFailure, if set, says what else can be tried.
	adviseOnFailure func() string

	// workflows is nil if the file names none; Default is then everything.
	workflows map[string][]string
}

// entry is one service or step, as written.
type entry struct {
	proc.Settings
	Rules

	line func(key string) int

	// why is the reason for one that was detected, and doubt what may make it fail.
	why, doubt string

	// portOffset is set for a Procfile's entries, which are each given a PORT.
	// ignoresPORT says that it is known to listen elsewhere.
	portOffset  *int
	ignoresPORT bool
}

// Rules are what a workflow adds to a service's settings.
type Rules struct {
	Needs []string
	Undo  string
	Keep  bool

	// Creates is a path in a step's folder. While that exists, the step is skipped.
	Creates string

	// Implied marks an install that nobody wrote down. It is only listed if it runs.
	Implied bool

	// Limit is how long it may take to be ready, or 0 for the default.
	Limit time.Duration
}

// lineOf tells where one of its keys is set, or 0 if no file has it.
func (e *entry) lineOf(key string) int {
	if e.line == nil {
		return 0
	}
	return e.line(key)
}

func parse(path string, data []byte) (*File, error) {
	f := &File{Path: path, Dir: filepath.Dir(path), entries: map[string]*entry{}}
	read := f.readProcfile
	if filepath.Base(path) == TOMLName {
		read = f.readTOML
	}
	if err := read(data); err != nil {
		return nil, err
	}
	if len(f.entries) == 0 && f.Worktree.Setup == nil && f.Worktree.Folder == "" {
		return nil, fault.New(fault.InvalidArgument, "%s has no services or steps. Add one.", path)
	}
	return f, f.check()
}

func (f *File) check() error {
	if len(f.entries) > maxUnits {
		return fault.New(fault.TooLarge, "%s has %d services and steps. The most is %d; split it.", f.title(), len(f.entries), maxUnits)
	}
	for _, name := range f.names() {
		if err := f.entries[name].Check(); err != nil {
			return f.locate(f.entries[name], err)
		}
	}
	_, err := f.order(f.names())
	return err
}

// adviceOn says what can be tried after a unit has failed, or returns "".
func (f *File) adviceOn(name string) string {
	switch e := f.entries[name]; {
	case e == nil:
		return ""
	case e.Implied || f.adviseOnFailure == nil:
		return e.doubt
	}
	return f.adviseOnFailure()
}

// title names the description in a message.
func (f *File) title() string { return cmp.Or(f.Path, "The stack detected in "+f.Dir) }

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
	return f.order(f.orAll(targets))
}

func (f *File) orAll(targets []string) []string {
	if targets == nil {
		return f.names()
	}
	return targets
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
	case f.IsDetected() && workflow == Default:
		return nil, f.ambiguous()
	}
	return nil, fault.New(fault.NotFound,
		"%s has no workflow %.80q. %s", f.title(), workflow, fault.Suggest(workflow, distinct(append(f.Workflows(), f.names()...))))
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
				return f.errorf(e.lineOf("needs"),
					"%s needs %.80q, which is not a service or step. %s", name, need, fault.Suggest(need, f.names()))
			}
			if at := slices.Index(path, need); at >= 0 {
				return f.errorf(e.lineOf("needs"),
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
	located := f.errorf(e.lineOf(key), "%s", cause.Message)
	located.Code = cause.Code
	return located
}

func (f *File) errorf(line int, format string, args ...any) *fault.Error {
	if line == 0 {
		return fault.New(fault.InvalidArgument, "%s: %s", f.title(), fmt.Sprintf(format, args...))
	}
	return fault.New(fault.InvalidArgument, "%s, line %d: %s", f.Path, line, fmt.Sprintf(format, args...))
}
