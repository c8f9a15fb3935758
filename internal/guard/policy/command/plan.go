package command

// Plan is everything that a command may do. Both sides of every branch count.
type Plan struct {
	Runs    []Run
	Touches []Touch
	Doubts  []Doubt
}

// Run is one use of a program or builtin.
type Run struct {
	// Program is the base name of Words[0], in small letters.
	Program string
	Words   []string

	// Written is the command before the shell expands it, if Setting.Spell asks for that.
	Written string

	// Inner says that another program of the plan starts it.
	Inner bool

	// Input is its standard input, as far as the command gives it.
	Input string

	// Dir is its folder, or "" if that is unknown or on another machine.
	Dir string

	Origin Origin

	// Wraps says that its operands are another command, which is a run of its own.
	Wraps bool
}

// Arguments returns the words after the program, and for git those from the
// subcommand on, since its own flags mean something else after that.
func (r *Run) Arguments() []string {
	if r.Program == "git" {
		return readLeading(r.Words[1:], gitValueFlags).operands
	}
	return r.Words[1:]
}

// Origin is how a run came to be in a plan.
type Origin int

const (
	// Stated is a program that the command names.
	Stated Origin = iota

	// Guessed may be no program at all: the name of a function, or a line
	// typed to something that is not a shell.
	Guessed

	// InScript is a line of a script on disk, whose files are not followed.
	InScript

	// Running is the program that keystrokes go to.
	Running
)

// Access is what a program does to a path.
type Access int

// The last three also reach all that is below the path.
const (
	Read Access = iota
	Write
	Replace // a write that leaves nothing of the old content
	Emit    // a write of something that is no text, such as a program or an archive
	Blank   // a write that leaves nothing of the old content, and adds none
	Remove
	RemoveTree
	Move
	ChangeTree
)

// Touch is one use of a file or folder.
type Touch struct {
	Program string
	Access  Access

	// Path is real. It is "" if it is unknown or on another machine.
	Path string

	// Named is Path before its links were followed, if it was named exactly.
	Named string

	// Skips, if set, knows the entries below Path that the program passes over.
	Skips func(name string, isDir bool) bool

	// Match, if set, narrows the touch to what that glob matches below Path.
	// The entries that match now follow as touches of their own, unless Vague
	// says that they cannot be listed.
	Match string
	Vague bool

	// From, if set, is the real path of what is copied, moved or linked to Path.
	From string

	// AfterTest marks a Write that would be a Replace, had the command not tested something first.
	AfterTest bool

	// Link says that Path was named by a link to it.
	Link bool

	// Archive, if set, is unpacked into Path.
	Archive *Archive
}

// Doubt is a part of a command that cannot be followed.
type Doubt struct {
	Kind DoubtKind
	What string
}

// DoubtKind says how much a doubt weighs.
type DoubtKind int

const (
	// Unseen is ordinary indirection, such as $CC or eval "$(pyenv init -)".
	Unseen DoubtKind = iota

	// Unjudged is code that nobody has seen, such as a download piped to a
	// shell, or a command past the limits.
	Unjudged

	// Endless is a fork bomb.
	Endless
)
