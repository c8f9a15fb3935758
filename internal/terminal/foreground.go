package terminal

import (
	"github.com/deskrig/deskrig/internal/terminal/pty"
	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// Foreground is the program that input would reach.
type Foreground struct {
	Program string

	// Dir is its real folder.
	Dir string

	// Line is what it has been sent since the last Enter.
	Line string

	// Secret says that it asks for a password.
	Secret bool

	// Doubtful says that it is a nested shell, whose own prompt may look just
	// like a request for a password.
	Doubtful bool

	// Own says that it is the session's own shell.
	Own bool
}

// Shell returns the name of the session's shell, and its real folder.
func (s *Session) Shell() (name, dir string) {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	return s.console.shellName, s.console.realDir(s.PID())
}

// Foreground looks at what has the terminal now.
func (s *Session) Foreground() Foreground {
	s.console.mu.Lock()
	defer s.console.mu.Unlock()
	return foregroundOf(s.console)
}

// TypesAhead reports whether input would now wait, for want of a reader, and so
// might reach the session's shell later.
func (s *Session) TypesAhead() bool {
	return s.shell != nil && s.program.process.Waiting() == pty.Busy
}

// foregroundOf needs the console's lock.
func foregroundOf(c *console) Foreground {
	if c.display == nil || c.phase == ended {
		return Foreground{Program: c.shellName, Dir: c.dir}
	}
	group := c.inputGroup()
	pid := group
	name := tree.Name(pid)
	// A pipeline's first command may be gone, and rc files run without job control.
	if name == "" || c.phase == starting {
		if members := c.program.tree.Group(group); len(members) > 0 {
			pid = members[len(members)-1]
			name = tree.Name(pid)
		}
	}
	front := Foreground{
		Program: name,
		Dir:     c.realDir(pid),
		Secret:  c.atPassword(),
		Own:     c.kind == Shell && pid == c.program.pid(),
	}
	// A shell's own prompt takes commands, however it looks: without echo in a
	// shell that has no line editor, or with any text in one that has.
	if front.Secret && !front.Own && shell.Interactive(tree.Words(pid)) != nil {
		front.Secret = c.program.process.Mode().Lines && name != "sh" && name != "dash"
		front.Doubtful = front.Secret
	}
	if !c.keyboard.stale && c.keyboard.group == group {
		front.Line = string(c.keyboard.line)
	}
	return front
}
