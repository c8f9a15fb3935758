package terminal

import (
	"io"
	"time"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Kind is what a session is for.
type Kind string

const (
	// Shell is an interactive shell that runs one command after another.
	Shell Kind = "shell"

	// Program and Service run one thing on a terminal, to its end. A service
	// can take a name that another kind of session has.
	Program Kind = "program"
	Service Kind = "service"

	// OneShot runs one thing on pipes. It is listed and stored only once it has
	// run for a moment or said much, or when it is kept.
	OneShot Kind = "command"
)

// The size of a terminal unless one is given.
const (
	DefaultCols = 120
	DefaultRows = 30
)

// Spec is a session to start.
type Spec struct {
	Kind          Kind
	Name, Project string

	// Client says who started it, to a person. Creator says so to the program.
	Client  string
	Creator any

	// Shell names the shell, by default the person's own. Any kind but Shell runs
	// Command in it, or Words without it. Beside Words, Command is only what a person sees.
	Shell   string
	Command string
	Words   []string
	NoRC    bool

	// NoHangUp has a POSIX shell start Command as nohup would.
	NoHangUp bool

	// Disposable is for a OneShot that is of no use to another daemon, and ends with this one.
	Disposable bool

	// History has a Shell read and write the person's own shell history.
	History bool

	Dir string
	Env spawn.Env

	Cols, Rows int

	// Timeout, if set, ends any kind but Shell after that long.
	Timeout time.Duration

	// Stdin is a OneShot's input. Raw also gets its output, byte for byte, and
	// holds the program up while it blocks; it is closed with the session.
	Stdin io.Reader
	Raw   io.WriteCloser

	// Confine, if set, rewrites the words so that they run in a sandbox, which
	// alone has the folders in own.
	Confine func(words []string, own ...string) ([]string, error)

	// revives is the lost shell whose place it takes, if any.
	revives *Session
}
