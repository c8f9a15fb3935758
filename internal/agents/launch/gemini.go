package launch

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Gemini CLI has no option that adds settings, and reads system settings only
// from files that root owns. So it gets a home folder made of links to the
// user's own, in which Deskrig is one more extension.
func prepareGemini(l Launch) (Plan, error) {
	theirs := cmp.Or(l.Env.Get("GEMINI_CLI_HOME"), l.Env.Home())
	ours := filepath.Join(l.Folder, fmt.Sprintf("%.4x", sha256.Sum256([]byte(theirs))))
	extensions := filepath.Join(".gemini", "extensions")
	extension := filepath.Join(ours, extensions, "deskrig")
	err := errors.Join(
		writeJSON(filepath.Join(extension, "gemini-extension.json"),
			map[string]any{"name": "deskrig", "version": "1.0.0", "mcpServers": l.servers()}),
		writeJSON(filepath.Join(extension, "hooks", "hooks.json"),
			hookTable(l.hookCommand("gemini"), hookSeconds*1000, "BeforeAgent", "AfterTool", "Notification", "AfterAgent")),
		mirror(filepath.Join(theirs, extensions), filepath.Join(ours, extensions), "deskrig"),
		mirror(filepath.Join(theirs, ".gemini"), filepath.Join(ours, ".gemini"), "extensions"),
		link(filepath.Join(theirs, ".agents"), filepath.Join(ours, ".agents")),
		link(filepath.Join(theirs, ".env"), filepath.Join(ours, ".env")),
	)
	if err != nil {
		return Plan{}, fault.New(fault.Unavailable, "Gemini CLI's settings could not be linked (%w). On Windows, turn on Developer Mode; or run `deskrig connect gemini` and start it yourself.", err)
	}
	return Plan{Args: l.resumeArgs("--resume", "--resume", "latest"), Env: l.Env.With("GEMINI_CLI_HOME", ours)}, nil
}

// mirror links every entry of a folder but one, and drops links to entries
// that have gone.
func mirror(theirs, ours, except string) error {
	wanted, err := os.ReadDir(theirs)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	present, _ := os.ReadDir(ours)
	for _, entry := range slices.Concat(wanted, present) {
		if entry.Name() == except {
			continue
		}
		if err := link(filepath.Join(theirs, entry.Name()), filepath.Join(ours, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// link makes ours stand for theirs. Gemini CLI saves some files by renaming
// over them, which leaves a copy in place of the link: the newer one counts.
func link(theirs, ours string) error {
	original, missing := os.Stat(theirs)
	present, absent := os.Lstat(ours)
	if absent == nil {
		linked := present.Mode()&fs.ModeSymlink != 0
		dangling := linked && missing != nil
		outdated := missing == nil && present.Mode().IsRegular() && original.ModTime().After(present.ModTime())
		if !dangling && !outdated {
			return nil
		}
		if err := os.Remove(ours); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if missing != nil {
		return nil
	}
	if err := os.Symlink(theirs, ours); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
