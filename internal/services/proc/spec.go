package proc

import (
	"maps"
	"os"
	"regexp"
	"strings"
	"unicode"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/services/deps"
	"github.com/deskrig/deskrig/internal/services/devserver"
	"github.com/deskrig/deskrig/internal/terminal"
)

const (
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

	// AutoPort lets it have another port than Port, which may be 0.
	AutoPort bool

	// MayListen says that it is not known to listen on its port, or at all. It is
	// ready once it opens any port, or comes to rest.
	MayListen bool

	// WatchesDotenv makes the .env files that it loads itself part of its definition.
	WatchesDotenv bool

	// Step marks a command that is ready once it has exited with 0.
	Step bool

	// AfterStep says that a step runs first, which may be what makes Cwd.
	AfterStep bool

	// Stack is the folder of the stack that it is part of, or "".
	Stack string
}

// Spec is a definition that has been given its ports. Starting it reads no file, so
// what runs is what was judged. Its exported fields are all that it takes to make it
// again, with Compile.
type Spec struct {
	// Cwd and EnvFile are real paths, Port is the one that it has, and Env includes
	// the file's variables.
	Settings

	// Written is what the spec was made from, with real paths.
	Written Settings

	// Top is the highest folder in which its programs are looked for.
	Top string

	// Peers are the services of its stack that have a port, itself among them.
	// Shared are the variables that tell of them.
	Peers  []Peer
	Shared map[string]string

	// DotenvSum stands for the content of the files that WatchesDotenv means.
	DotenvSum string

	url *readyURL
	log *regexp.Regexp
}

// Check finds the mistakes that need no look at the disk. The error's
// "argument" detail names the setting at fault.
func (s Settings) Check() error {
	spec := Spec{Settings: s}
	spec.ReadyURL = withPortNumber(s.ReadyURL, 1)
	if spec.ReadyURL != s.ReadyURL && s.Port == 0 && !s.AutoPort {
		return invalid("ready_url", "ready_url names $PORT, and %s has none. Give it a port, or auto_port.", s.Name)
	}
	return spec.Compile()
}

// Compile checks the settings, and prepares their readiness checks.
func (s *Spec) Compile() (err error) {
	switch {
	case !validName(s.Name):
		return invalid("name",
			"%.80q is not a name. Use up to %d letters, digits, '-', '_' and '.', not starting with sess_.", s.Name, maxName)
	case strings.TrimSpace(s.Command) == "":
		return invalid("command", "%s has no command. Give one.", s.Name)
	case strings.Contains(s.Command, "\x00"):
		return invalid("command", "The command of %s holds a NUL character. Remove it.", s.Name)
	case len(s.Command) > maxCommand:
		return invalid("command", "The command of %s is over 100 KiB. Put it in a script.", s.Name)
	case s.Port < 0 || s.Port > 65535:
		return invalid("port", "%d is not a port. Give 1 to 65535.", s.Port)
	}
	for name, value := range s.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return invalid("env", "The variable %.80q cannot be set. A name holds no '=', and neither it nor a value a NUL.", name)
		}
	}
	if s.ReadyURL != "" {
		s.url, err = parseReadyURL(s.ReadyURL)
		if err != nil {
			return err
		}
	}
	if s.ReadyLog != "" {
		s.log, err = regexp.Compile("(?m)" + s.ReadyLog)
		if err != nil {
			return invalid("ready_log",
				"ready_log is not a regular expression (%w). Put a backslash before ( [ * + and ? to match them.", err)
		}
	}
	return nil
}

// CheckCwd reports a working folder that is not there.
func (s Settings) CheckCwd() error {
	if info, err := os.Stat(s.Cwd); err != nil || !info.IsDir() {
		return fault.New(fault.NotFound, "%s cannot run in %s, which is not a folder. Correct cwd, or create it.", s.Name, s.Cwd).
			With("argument", "cwd")
	}
	return nil
}

// OwnPort is the port that the service is known to need, or 0.
func (s *Spec) OwnPort() int {
	if s.MayListen {
		return 0
	}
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
// It looks for the project's programs now, since a step may have just installed them.
func (s *Spec) Environ(base spawn.Env) spawn.Env {
	return deps.WithPrograms(terminal.Environment(base), s.Cwd, s.Top).WithAll(s.Shared).WithAll(s.Env)
}

// Change names what has changed from the spec that runs to the one that a stack now
// has, or returns "". uses tells whether the service may depend on a peer.
func (s *Spec) Change(next *Spec, uses func(peer string) bool) string {
	switch setting := s.Difference(next); {
	case setting != "":
		return setting
	case !s.InStack(): // the same process was started by hand
		return ""
	case s.Port != next.Port:
		return "port"
	case s.ReadyURL != next.ReadyURL || s.ReadyLog != next.ReadyLog:
		return "readiness check"
	case s.Restart != next.Restart:
		return "restart"
	case s.WatchesDotenv && next.WatchesDotenv && s.DotenvSum != next.DotenvSum:
		return ".env"
	}
	for _, peer := range next.Peers {
		for _, variable := range []string{peer.PortVariable(), peer.URLVariable()} {
			before, had := s.Shared[variable]
			if had && before != next.Shared[variable] && (uses(peer.Name) || devserver.Names(next.Command, variable)) {
				return variable
			}
		}
	}
	return ""
}

// InStack reports whether a stack started it, and not process_start.
func (s Settings) InStack() bool { return s.Stack != "" }

func validName(name string) bool {
	return name != "" && len(name) <= maxName && !strings.HasPrefix(name, "sess_") && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	})
}

func invalid(argument, format string, args ...any) error {
	return fault.New(fault.InvalidArgument, format, args...).With("argument", argument)
}
