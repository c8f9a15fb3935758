package pipeline

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/tool"
)

// checkFolders refuses a write that would make a project's folder again, after it was
// renamed. It also looks at each command's folder, so that one which does not answer
// holds the call up while it can still be abandoned.
func (c *call) checkFolders() error {
	for _, cmd := range c.effects.Commands {
		if cmd.Dir != "" && !cmd.Typed {
			_, _ = os.Stat(cmd.Dir) // the tool says what is wrong with it
		}
	}
	project := c.caller.Project
	isInside := func(w tool.Write) bool { return w.Path != project && realpath.Within(project, w.Path) }
	if slices.ContainsFunc(c.effects.Writes, isInside) && c.isProjectGone() {
		return fault.New(fault.NotFound, "Nothing was written.")
	}
	return nil
}

// explainNotFound names the cause when it is the whole project that is missing.
func (c *call) explainNotFound(reply *tool.Reply) {
	if reply.Error == nil || reply.Error.Code != fault.NotFound || c.host != "" || !c.isProjectGone() {
		return
	}
	explained := *reply.Error
	explained.Message = "The project's folder " + c.caller.Project + " has been renamed, moved or removed. " +
		"Start the agent again in its new place. " + explained.Message
	reply.Error = &explained
}

func (c *call) isProjectGone() bool {
	_, err := os.Stat(c.caller.Project)
	return c.caller.Project != "" && errors.Is(err, fs.ErrNotExist)
}
