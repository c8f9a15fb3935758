// Package detect works out how to run a project that has no stack file, from its
// manifests. It only reads, and gives a reason for each choice.
package detect

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/services/deps"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

const (
	// maxServices is the most that are started unasked. More are offered as choices.
	maxServices = 8

	// maxFolders bounds the look into a folder that holds many others.
	maxFolders = 60
)

// Stack is what was found in a folder.
type Stack struct {
	Dir   string
	Units []Unit

	// Default names the services to start. It is empty if the person must choose.
	Default []string

	// Choices are the other ways to run it, each with its services.
	Choices map[string][]string
}

// Unit is a service, or a step that installs what services need. Its Cwd is absolute.
type Unit struct {
	proc.Settings
	Needs   []string
	Creates string
	Why     string
	Doubt   string

	kind deps.Kind

	// optional says that it is only offered. frontEnd says that it serves a browser.
	optional, frontEnd bool
}

// detector looks at one project.
type detector struct{ deps.Finder }

// Find returns the stack of the project's top folder if dir is part of that, and
// else the nearest one from dir upward.
func Find(finder deps.Finder, dir string) (Stack, bool) {
	d := detector{finder}
	var chosen Stack
	nearest := ""
	for _, at := range projectfile.Upward(dir, finder.Top) {
		if !project.Fit(at, finder.Env.Home()) {
			break
		}
		stack := d.stackIn(at)
		coversNearest := slices.ContainsFunc(stack.Units, func(u Unit) bool { return u.Cwd == nearest && !u.optional && !u.Step })
		if len(stack.Units) > 0 && (nearest == "" || coversNearest) {
			chosen = stack
			nearest = cmp.Or(nearest, at)
		}
	}
	return chosen, nearest != ""
}

func (d detector) stackIn(dir string) Stack {
	stack := Stack{Dir: dir, Choices: map[string][]string{}, Units: d.launchJSON(dir)}
	if len(stack.Units) == 0 {
		stack.Units = d.apps(dir)
	}
	nameApps(dir, stack.Units)
	for _, u := range stack.Units {
		if !u.optional {
			stack.Default = append(stack.Default, u.Name)
		}
	}
	if len(stack.Default) > maxServices {
		stack.Choices["all"], stack.Default = stack.Default, nil
	}
	for _, u := range stack.Units {
		if !slices.Contains(stack.Default, u.Name) {
			stack.Choices[u.Name] = []string{u.Name}
		}
	}
	d.addInstalls(&stack)
	d.addCompose(&stack)
	return stack
}

// apps returns the services of a folder and of those directly in it.
func (d detector) apps(dir string) []Unit {
	units := slices.Concat(d.rails(dir), d.python(dir), d.golang(dir), d.node(dir))
	hasOwn := len(units) > 0
	for _, sub := range foldersIn(dir) {
		name := strings.ToLower(filepath.Base(sub))
		isPart := slices.Contains(strings.Fields("frontend front-end backend back-end client server api web webapp ui app"), name)
		if (hasOwn && !isPart) || project.IsRepository(sub) {
			continue
		}
		found := slices.Concat(d.rails(sub), d.golang(sub), d.node(sub))
		if name != "app" && !projectfile.Exists(sub, "__init__.py") { // or it is a package of dir's program
			found = append(found, d.python(sub)...)
		}
		for _, u := range found {
			u.optional = u.optional || !isPart
			if !slices.ContainsFunc(units, func(known Unit) bool { return known.Cwd == u.Cwd && known.kind == u.kind }) {
				units = append(units, u)
			}
		}
	}
	return units
}

// foldersIn leaves out those that hold no part of the program.
func foldersIn(dir string) (folders []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() && !isSideFolder(entry.Name()) && len(folders) < maxFolders {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}

func isSideFolder(name string) bool {
	const names = "node_modules vendor venv env dist build target test tests e2e testdata example examples __pycache__"
	return strings.HasPrefix(name, ".") || slices.Contains(strings.Fields(names), name)
}

// nameApps names a service after its folder. In the top folder it is "web", or "api"
// behind a front end.
func nameApps(dir string, units []Unit) {
	hasFrontEnd := slices.ContainsFunc(units, func(u Unit) bool { return u.frontEnd && !u.optional })
	for i := range units {
		u := &units[i]
		switch {
		case u.Name != "":
		case u.Cwd != dir:
			u.Name = filepath.Base(u.Cwd)
		case hasFrontEnd && !u.frontEnd:
			u.Name = "api"
		default:
			u.Name = "web"
		}
		u.Name = unusedName(u.Name, units[:i])
	}
}

// unusedName makes a valid name of any text. "dev" is the workflow's.
func unusedName(text string, taken []Unit) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	base := strings.Join(words, "-")
	base = strings.ToValidUTF8(base[:min(len(base), 40)], "")
	if slices.Contains([]string{"", "dev", "all", "local"}, base) {
		base = "app"
	}
	name := base
	for n := 2; slices.ContainsFunc(taken, func(u Unit) bool { return u.Name == name }); n++ {
		name = base + "-" + strconv.Itoa(n)
	}
	return name
}

// addInstalls puts a step before each service whose dependencies may be missing.
func (d detector) addInstalls(stack *Stack) {
	steps := map[[2]string]string{}
	for i, u := range slices.Clone(stack.Units) {
		for _, install := range d.All(u.Cwd) {
			if u.kind != install.Kind {
				continue
			}
			same := [2]string{install.Dir, string(install.Kind)}
			if steps[same] == "" {
				step := InstallStep(install, stack.Units)
				steps[same] = step.Name
				stack.Units = append(stack.Units, step)
			}
			stack.Units[i].Needs = append(stack.Units[i].Needs, steps[same])
		}
	}
}

// InstallStep returns an install as a step, with a name that none of taken has.
func InstallStep(install deps.Install, taken []Unit) Unit {
	name := "install"
	if unusedName(name, taken) != name {
		name = unusedName("install-"+string(install.Kind), taken)
	}
	settings := proc.Settings{Name: name, Command: install.Command, Cwd: install.Dir, Env: install.Env, Step: true}
	return Unit{Settings: settings, Creates: install.Creates, Why: install.Why, Doubt: install.Doubt}
}

// service returns a unit that listens on PORT, and prefers this port.
func service(kind deps.Kind, dir, command string, port int, why string) Unit {
	return Unit{Settings: proc.Settings{Command: command, Cwd: dir, Port: port, AutoPort: true}, Why: why, kind: kind}
}

// Folders returns those of the services that would be started in a project's top folder.
func Folders(finder deps.Finder) (dirs []string) {
	for _, u := range (detector{finder}).stackIn(finder.Top).Units {
		if !u.optional {
			dirs = append(dirs, u.Cwd)
		}
	}
	return dirs
}
