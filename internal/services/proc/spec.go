package proc

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"unicode"

	"github.com/deskrig/deskrig/internal/base/envfile"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal"
)

const (
	maxFileSize = 1 << 20

	// maxCommand is below the 128 KiB at which execve refuses one argument.
	maxCommand = 100 << 10

	// maxName leaves room in a session's name for stepPrefix, which keeps a
	// step's apart from those that agents choose.
	maxName    = 56
	stepPrefix = "step/"
)

// Settings describe a service as a person or an agent wrote them.
type Settings struct {
	Name     string
	Command  string
	Cwd      string
	Env      map[string]string
	EnvFile  string
	Port     int
	ReadyURL string
	ReadyLog string
	Restart  bool

	// Step marks a command that is ready once it has exited with 0.
	Step bool

	// AfterStep says that a step runs first, which may be what makes Cwd.
	AfterStep bool
}

// Spec is settings that have been checked, with their files read. Starting it
// reads nothing more, so what runs is what was judged.
type Spec struct {
	// Cwd and EnvFile are real paths, and Env includes the file's variables.
	Settings

	url *readyURL
	log *regexp.Regexp
}

// Check finds the mistakes that need no look at the disk. The error's
// "argument" detail names the setting at fault.
func (s Settings) Check() error {
	_, err := s.compile()
	return err
}

func (s Settings) compile() (spec Spec, err error) {
	spec.Settings = s
	switch {
	case !validName(s.Name):
		return spec, invalid("name",
			"%.80q is not a name. Use up to %d letters, digits, '-', '_' and '.', not starting with sess_.", s.Name, maxName)
	case strings.TrimSpace(s.Command) == "":
		return spec, invalid("command", "%s has no command. Give one.", s.Name)
	case strings.Contains(s.Command, "\x00"):
		return spec, invalid("command", "The command of %s holds a NUL character. Remove it.", s.Name)
	case len(s.Command) > maxCommand:
		return spec, invalid("command", "The command of %s is over 100 KiB. Put it in a script.", s.Name)
	case s.Port < 0 || s.Port > 65535:
		return spec, invalid("port", "%d is not a port. Give 1 to 65535.", s.Port)
	}
	for name, value := range s.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return spec, invalid("env", "The variable %.80q cannot be set. A name holds no '=', and neither it nor a value a NUL.", name)
		}
	}
	if s.ReadyURL != "" {
		spec.url, err = parseReadyURL(s.ReadyURL)
		if err != nil {
			return spec, err
		}
	}
	if s.ReadyLog != "" {
		spec.log, err = regexp.Compile("(?m)" + s.ReadyLog)
		if err != nil {
			return spec, invalid("ready_log",
				"ready_log is not a regular expression (%w). Put a backslash before ( [ * + and ? to match them.", err)
		}
	}
	return spec, nil
}

// Resolve checks the settings and reads their env file. abs makes a path
// absolute, and outer is the environment that the file may refer to. With an
// error, the spec still names the env file if that was read.
func (s Settings) Resolve(abs func(string) string, outer spawn.Env) (Spec, error) {
	spec, err := s.compile()
	spec.EnvFile = ""
	if err != nil {
		return spec, err
	}
	spec.Cwd, err = realpath.Resolve(abs(s.Cwd))
	if err != nil {
		return spec, fault.From(err).With("argument", "cwd")
	}
	if err := spec.CheckCwd(); err != nil && (!s.AfterStep || exists(spec.Cwd)) {
		return spec, err
	}
	if s.EnvFile == "" {
		return spec, nil
	}
	path := abs(s.EnvFile)
	if beside := filepath.Join(spec.Cwd, s.EnvFile); !exists(path) && !filepath.IsAbs(s.EnvFile) && exists(beside) {
		path = beside
	}
	var data []byte
	spec.EnvFile, err = realpath.Resolve(path)
	if err == nil {
		data, err = ReadSettingsFile(spec.EnvFile)
	}
	if err != nil {
		return spec, fault.From(err).With("argument", "env_file")
	}
	spec.Env, err = envfile.Parse(spec.EnvFile, data, outer)
	if err != nil {
		return spec, err
	}
	maps.Copy(spec.Env, s.Env)
	return spec, nil
}

// CheckCwd reports a working folder that is not there.
func (s *Spec) CheckCwd() error {
	if info, err := os.Stat(s.Cwd); err != nil || !info.IsDir() {
		return fault.New(fault.NotFound, "%s cannot run in %s, which is not a folder. Correct cwd, or create it.", s.Name, s.Cwd).
			With("argument", "cwd")
	}
	return nil
}

// OwnPort is the port that the service is known to need, or 0.
func (s *Spec) OwnPort() int {
	if s.Port == 0 && s.url != nil {
		return s.url.port
	}
	return s.Port
}

// Difference names a setting that would make other a different process, or
// returns "".
func (s *Spec) Difference(other *Spec) string {
	switch {
	case s.Command != other.Command || s.Step != other.Step:
		return "command"
	case s.Cwd != other.Cwd:
		return "cwd"
	case !maps.Equal(s.Env, other.Env):
		return "env"
	case s.OwnPort() != other.OwnPort() && s.OwnPort() != 0 && other.OwnPort() != 0:
		return "port"
	}
	return ""
}

// Environ returns the environment of the service's processes, from its owner's.
func (s *Spec) Environ(base spawn.Env) spawn.Env { return terminal.Environment(base).WithAll(s.Env) }

// ReadSettingsFile reads a small file that a person wrote, by its real path.
func ReadSettingsFile(path string) ([]byte, error) {
	// Opening a pipe would otherwise wait for its writer.
	file, err := nofollow.Open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.NotFound, "%s does not exist. Correct the path, or create the file.", path)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, fault.New(fault.InvalidArgument, "%s is not a plain file. Name one that is.", path)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fault.New(fault.TooLarge, "%s is over 1 MiB. Check that it is the right file.", path)
	}
	return data, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func validName(name string) bool {
	return name != "" && len(name) <= maxName && !strings.HasPrefix(name, "sess_") && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	})
}

func invalid(argument, format string, args ...any) error {
	return fault.New(fault.InvalidArgument, format, args...).With("argument", argument)
}
