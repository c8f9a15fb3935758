// Package deps knows a project's dependencies: where their programs are, how they
// are installed, and when another checkout's can be copied. It runs no command.
package deps

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/services/devserver"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// Install is the command that installs one kind of dependency in one folder.
type Install struct {
	Kind    Kind
	Dir     string
	Command string
	Env     map[string]string

	// Creates names what is in Dir afterwards. It is "" if the command itself finds
	// out quickly that there is nothing to do.
	Creates string

	// Why names the file that calls for it. Doubt, if set, is a likely cause of its failure.
	Why, Doubt string
}

// Kind is a language's family of package managers.
type Kind string

// Go needs none: its modules are fetched by the build, into a shared cache.
const (
	Node   Kind = "node"
	Python Kind = "python"
	Ruby   Kind = "ruby"
)

// Finder looks for the dependencies of folders up to Top.
type Finder struct {
	Files *projectfile.Reader
	Top   string
	Env   spawn.Env
}

// All returns what a folder needs installed, of any kind.
func (f Finder) All(dir string) (installs []Install) {
	for _, find := range []func(string) (Install, bool){f.Node, f.Python, f.Ruby} {
		if install, needed := find(dir); needed {
			installs = append(installs, install)
		}
	}
	return installs
}

// lockfiles are in order of trust: npm leaves one wherever it is run by mistake.
var lockfiles = []struct{ name, manager, command string }{
	{"pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"},
	{"bun.lock", "bun", "bun install --frozen-lockfile"},
	{"bun.lockb", "bun", "bun install --frozen-lockfile"},
	{"yarn.lock", "yarn", "yarn install --frozen-lockfile"},
	{"package-lock.json", "npm", npmFromLockfile},
	{"npm-shrinkwrap.json", "npm", npmFromLockfile},
}

// Unlike `npm ci`, this copes with a package.json that is ahead of its lockfile.
// --no-save leaves the lockfile as it is.
const npmFromLockfile = "npm install --no-save --no-audit --no-fund"

// Manager returns the program that runs a package's scripts.
func (f Finder) Manager(dir string) string {
	install, _ := f.Node(dir)
	manager, _, _ := strings.Cut(install.Command, " ")
	return manager
}

// Node returns how a package gets its node_modules, in its workspace if it has one.
func (f Finder) Node(dir string) (install Install, needed bool) {
	own := devserver.ReadPackage(f.Files, dir)
	root := f.workspaceOf(dir)
	needed = len(own.Dependencies)+len(own.DevDependencies) > 0 || len(Members(f.Files, root)) > 0
	declared, _, _ := strings.Cut(devserver.ReadPackage(f.Files, root).PackageManager, "@")
	install = Install{Kind: Node, Dir: root, Creates: "node_modules", Why: "package.json", Command: npmFromLockfile}
	switch {
	case declared == "pnpm", declared == "yarn", declared == "bun":
		install.Command = declared + " install"
	case declared == "" && projectfile.Exists(root, "pnpm-workspace.yaml"):
		install.Command = "pnpm install"
	}
	for _, lock := range lockfiles {
		if (declared == "" || declared == lock.manager) && projectfile.Exists(root, lock.name) {
			install.Command = lock.command
			install.Why = lock.name
			break
		}
	}
	if install.Why == "yarn.lock" && projectfile.First(root, ".yarnrc.yml", ".pnp.cjs") != "" { // Yarn 2 or later
		install.Command = "yarn install --immutable"
		install.Creates = filepath.Join(".yarn", "install-state.gz")
	}
	return install, needed
}

// workspaceOf returns the folder of the workspace that lists a package, or else its own.
func (f Finder) workspaceOf(dir string) string {
	for _, above := range projectfile.Upward(dir, f.Top)[1:] {
		for _, member := range Members(f.Files, above) {
			if member == dir {
				return above
			}
		}
	}
	return dir
}

// Python returns how a folder gets a virtual environment of its own. It needs none
// if the caller has activated one that is no checkout's.
func (f Finder) Python(dir string) (install Install, needed bool) {
	install = Install{Kind: Python, Dir: dir, Creates: ".venv"}
	for _, at := range projectfile.Upward(dir, f.Top) {
		install.Why = projectfile.First(at, "uv.lock", "poetry.lock", "pdm.lock", "Pipfile", "requirements.txt")
		if install.Why != "" {
			install.Dir = at
			break
		}
	}
	if install.Why == "" && strings.Contains(f.Files.Text(dir, "pyproject.toml"), "[project]") {
		install.Why = "pyproject.toml"
	}
	if venv := venvAbove(dir, f.Top); venv != "" {
		install.Creates, _ = filepath.Rel(install.Dir, venv)
	} else if f.hasOutsideEnvironment() {
		return install, false
	}
	venv := devserver.Quote(install.Creates)
	python := devserver.Quote(filepath.Join(binOf(install.Creates), "python"))
	maker, doubt := f.pythonFor(install.Dir)
	pip := maker + " -m venv " + venv + " && " + python + " -m pip install"
	switch install.Why {
	case "uv.lock":
		install.Command = "uv sync --frozen"
		if strings.Contains(f.Files.Text(install.Dir, "pyproject.toml"), "[tool.uv.workspace]") {
			install.Command += " --all-packages"
		}
	case "poetry.lock":
		install.Command = "poetry install"
		install.Env = map[string]string{"POETRY_VIRTUALENVS_IN_PROJECT": "true"}
	case "pdm.lock":
		install.Command = "pdm sync"
	case "Pipfile":
		install.Command = "pipenv install --dev"
		install.Env = map[string]string{"PIPENV_VENV_IN_PROJECT": "1"}
	case "requirements.txt":
		install.Command = pip + " -r requirements.txt"
	case "pyproject.toml":
		install.Command = pip + " -e ."
	}
	if strings.HasPrefix(install.Command, pip) {
		install.Doubt = doubt
	}
	return install, install.Why != ""
}

// hasOutsideEnvironment does not count a checkout's environment, which would run
// that checkout's code.
func (f Finder) hasOutsideEnvironment() bool {
	if active := f.Env.Get("VIRTUAL_ENV"); active != "" {
		return !project.IsRepository(project.Of(active))
	}
	conda := f.Env.Get("CONDA_DEFAULT_ENV")
	return conda != "" && conda != "base"
}

// pythonFor returns the Python that .python-version asks for, if it is installed.
func (f Finder) pythonFor(dir string) (program, doubt string) {
	version := regexp.MustCompile(`(?m)^3\.\d+`).FindString(f.Files.Text(dir, ".python-version"))
	if version == "" {
		return SystemPython(), ""
	}
	if _, err := f.Env.LookPath(dir, "python"+version); err != nil {
		return SystemPython(), ".python-version asks for python" + version + ", which is not on PATH. Install it, and try again."
	}
	return "python" + version, ""
}

// SystemPython names Python 3 outside a virtual environment, and within one.
func SystemPython() string {
	if runtime.GOOS == "windows" {
		return "python"
	}
	return "python3"
}

// Ruby returns how a folder gets its gems, which all checkouts share.
func (f Finder) Ruby(dir string) (install Install, needed bool) {
	install = Install{Kind: Ruby, Dir: dir, Command: "bundle check || bundle install", Why: "Gemfile"}
	return install, projectfile.Exists(dir, "Gemfile")
}
