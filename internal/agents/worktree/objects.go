package worktree

import (
	"context"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Object is one version of a file, as git has it. Where there was no file it has only a Path.
type Object struct {
	Path, Mode, ID string
	Size           int64
}

// Objects returns each of a diff's files before and after.
func (r *Repository) Objects(ctx context.Context, diff Diff) (pairs [][2]Object, err error) {
	fields, err := r.git.list(ctx, "diff-tree", "-r", "-z", "-M", "--raw", diff.from, diff.to)
	if err != nil || len(fields) == 0 {
		return nil, err
	}
	var ids strings.Builder
	for len(fields) > 1 {
		// It is ":MODE MODE ID ID STATUS" and then the path, or for a rename both.
		facts := strings.Fields(strings.TrimPrefix(fields[0], ":"))
		if len(facts) != 5 {
			return nil, errOddOutput("diff-tree")
		}
		last := 1
		if facts[4][0] == 'R' {
			last = min(2, len(fields)-1)
		}
		pair := [2]Object{{Path: fields[1]}, {Path: fields[last]}}
		for i := range pair {
			if facts[i] != "000000" {
				pair[i].Mode = facts[i]
				pair[i].ID = facts[2+i]
				ids.WriteString(pair[i].ID + "\n")
			}
		}
		pairs = append(pairs, pair)
		fields = fields[last+1:]
	}
	g := r.git
	g.input = ids.String()
	listing, err := g.run(ctx, "cat-file", "--batch-check=%(objectname) %(objectsize)")
	sizes := map[string]int64{}
	for line := range strings.SplitSeq(listing, "\n") {
		id, size, _ := strings.Cut(line, " ")
		sizes[id], _ = strconv.ParseInt(size, 10, 64) // a submodule's commit is "missing"
	}
	for i := range pairs {
		for j := range pairs[i] {
			pairs[i][j].Size = sizes[pairs[i][j].ID]
		}
	}
	return pairs, err
}

// Contents returns those of objects as git stores them, and nil for an empty id.
func (r *Repository) Contents(ctx context.Context, ids []string) ([][]byte, error) {
	contents := make([][]byte, len(ids))
	g := r.git
	g.input = strings.Join(strings.Fields(strings.Join(ids, " ")), "\n")
	if g.input == "" {
		return contents, nil
	}
	rest, err := g.run(ctx, "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		if id == "" {
			continue
		}
		header, body, _ := strings.Cut(rest, "\n")
		size, err := strconv.Atoi(header)
		if err != nil || size < 0 || size > len(body) {
			return nil, errOddOutput("cat-file")
		}
		contents[i] = []byte(body[:size])
		rest = strings.TrimPrefix(body[size:], "\n")
	}
	return contents, nil
}

// CheckedOut returns an object's content as git would write it into a worktree.
func (r *Repository) CheckedOut(ctx context.Context, w Worktree, object Object) ([]byte, error) {
	// Only --batch ends its output with a line end of its own, which is the one that run takes off.
	g := r.git.in(w.Path)
	g.input = object.ID + " " + strings.ReplaceAll(object.Path, "\n", "?") + "\n"
	output, err := g.run(ctx, "cat-file", "--batch", "--filters")
	if err != nil {
		return nil, err
	}
	header, content, _ := strings.Cut(output, "\n")
	if !strings.HasPrefix(header, object.ID+" blob ") {
		return nil, errOddOutput("cat-file")
	}
	return []byte(content), nil
}

func errOddOutput(command string) error {
	return fault.New(fault.Unavailable, "git %s gave something unexpected. Check the repository with git fsck.", command)
}
