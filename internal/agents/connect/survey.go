package connect

import (
	"context"
	"fmt"
	"slices"

	"github.com/deskrig/deskrig/internal/base/doctor"
	"github.com/deskrig/deskrig/internal/base/fault"
)

// Status is what one config file says about Deskrig.
type Status struct {
	Name      string `json:"name"`
	Title     string `json:"title"`
	Installed bool   `json:"installed"`
	Connected bool   `json:"connected"`
	Scope     Scope  `json:"scope"`
	Path      string `json:"path"`
	// Tools is the entry's --tools.
	Tools    []string `json:"tools,omitempty"`
	Disabled bool     `json:"disabled,omitempty"`
	Custom   bool     `json:"custom,omitempty"`
	// Problem says why the file cannot be read or the entry cannot start.
	Problem string `json:"problem,omitempty"`

	client Client
	entry  Entry
}

// Survey lists each client's user files, and the project's files that have an
// entry or do not parse. It starts nothing.
func Survey(p Place) []Status {
	var all []Status
	for _, c := range Clients() {
		installed, user := c.Installed(p), c.targets(p, User)
		for _, path := range user {
			all = append(all, c.status(p, User, path, installed))
		}
		if p.Project == "" {
			continue
		}
		for _, path := range c.targets(p, Project) {
			if s := c.status(p, Project, path, installed); (s.Connected || s.Problem != "") && !slices.Contains(user, path) {
				all = append(all, s)
			}
		}
	}
	return all
}

// Connected reports whether the client has an entry that starts, in the user's files or the project's.
func (c Client) Connected(p Place) bool {
	return slices.ContainsFunc([]Scope{User, Project}, func(scope Scope) bool {
		return slices.ContainsFunc(c.targets(p, scope), func(path string) bool {
			s := c.status(p, scope, path, true)
			return s.Connected && s.Problem == ""
		})
	})
}

func (c Client) status(p Place, scope Scope, path string, installed bool) Status {
	s := Status{Name: c.Name, Title: c.Title, Installed: installed, Scope: scope, Path: path, client: c}
	f, err := load(path, c.format, c.servers)
	if err != nil {
		s.Problem = err.Error()
		return s
	}
	entry, found := c.entry(f.doc)
	s.Connected, s.Disabled, s.Custom = found, found && c.disabled(p, entry), c.custom(p, entry)
	if !found || s.Custom {
		return s
	}
	program, args := c.words(entry)
	s.Tools, s.entry.Args = toolsOf(args), serving(args)
	if s.entry.Program, err = p.Env.LookPath(p.Project, program); err != nil {
		s.Problem = fmt.Sprintf("The entry in %s starts %q, which is not there any more.", path, program)
	} else if !slices.Contains(args, "mcp") && !slices.Contains(args, "--mcp") {
		s.Problem = fmt.Sprintf("The entry in %s lacks the argument \"mcp\".", path)
	}
	return s
}

// AddTools gives a connected client more toolsets, from its next start.
func (s Status) AddTools(p Place, program string, tools ...string) error {
	if !s.Connected || s.Custom {
		return fault.New(fault.InvalidArgument, "%s has no entry made by `deskrig connect`. Add the tools to its entry or token by hand.", s.Path)
	}
	_, err := s.client.newChange(p, s.Scope, s.Path, func(change *Change) error {
		return change.connect(p, Options{Program: program, AddTools: tools})
	}).Apply()
	return err
}

// Check reports on the entry of every client that is installed or connected.
// It starts nothing but program's mcp command, since a project's file may come
// from anybody.
func Check(ctx context.Context, p Place, program string) []doctor.Finding {
	var findings []doctor.Finding
	all := Survey(p)
	for _, s := range all {
		inProject := slices.ContainsFunc(all, func(other Status) bool {
			return other.Name == s.Name && other.Scope == Project && other.Connected
		})
		if s.Connected || s.Problem != "" || (s.Installed && !inProject) {
			findings = append(findings, s.check(ctx, p, program))
		}
	}
	for _, c := range Clients() {
		connected := slices.ContainsFunc(all, func(s Status) bool { return s.Name == c.Name && s.Connected })
		if finding, has := c.CheckHooks(p, program); connected && has {
			findings = append(findings, finding)
		}
	}
	if findings == nil {
		return []doctor.Finding{{Name: "clients", Status: doctor.Warn, Detail: "No agent client was found.", Fix: "Install one, then run `deskrig connect`."}}
	}
	return findings
}

func (s Status) check(ctx context.Context, p Place, program string) doctor.Finding {
	reconnect := "Run `deskrig connect " + s.Name + "`."
	if s.Scope == Project {
		reconnect = "Run `deskrig connect --project " + s.Name + "`."
	}
	finding := func(status doctor.Status, fix, format string, args ...any) doctor.Finding {
		return doctor.Finding{Name: s.Name, Status: status, Detail: fmt.Sprintf(format, args...), Fix: fix}
	}
	switch {
	case s.Problem != "" && !s.Connected && s.Scope == Project:
		return finding(doctor.Warn, "", "%s", s.Problem)
	case s.Problem != "":
		return finding(doctor.Fail, reconnect, "%s", s.Problem)
	case !s.Connected:
		return finding(doctor.Warn, reconnect, "%s is installed, but %s has no entry for Deskrig.", s.Title, s.Path)
	case s.Disabled:
		return finding(doctor.Warn, "Switch it on in "+s.Title+".", "The entry in %s is switched off.", s.Path)
	case s.Custom:
		return finding(doctor.OK, "", "The entry in %s was set up by hand, and was not tried.", s.Path)
	case !sameFile(s.entry.Program, program):
		return finding(doctor.Warn, reconnect, "The entry in %s starts %s, not this program (%s).", s.Path, s.entry.Program, program)
	}
	tools, err := s.entry.Handshake(ctx, p)
	switch {
	case err != nil:
		return finding(doctor.Fail, "Correct the entry in "+s.Path+", or run `deskrig disconnect` and connect again.", "%s", err)
	case s.client.Sandboxes(p) && !decidesSandbox(s.entry.Args):
		return finding(doctor.Warn, reconnect, "%s sandboxes its own commands, but the entry in %s lacks --sandbox.", s.Title, s.Path)
	}
	return finding(doctor.OK, "", "%d tools, through %s.", tools, s.Path)
}
