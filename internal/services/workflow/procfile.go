package workflow

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/services/deps"
	"github.com/deskrig/deskrig/internal/services/detect"
	"github.com/deskrig/deskrig/internal/services/devserver"
	"github.com/deskrig/deskrig/internal/services/proc"
	"github.com/deskrig/deskrig/internal/services/projectfile"
)

// The conventions that Procfiles are written for: .env is loaded, each entry
// gets its own PORT, and "release" runs to its end before the others start.
const (
	basePort    = "5000"
	portStride  = 100
	releaseStep = "release"
)

func (f *File) readProcfile(data []byte) error {
	envFile := ".env"
	// Python projects sometimes give that name to a virtual environment.
	if info, err := os.Stat(filepath.Join(filepath.Dir(f.Path), envFile)); err != nil || info.IsDir() {
		envFile = ""
	}
	var services []*entry
	for i, line := range strings.Split(strings.ReplaceAll(unixLines(charset.Text(data)), "\r", "\n"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name, command, found := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		if !found {
			return f.errorf(i+1, "this is not NAME: COMMAND. Correct it, or start it with '#'.")
		}
		if earlier := f.entries[name]; earlier != nil {
			return f.errorf(i+1, "%s is also on line %d. Rename one.", name, earlier.line(""))
		}
		e := &entry{
			Settings: proc.Settings{Name: name, Command: strings.TrimSpace(command), EnvFile: envFile, Step: name == releaseStep},
			line:     func(string) int { return i + 1 },
		}
		f.entries[name] = e
		if !e.Step {
			e.portOffset = new(portStride * len(services))
			services = append(services, e)
		}
	}
	if f.entries[releaseStep] != nil {
		for _, e := range services {
			e.Needs = []string{releaseStep}
		}
	}
	return nil
}

// completeProcfile notes which entries have a port of their own, and installs what
// the entries need if their programs are not found.
func (f *File) completeProcfile(in deps.Finder) {
	var taken []detect.Unit
	lacksProgram := false
	for _, name := range f.names() {
		e := f.entries[name]
		taken = append(taken, detect.Unit{Settings: e.Settings})
		if !e.Step {
			f.notePort(in.Files, e)
		}
		if words := devserver.LastCall(e.Command); len(words) > 0 {
			_, err := in.Env.LookPath(f.Dir, words[0])
			lacksProgram = lacksProgram || err != nil
		}
	}
	f.adviseOnFailure = func() string { return f.procfileAdvice(in) }
	members := f.names()
	for _, install := range in.All(f.Dir) {
		if install.Kind == deps.Node || (install.Kind == deps.Python && lacksProgram) {
			step := detect.InstallStep(install, taken)
			taken = append(taken, step)
			f.addDetected(step)
			for _, name := range members {
				f.entries[name].Needs = append(f.entries[name].Needs, step.Name)
			}
		}
	}
}

func (f *File) procfileAdvice(in deps.Finder) string {
	advice := "To start one entry of the Procfile alone, give its name."
	detected, err := Detect(in, f.Dir)
	if err != nil || len(detected.workflows[Default]) == 0 {
		return advice
	}
	first := detected.entries[detected.workflows[Default][0]]
	return advice + " If it is meant for production, `deskrig init` writes a stack for development, with " + first.explain() + "."
}

// notePort knows that only "web" is sure to listen on PORT, and only if its command says so.
func (f *File) notePort(files *projectfile.Reader, e *entry) {
	_, isServer := devserver.Recognise(e.Command)
	if written := devserver.WrittenPort(e.Command); isServer && written != 0 {
		e.Port = written
		e.portOffset = nil
		return
	}
	namesPORT := devserver.Names(e.Command, "PORT")
	e.MayListen = e.Name != "web" || !namesPORT
	e.ignoresPORT = !namesPORT && (!e.SpeaksHTTP() || devserver.PassPort(files, f.Dir, e.Command, 0) != e.Command)
}

// withProcfilePorts returns the settings of every entry. A Procfile's prefer ports that
// count from the PORT of its .env, or else of the caller.
func (f *File) withProcfilePorts(c Caller) (map[string]proc.Settings, error) {
	all := map[string]proc.Settings{}
	base := ""
	for name, e := range f.entries {
		settings := e.Settings
		settings.Stack = f.Dir
		if e.portOffset != nil && base == "" {
			definition, err := settings.Define(c.in(f.Dir))
			if err != nil {
				return nil, f.locate(e, err)
			}
			base = cmp.Or(definition.OwnVariable("PORT"), c.Env.Get("PORT"), basePort)
		}
		if port, err := strconv.Atoi(base); e.portOffset != nil && err == nil && port > 0 && port+*e.portOffset <= 65535 {
			settings.Port = port + *e.portOffset
			settings.AutoPort = true
		}
		all[name] = settings
	}
	return all, nil
}
