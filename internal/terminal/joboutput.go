package terminal

import (
	"bytes"
	"strings"
)

const (
	// maxHookLines is the most lines that a shell's hooks are taken to print in a
	// gap. It also stands for a count that is not known yet.
	maxHookLines = 16
	maxGapLine   = 32 << 10
)

// gapKind is one of the two stretches in which the shell itself prints.
type gapKind int

const (
	beforePrompt  gapKind = iota // from a command's end to the prompt
	beforeCommand                // from the trigger to the command's start
)

// jobOutputFilter finds what background jobs print in a gap. A terminal does not
// say who wrote, so it goes by the count: the shell's hooks print the same number
// of lines each time, usually none, and a gap with more than that is kept.
type jobOutputFilter struct {
	gap

	// hookLines is the count of the first gap of each kind, or 0 once one was silent.
	hookLines [2]int
}

type gap struct {
	open bool
	kind gapKind

	// echo is the line that Deskrig typed, if any.
	echo string

	// reordered says that hooks may have printed before the gap, as they do after
	// a command that was typed or interrupted.
	reordered bool

	// onlyHooksPrint is set after the first command, when hooks that follow a
	// command, as in fish, first show. It reports whether there can be no job.
	onlyHooksPrint func() bool

	// line is unfinished. held is the finished lines that may be the hooks'.
	line  []byte
	held  string
	count int
}

func newJobOutputFilter() jobOutputFilter {
	return jobOutputFilter{hookLines: [2]int{maxHookLines, maxHookLines}}
}

// add takes text, and returns the lines that are now known to be worth keeping.
func (f *jobOutputFilter) add(text []byte) string {
	var kept strings.Builder
	for part := range bytes.Lines(text) {
		f.line = append(f.line, part...)
		if bytes.HasSuffix(part, []byte{'\n'}) || len(f.line) > maxGapLine {
			kept.WriteString(f.endLine(bytes.TrimRight(f.line, "\r\n")))
		}
	}
	return kept.String()
}

func (f *jobOutputFilter) dropLine() { f.line = f.line[:0] }

// close ends the gap, and returns the last lines to keep.
func (f *jobOutputFilter) close() string {
	if !f.open {
		return ""
	}
	kept := f.endLine(f.line)
	if f.hookLines[f.kind] == maxHookLines || (f.count == 0 && !f.reordered) {
		f.hookLines[f.kind] = min(f.count, maxHookLines)
	}
	f.gap = gap{}
	return kept
}

func (f *jobOutputFilter) endLine(raw []byte) (kept string) {
	line := string(raw[bytes.LastIndexByte(raw, '\r')+1:])
	f.dropLine()
	if f.echo != "" {
		line = strings.ReplaceAll(line, " "+f.echo, "")
		line = strings.ReplaceAll(line, f.echo, "")
	}
	// The echo may wrap, and a shell that traces its commands prints our hooks.
	if strings.Contains(f.echo, strings.TrimSpace(line)) || strings.Contains(line, "_dr_") {
		return ""
	}
	f.held += line + "\n"
	f.count++
	if f.count == f.hookLines[f.kind]+1 && f.onlyHooksPrint != nil && f.onlyHooksPrint() {
		f.hookLines[f.kind] = maxHookLines
	}
	if f.count > f.hookLines[f.kind] {
		kept = f.held
		f.held = ""
	}
	return kept
}
