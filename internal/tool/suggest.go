package tool

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// synonyms gives, for a word in other tools' argument names, the names that ours
// use for it, the likeliest first.
var synonyms = map[string][]string{
	"cmd": {"command"}, "script": {"command"}, "code": {"command"},
	"file": {"path"}, "filename": {"path"}, "filepath": {"path"}, "paths": {"also"}, "files": {"also"},
	"dir": {"cwd", "path"}, "directory": {"cwd", "path"}, "workdir": {"cwd"}, "folder": {"cwd", "path"},
	"contents": {"content"}, "text": {"content", "message"}, "data": {"content", "text"}, "input": {"text", "stdin"},
	"search": {"old", "pattern"}, "find": {"old"}, "replace": {"new"}, "replacement": {"new"},
	"query": {"pattern", "keyword"}, "regex": {"pattern"}, "include": {"glob"},
	"source": {"from"}, "src": {"from"}, "destination": {"to"}, "dest": {"to"}, "dst": {"to"}, "target": {"to"},
	"session": {"session_id"}, "id": {"session_id", "undo_id", "task_id"}, "environment": {"env"},
	"timeout": {"wait"}, "background": {"async"}, "head": {"lines"},
}

// suggest names the argument that a caller meant by an unknown one: the same
// name spelt another way, a part of it (file_path), a synonym (cmd), or else the
// nearest in spelling.
func (s *Schema) suggest(unknown string) string {
	var words []string
	for _, word := range regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`).FindAllString(fmt.Sprintf("%.80s", unknown), -1) {
		words = append(words, strings.ToLower(word))
	}
	candidates := slices.Concat([]string{strings.Join(words, "_")}, words)
	for _, word := range words {
		candidates = append(candidates, synonyms[word]...)
	}
	for _, candidate := range candidates {
		if s.Properties[candidate] != nil {
			return fmt.Sprintf("Did you mean %q?", candidate)
		}
		for _, list := range s.Order {
			if items := s.Properties[list].Items; items != nil && items.Properties[candidate] != nil {
				return fmt.Sprintf("Did you mean %q, in an item of %q?", candidate, list)
			}
		}
	}
	return fault.Suggest(unknown, s.Order)
}
