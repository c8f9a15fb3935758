package tool

import "cmp"

// Toolset is a group of tools that is turned on and off as one.
type Toolset struct {
	Name string

	// Default puts it among the tools of a caller that names none.
	Default bool

	// Remote lets its tools run on another host.
	Remote bool

	// Via, if set, keeps the toolset out of every list, and lets only these
	// interfaces call it.
	Via []Via

	// Always offers it whatever tools the caller has, and while the config is broken.
	Always bool

	// SelectedAs, if set, is the toolset that a caller must have to use this one.
	SelectedAs string
}

// Internal is the toolset behind Deskrig's own commands and page.
func Internal() Toolset {
	return Toolset{Name: "internal", Remote: true, Via: []Via{ViaCLI, ViaPage}, Always: true}
}

// Workbench is a toolset that every agent has by default, on every host.
func Workbench(name string) Toolset { return Toolset{Name: name, Default: true, Remote: true} }

// Listed reports whether agents are told of the toolset.
func (s Toolset) Listed() bool { return s.Via == nil }

// Selector is the name that turns the toolset on.
func (s Toolset) Selector() string { return cmp.Or(s.SelectedAs, s.Name) }
