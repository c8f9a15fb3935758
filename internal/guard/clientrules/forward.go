package clientrules

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The folders of a sent rule start with one of these, or else are absolute.
const (
	inProject = "."
	inHome    = "~"
)

type sentSet struct {
	Name   string `json:"name"`
	Client string `json:"client"`
	Lists  []List `json:"lists"`
}

// Encode spells sets for another host, which alone knows a call's real paths. What
// a rule says of the project holds for the caller's folder there, and what it says of
// the home folder for that account's.
func Encode(sets []*Set) string {
	if len(sets) == 0 {
		return ""
	}
	parts := make([]string, len(sets))
	for i, set := range sets {
		parts[i] = set.encoded()
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func (s *Set) encode() string {
	home := filepath.ToSlash(s.place.Env.Home())
	portable := func(folder string) string {
		isOpen := folder == s.place.Project || folder == s.place.Dir || slices.Contains(s.place.Roots, folder)
		if isOpen && filepath.ToSlash(folder) != home {
			return inProject
		}
		folder = filepath.ToSlash(folder)
		if rest, ok := below(home, folder); ok {
			return inHome + "/" + rest
		}
		return folder
	}
	text, _ := json.Marshal(sentSet{s.Name, s.Client, withFolders(s.source, portable)}) // it holds nothing that can fail
	return string(text)
}

// withFolders returns a copy of lists in which each folder has been replaced.
func withFolders(lists []List, replace func(string) string) []List {
	lists = slices.Clone(lists)
	for i := range lists {
		lists[i].Rules = slices.Clone(lists[i].Rules)
		for j := range lists[i].Rules {
			rule := &lists[i].Rules[j]
			for _, folder := range []*string{&rule.Base, &rule.Except} {
				if *folder != "" {
					*folder = replace(*folder)
				}
			}
		}
	}
	return lists
}

// Forwarded returns the sets that Encode spelled on another machine, as they hold in a place here.
func (s *Source) Forwarded(encoded string, place Place) (sets []*Set) {
	if encoded == "" {
		return nil
	}
	key := sourceKey{home: place.Env.Home(), project: place.Project, dir: place.Dir, forwarded: encoded}
	if last := s.recall(key); last != nil {
		return last.sets
	}
	var sent []sentSet
	if err := json.Unmarshal([]byte(encoded), &sent); err != nil {
		unread := Rule{Acts: anyAct, File: "the caller's machine"}.unclear("%v", err)
		sent = []sentSet{{Client: "the client", Lists: []List{{Rules: []Rule{unread}}}}}
	}
	for _, each := range sent {
		for _, dir := range distinct([]string{place.Project, place.Dir}) {
			local := func(folder string) string {
				first, rest, _ := strings.Cut(folder, "/")
				switch first {
				case inProject:
					return filepath.Join(dir, rest)
				case inHome:
					return filepath.Join(place.Env.Home(), rest)
				}
				return filepath.FromSlash(folder)
			}
			sets = append(sets, newSet(each.Name, each.Client, withFolders(each.Lists, local), place))
		}
	}
	s.remember(key, &reading{sets: sets, at: time.Now()})
	return sets
}
