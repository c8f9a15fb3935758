package history

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/history/blob"
)

// Kind is what stands at a path.
type Kind uint8

// The kinds. History knows no device, socket or FIFO.
const (
	Absent Kind = iota
	File
	Link
	Folder
)

// Gap is why history does not hold what stands at a path.
type Gap uint8

// The gaps. With those from Generated on, a path is not even looked at.
const (
	NoGap Gap = iota
	TooLarge
	ProjectFull
	StoreFull
	Unreadable
	NotCopiedYet
	Generated
	LargeIgnored
	TooManyPaths
	Excluded
	OtherCheckout
	Repository
	NoProject
)

func (g Gap) String() string {
	return [...]string{
		NoGap:         "it is held",
		TooLarge:      "it is too large for history",
		ProjectFull:   "its project is past history's limit",
		StoreFull:     "history had no room for it",
		Unreadable:    "it could not be read",
		NotCopiedYet:  "history had not copied it yet",
		Generated:     "history leaves out dependencies, build output and ignored logs",
		LargeIgnored:  "it is ignored, and too large for history",
		TooManyPaths:  "its project has more paths than history's limit",
		Excluded:      "it is excluded from history",
		OtherCheckout: "it is another worktree, with a history of its own",
		Repository:    "history leaves out git's own files",
		NoProject:     "it is outside the projects that history observes",
	}[g]
}

// Omitted reports whether changes at and below the path go unseen.
func (g Gap) Omitted() bool { return g >= Generated }

// State is what stands at a path. A link's content is its target.
type State struct {
	// Content has a Sum only if the state is Held.
	blob.Content

	// Version tells one file from another without reading it: by size, time and
	// inode, which a rename keeps. It is 0 where it is not known.
	Version uint64

	Mode     fs.FileMode
	UID, GID uint32
	Kind     Kind
	Gap      Gap
}

// Held reports whether the store has the content of a file or link.
func (s State) Held() bool { return (s.Kind == File || s.Kind == Link) && s.Gap == NoGap }

// SameContent leaves the mode aside.
func (s State) SameContent(other State) bool {
	switch {
	case s.Kind != other.Kind:
		return false
	case s.Kind == Absent || s.Kind == Folder:
		return true
	case s.Held() && other.Held():
		return s.Content == other.Content
	}
	return s.Version == other.Version
}

// Same reports whether nothing would have to be done to turn s into other.
func (s State) Same(other State) bool { return s.SameContent(other) && s.Mode == other.Mode }

// Entry is a change to one path, which is real.
type Entry struct {
	Path          string
	Before, After State

	// Skip is set for text appended to a large file. Both states then describe
	// only what follows this many bytes.
	Skip int64
}

// omitted marks the coming or going of something that history does not look into.
func (e *Entry) omitted() bool {
	unseen := func(s State) bool { return s.Kind == Absent || s.Gap.Omitted() }
	return unseen(e.Before) && unseen(e.After)
}

// counts reports whether people would call the entry a changed file.
func (e *Entry) counts() bool {
	isFile := func(s State) bool { return s.Kind == File || s.Kind == Link }
	return !e.omitted() && (isFile(e.Before) || isFile(e.After))
}

// Author is who made a change. It is zero for one that was only observed.
type Author struct {
	// Agent is the name that people see. Client is the name of its entry or
	// connection, and Kind the maker's program.
	Agent  string `json:"agent,omitempty"`
	Client string `json:"client,omitempty"`
	Kind   string `json:"kind,omitempty"`

	// ID tells the author from an earlier one of the same name.
	ID string `json:"id,omitempty"`
}

// The actions besides those of the file tools.
const (
	ActionCommand = "command"
	ActionOutside = "outside"
	ActionUndo    = "undo"
)

// Cause is who made a change and why.
type Cause struct {
	Author Author `json:"author,omitzero"`
	Action string `json:"action"`

	// What is the command or tool. It must hold no secret.
	What string `json:"what,omitempty"`

	// Turn is the id of an agent's turn, which selects all of its changes, and
	// Prompt what began it.
	Turn   string `json:"turn,omitempty"`
	Prompt string `json:"prompt,omitempty"`

	// Project is the author's, and Caller the ID of the connection that it used.
	Project string `json:"project,omitempty"`
	Caller  string `json:"caller,omitempty"`
}

// isBy reports whether two causes have one author.
func (c *Cause) isBy(other Cause) bool {
	return (c.Author.ID != "" && c.Author.ID == other.Author.ID) || (c.Caller != "" && c.Caller == other.Caller)
}

func (a Author) isCalled(name string) bool {
	names := []string{cmp.Or(a.Agent, ActionOutside), a.Client, a.Kind}
	return slices.ContainsFunc(names, func(each string) bool { return strings.EqualFold(name, each) })
}

// status is how far a change got.
type status byte

// A change that stays begun was cut short by a crash. Each of its entries may or may not have happened.
const (
	begun  status = 'b'
	done   status = 'd'
	failed status = 'f'
)

// Change is one record of the journal.
type Change struct {
	Cause

	// Path is the one that a file tool was given.
	Path string `json:"path,omitempty"`

	// Group is the first record of the same call, for one whose changes were seen
	// at several times.
	Group uint64 `json:"group,omitempty"`

	// Likely says that the author's command was running, but its call had returned,
	// so somebody else may have made the change. Such records are a group of their
	// own, since the command may be a server beside which people work.
	Likely bool `json:"likely,omitempty"`

	// Joins is set on the last record of a command that then ended by itself. It is
	// the group that counts as a part of this record's.
	Joins uint64 `json:"joins,omitempty"`

	// Candidates are the authors whose calls overlapped, where nothing tells which
	// of them made the change. Author is then zero.
	Candidates []Author `json:"candidates,omitempty"`

	// Head is the commit that was checked out before.
	Head string `json:"head,omitempty"`

	// Undoes is what an undo took back, and Older the id if that was in the released undo store.
	Undoes []reference `json:"undoes,omitempty"`
	Older  string      `json:"older,omitempty"`

	Time    time.Time `json:"-"`
	Entries []Entry   `json:"-"`

	// seq orders the changes, whatever the clock does.
	seq    uint64
	status status

	// scope is the path that holds all of the entries.
	scope string
}

// reference names entries of an earlier change.
type reference struct {
	Seq uint64 `json:"seq"`

	// Entries are the places of those that were taken back, in order. Nil means all.
	Entries []int `json:"entries,omitzero"`

	// Settles says that all were asked for, so any others could not be taken back.
	Settles bool `json:"settles,omitempty"`

	// Lines says that only some lines were taken back, in the undo's own paths.
	Lines bool `json:"lines,omitempty"`
}

// group is the number by which a change is known.
func (c *Change) group() uint64 {
	if c.Group != 0 {
		return c.Group
	}
	return c.seq
}

// By names the author for a person.
func (c *Change) By() string {
	if len(c.Candidates) == 0 {
		return cmp.Or(c.Author.Agent, ActionOutside)
	}
	var names []string
	for _, candidate := range c.Candidates {
		names = append(names, candidate.Agent)
	}
	return strings.Join(names, " or ")
}

// authors returns all who may have made the change.
func (c *Change) authors() []Author {
	if len(c.Candidates) > 0 {
		return c.Candidates
	}
	return []Author{c.Author}
}

// mayTouch reports whether an entry could be at or below a path.
func (c *Change) mayTouch(path string) bool {
	return c.scope != "" && (within(path, c.scope) || within(c.scope, path))
}
