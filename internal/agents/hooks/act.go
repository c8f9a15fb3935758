package hooks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// arguments is what the clients' shell and edit tools take.
type arguments struct {
	Command      string
	Path         string
	FilePath     string
	NotebookPath string
	DirPath      string

	RunInBackground, IsBackground bool

	// A patch is in one of these, or in Command.
	PatchText, Input string

	Replacements []struct{ FilePath string }
}

// readAct notes what one of a client's own tools runs or changes. The tools of
// MCP servers have a prefix in every client, so Deskrig's are not counted again.
func (r *Report) readAct(given jsontext.Value) {
	// What has another type than expected is left out, and the rest is still read.
	var args arguments
	read := func() { _ = json.Unmarshal(given, &args, lenient, jsonv1.ReportErrorsWithLegacySemantics(true)) }
	switch r.Tool {
	case "Bash", "PowerShell", "Monitor", "Shell", "bash", "run_shell_command", "run_in_terminal":
		read()
		r.Command = shorten(args.Command)
		r.Background = args.RunInBackground || args.IsBackground || r.Tool == "Monitor"
	case "apply_patch":
		read()
		r.Paths = patchedPaths(cmp.Or(args.Command, args.PatchText, args.Input))
	case "Write", "Edit", "MultiEdit", "NotebookEdit", "Delete", "write", "edit", "write_file", "replace",
		"create_file", "create_directory", "insert_edit_into_file", "replace_string_in_file",
		"multi_replace_string_in_file", "edit_notebook_file":
		read()
		paths := []string{cmp.Or(args.FilePath, args.NotebookPath, args.Path, args.DirPath)}
		for _, each := range args.Replacements {
			paths = append(paths, each.FilePath)
		}
		r.Paths = slices.Compact(slices.DeleteFunc(paths, func(path string) bool { return path == "" }))
	}
}

// patchedPaths reads the headings of a patch in Codex's format. The lines of a
// file's text start with a blank, + or -, so none is taken for a heading.
func patchedPaths(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		for _, heading := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
			if path, ok := strings.CutPrefix(line, heading); ok {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	}
	return paths
}

// outcomeOf reads what a tool's result says of its end. Many say nothing.
func outcomeOf(result jsontext.Value) (failed bool, exitCode *int) {
	var outcome struct {
		Error    jsontext.Value
		ExitCode *int
	}
	if result.Kind() != '{' || json.Unmarshal(result, &outcome, lenient) != nil {
		return false, nil
	}
	return outcome.Error != nil && outcome.Error.Kind() != 'n', outcome.ExitCode
}
