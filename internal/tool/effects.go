package tool

import (
	"context"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Effects is everything a call would do, in the terms that policy judges.
// Paths are real: absolute, with links resolved.
type Effects struct {
	Reads    []string
	Writes   []Write
	Commands []Command

	// Kills lists processes that Deskrig did not start and the call would end.
	Kills []Process

	// Project is the project that owns the session or service in use.
	Project string

	// Starts names the kind or profile of an agent that the call would start. Prompts
	// names a running one, not the caller's own, that it would give words to.
	Starts, Prompts string

	// Disturbs lists what other agents are using and the call would end.
	Disturbs []Disturbance

	// Change is true for a change that no other field describes, such as
	// closing one of our own sessions or showing a notification.
	Change bool

	// Screen is looking at the desktop; Input is moving its mouse, keys or
	// windows; Microphone is listening.
	Screen, Input, Microphone bool

	// DryRun says that the commands and kills are only rehearsed: what would
	// be refused is refused, and nobody is asked about the rest.
	DryRun bool

	// PersonOnly marks what no agent may do, such as minting a token.
	PersonOnly bool

	// Secret keeps the arguments that are marked IsSecret out of every record.
	Secret bool

	// Withheld, if set, gives texts to mask in the call's record. It is asked before
	// the call runs, and again afterwards, when fewer may be left in doubt.
	Withheld func() []string

	// Args is set by the pipeline, for the rules that go by the name under which a path was given.
	Args Args

	// Detail, if set, gives what a person should see before consenting, beyond
	// the paths and commands above: a diff, a list of files, the keys to press.
	Detail func() string
}

// Write is a change to one file, or to a folder and all below it.
type Write struct {
	Path     string
	Removes  bool
	Undoable bool
}

// Command is a program to run, or shell text about to be executed.
type Command struct {
	// Text is shell source. If Words is set instead, no shell reads it.
	Text  string
	Words []string

	// Shell is the base name of the shell that reads Text.
	Shell string
	Dir   string
	Env   spawn.Env

	// Stdin is text that is piped to it, which a shell would run.
	Stdin string

	// Define returns what a name stands for in that shell, if the name is an
	// alias or a function there. It is nil for a fresh shell.
	Define func(name string) (Definition, bool)

	// Typed says that Text is keystrokes for a running program, which may be
	// an unfinished line; Shell is then that program's name, shell or not.
	Typed bool

	// Unconfined says that it would run in a session outside the sandbox.
	Unconfined bool
}

// Definition is the text of an alias, or the body of a shell function.
type Definition struct {
	Text  string
	Alias bool
}

// Process names a running process to a person.
type Process struct {
	PID  int
	Name string
}

// Changes reports whether the call would do more than read.
func (e *Effects) Changes() bool {
	return e.Change || e.Input || e.Microphone || len(e.Writes) > 0 || (!e.DryRun && len(e.Commands)+len(e.Kills) > 0)
}

// Always declares effects that do not depend on the arguments.
func Always[In any](effects Effects) func(context.Context, *Caller, *In) (Effects, error) {
	return func(context.Context, *Caller, *In) (Effects, error) { return effects, nil }
}

// PersonOnly declares a tool that no agent may use, and that changes nothing on record.
func PersonOnly[In any](context.Context, *Caller, *In) (Effects, error) {
	return Effects{PersonOnly: true}, nil
}
