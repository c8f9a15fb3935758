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
	args := slices.Concat(l.resumeArgs("--resume", "--resume", "latest"), l.Args, l.promptArgs("--prompt-interactive="))
	excluded := l.Without.tools([]string{"run_shell_command"}, []string{"write_file", "replace"},
		[]string{"read_file", "read_many_files", "grep_search"})
	if l.Hooked && l.Server == nil && excluded == nil {
		return Plan{Args: args, Env: l.Env}, nil
	}
	manifest := map[string]any{"name": "deskrig", "version": "1.0.0", "mcpServers": l.servers()}
	theirs := cmp.Or(l.Env.Get("GEMINI_CLI_HOME"), l.Env.Home())
	identity := theirs
	if excluded != nil { // another Gemini CLI must not read this manifest as it starts, nor write over it
		manifest["excludeTools"] = excluded
		identity += fmt.Sprint(excluded)
	}
	ours := filepath.Join(l.Folder, fmt.Sprintf("%.4x", sha256.Sum256([]byte(identity))))
	extensions := filepath.Join(".gemini", "extensions")
	extension := filepath.Join(ours, extensions, "deskrig")
	err := errors.Join(
		writeJSON(filepath.Join(extension, "gemini-extension.json"), manifest),
		writeFile(filepath.Join(extension, "hooks", "hooks.json"), []byte(l.Runner.File("gemini"))),
		mirror(filepath.Join(theirs, extensions), filepath.Join(ours, extensions), "deskrig"),
		mirror(filepath.Join(theirs, ".gemini"), filepath.Join(ours, ".gemini"), "extensions"),
		link(filepath.Join(theirs, ".agents"), filepath.Join(ours, ".agents")),
		link(filepath.Join(theirs, ".env"), filepath.Join(ours, ".env")),
	)
	if err != nil {
		return Plan{}, fault.New(fault.Unavailable,
			"Gemini CLI's settings could not be linked (%w). Run `deskrig connect gemini`, or on Windows turn on Developer Mode.", err)
	}
	return Plan{Args: args, Env: l.Env.With("GEMINI_CLI_HOME", ours)}, nil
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
