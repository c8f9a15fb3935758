package workflow

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/services/proc"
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

// assignPort sets PORT. Only "web" is sure to listen on it, and only if its
// command says so.
func assignPort(spec *proc.Spec, offset int, outer spawn.Env) {
	port, err := strconv.Atoi(cmp.Or(spec.Env["PORT"], outer.Get("PORT"), basePort))
	port += offset
	if err != nil || port < 1 || port > 65535 {
		return
	}
	if spec.Env == nil {
		spec.Env = map[string]string{}
	}
	spec.Env["PORT"] = strconv.Itoa(port)
	if spec.Name == "web" && (strings.Contains(spec.Command, "$PORT") || strings.Contains(spec.Command, "${PORT")) {
		spec.Port = port
	}
}
