package clientrules

import (
	"os"
	"slices"
	"strings"
	"sync"
)

// Set is all the rules that bind one client in one place. It is never modified.
type Set struct {
	// Name is the client's word in the config, and Client its name as a person knows it.
	Name, Client string

	// source is what is sent to other hosts, and place where it was read.
	source  []List
	place   Place
	encoded func() string

	lists []matcherList
	acts  Act
}

type matcherList struct {
	matchers  []*matcher
	inherited bool
}

func newSet(name, client string, lists []List, place Place) *Set {
	set := &Set{Name: name, Client: client, place: place}
	set.encoded = sync.OnceValue(set.encode)
	for _, list := range lists {
		if place.ToolsReplaced {
			list.Rules = slices.DeleteFunc(list.Rules, func(rule Rule) bool { return rule.WholeTool })
		}
		// Exceptions at the end are exceptions to nothing.
		for len(list.Rules) > 0 && list.Rules[len(list.Rules)-1].Decision == Allow {
			list.Rules = list.Rules[:len(list.Rules)-1]
		}
		if len(list.Rules) > 0 {
			set.source = append(set.source, list)
			set.add(list)
		}
	}
	return set
}

func (s *Set) add(list List) {
	ready := matcherList{inherited: list.Inherited}
	for i := range list.Rules {
		rule := &list.Rules[i]
		m, err := newMatcher(rule)
		switch {
		case err == nil:
			ready.matchers = append(ready.matchers, m)
		case rule.Decision != Allow:
			// In a list of its own, where it cannot hide a tighter rule.
			s.add(List{Rules: []Rule{rule.withoutPattern().unclear("%v", err)}})
		}
		if rule.Decision != Allow {
			s.acts |= rule.Acts
		}
	}
	s.lists = append(s.lists, ready)
}

// Binds reports whether any rule restricts one of these acts.
func (s *Set) Binds(acts Act) bool { return s.acts&acts != 0 }

// Rules returns the rules that deny or ask, each once.
func (s *Set) Rules() (rules []*Rule) {
	seen := map[[2]string]bool{}
	for _, list := range s.lists {
		for _, m := range list.matchers {
			if key := [2]string{m.File, m.Text}; m.Decision != Allow && !seen[key] {
				seen[key] = true
				rules = append(rules, m.Rule)
			}
		}
	}
	return rules
}

// Use is the circumstances of an act.
type Use struct {
	// ByCommand is true for a path that a command uses, false for a file tool's.
	ByCommand  bool
	PowerShell bool
}

func (u Use) admits(m *matcher, act Act) bool {
	exempt := (m.FileTools && u.ByCommand) || (m.PowerShell && !u.PowerShell)
	return m.Acts&act != 0 && !exempt
}

// tighter returns the rule that restricts more, or nil if neither does.
func tighter(a, b *Rule) *Rule {
	if b == nil || b.Decision == Allow || (a != nil && a.Decision >= b.Decision) {
		return a
	}
	return b
}

// Path returns the rule that denies or asks about an act on an absolute path, or nil.
func (s *Set) Path(act Act, path string, use Use) (found *Rule) {
	if !s.Binds(act) {
		return nil
	}
	name := normal(path)
	isFolder := func() bool {
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	}
	withSlash := name + "/"
	for _, list := range s.lists {
		var room [8]*matcher
		likely := room[:0]
		for _, m := range list.matchers {
			if use.admits(m, act) && strings.Contains(withSlash, m.literal) {
				likely = append(likely, m)
			}
		}
		if len(likely) == 0 {
			continue
		}
		found = tighter(found, firstOnPath(likely, name, isFolder))
		for end := strings.LastIndexByte(name, '/'); list.inherited && end > 0; end = strings.LastIndexByte(name[:end], '/') {
			found = tighter(found, firstOnPath(likely, name[:end], func() bool { return true }))
		}
	}
	return found
}

func firstOnPath(matchers []*matcher, name string, isFolder func() bool) *Rule {
	for _, m := range matchers {
		if strings.Contains(name, strings.TrimSuffix(m.literal, "/")) && m.matchesPath(name, isFolder) {
			return m.Rule
		}
	}
	return nil
}

// Text is one way to read a command.
type Text struct {
	Text string
	Kind TextKind
}

// TextKind says which rules a text is for.
type TextKind int

const (
	// Given is one command, as the client itself would see it.
	Given TextKind = iota

	// Derived is another spelling of one, or what it runs in turn. A rule for all
	// commands passes it over: a person who allows `npx tsc` means tsc too.
	Derived

	// Line is the whole of what was sent, which may be several commands.
	Line

	// Start is a command up to the first part that cannot be known.
	Start
)

// Command returns the rule that denies or asks about a command, or nil.
func (s *Set) Command(text Text, use Use) (found *Rule) {
	for _, list := range s.lists {
		i := slices.IndexFunc(list.matchers, func(m *matcher) bool { return use.admits(m, Run) && m.matchesCommand(text) })
		if i >= 0 {
			found = tighter(found, list.matchers[i].Rule)
		}
	}
	return found
}

func (m *matcher) matchesCommand(text Text) bool {
	isException := m.Decision == Allow
	switch {
	case text.Kind == Start && !isException:
		return m.mayMatch(text.Text)
	case text.Kind == Line && !m.Line && !isException:
		return false
	case m.coversAll():
		return text.Kind == Given || isException
	}
	return m.matchesText(text.Text)
}
