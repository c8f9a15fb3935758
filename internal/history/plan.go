package history

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/parallel"
	"github.com/deskrig/deskrig/internal/base/realpath"
)

// Plan is what undoing a selection would do to the files as they are.
type Plan struct {
	// Entries go from what is there to what is wanted, with a folder before what is in it.
	Entries []Entry
	Left    []Left

	// Head is set if a commit was checked out before the changes, and another is now.
	Head *HeadMove

	selection *Selection
}

// Left is a path that an undo leaves as it is, or that a patch leaves out.
type Left struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// HeadMove has two commits.
type HeadMove struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// UndoOptions is how a plan is made.
type UndoOptions struct {
	// Force takes a change back also where later work overlaps it.
	Force bool

	// Writers maps those of some files that are open for writing to the process.
	Writers func(paths []string) (map[string]string, error)
}

// planner is a rewind that starts from the disk.
type planner struct {
	*rewind
	recorder *Recorder
	ctx      context.Context
}

// PlanUndo changes no file. The recorder must be for the selection's paths.
func (r *Recorder) PlanUndo(ctx context.Context, s *Selection, options UndoOptions) (*Plan, error) {
	if err := r.history.checkStillDue(s); err != nil {
		return nil, err
	}
	p := &planner{rewind: r.history.newRewind(s), recorder: r, ctx: ctx}
	if err := p.readDisk(); err != nil {
		return nil, err
	}
	inUse, err := p.leaveOpenFiles(options.Writers)
	if err != nil {
		return nil, err
	}
	if err := p.all(s); err != nil {
		return nil, err
	}
	p.leaveWhatIsNotHeld()
	p.addParents()
	p.settleFolders()
	if len(p.conflicts) > 0 && !options.Force {
		return nil, p.errConflict(s)
	}
	if err := p.keepWhatGoes(); err != nil {
		return nil, err
	}
	plan := &Plan{Entries: p.entries(), Left: p.left(), Head: r.headMove(s), selection: s}
	if len(plan.Entries) == 0 && inUse != nil {
		return nil, fault.New(fault.Busy, "Nothing was put back in %s, since %s. Stop that, and undo again.", inUse.Path, inUse.Reason)
	}
	return plan, nil
}

// checkStillDue stops the second of two undos that selected the same change.
func (h *History) checkStillDue(s *Selection) error {
	if s.older != nil {
		return h.checkOlderStillDue(s.older)
	}
	v, err := h.view()
	if err != nil {
		return err
	}
	defer v.close()
	if slices.ContainsFunc(s.parts, func(p part) bool { return len(v.undos[p.change.seq]) != p.undos }) {
		return errUndoneAlready(s.Latest.ID)
	}
	return nil
}

// at returns a path's place, which it reads from the disk if it is new. Below a
// link there is nothing, whatever its target holds.
func (p *planner) at(path string) *place {
	if known := p.places[path]; known != nil {
		return known
	}
	fresh := &place{}
	if p.hasFolderAbove(path) {
		p.read(path, fresh, false)
	}
	p.places[path] = fresh
	return fresh
}

func (p *planner) hasFolderAbove(path string) bool {
	dir := filepath.Dir(path)
	return dir == path || p.at(dir).now.Kind == Folder
}

func (p *planner) read(path string, at *place, withContent bool) {
	at.now = State{}
	info, err := os.Lstat(path)
	if err == nil {
		at.now = p.recorder.Describe(path, info)
	}
	if err == nil && at.now.Kind == Absent {
		at.left = "a device, socket or FIFO is there now"
	}
	if err == nil && at.skip > info.Size() {
		at.left = "it has been cut short since"
	} else if err == nil && (withContent || at.skip > 0) {
		at.now, _ = p.recorder.Keep(p.ctx, path, info, at.skip) // its gap tells of a failure
	}
	if err != nil && !IsAbsent(err) {
		at.left = Unreadable.String()
	}
	at.wanted = at.now
}

// readDisk fills in the places that the selection names, side by side.
func (p *planner) readDisk() error {
	paths := slices.SortedFunc(maps.Keys(p.places), comparePaths)
	_ = parallel.For(len(paths), func(i int) error {
		at := p.places[paths[i]]
		p.read(paths[i], at, at.now.Held())
		return nil
	})
	spellings := map[string]int{}
	for _, path := range paths {
		spellings[realpath.Key(path)]++
	}
	for _, path := range paths {
		if !p.hasFolderAbove(path) || (spellings[realpath.Key(path)] > 1 && !isSpelledSo(path)) {
			*p.places[path] = place{skip: p.places[path].skip}
		}
		if at := p.places[path]; at.skip > 0 && at.now.Kind != File {
			at.left = "it has been removed since"
		}
	}
	return p.ctx.Err()
}

// isSpelledSo tells "a" from "A" on a disk that answers to both.
func isSpelledSo(path string) bool {
	entries, _ := nofollow.ReadDir(filepath.Dir(path))
	return slices.ContainsFunc(entries, func(e nofollow.Entry) bool { return e.Name == filepath.Base(path) })
}

// leaveOpenFiles returns one of them, if there is any.
func (p *planner) leaveOpenFiles(writers func([]string) (map[string]string, error)) (example *Left, err error) {
	var paths []string
	for path, at := range p.places {
		if at.now.Kind == File && at.left == "" {
			paths = append(paths, path)
		}
	}
	open, err := writers(paths)
	for path, process := range open {
		example = &Left{Path: path, Reason: "process " + process + " has it open for writing"}
		p.places[path].left = example.Reason
	}
	return example, err
}

// leaveWhatIsNotHeld spares what only has to be moved back.
func (p *planner) leaveWhatIsNotHeld() {
	sources := Renames(p.entries())
	for path, at := range p.places {
		gap := at.wanted.Gap
		if gap == NoGap || at.left != "" || sources[path] != "" {
			continue
		}
		unchanged := at.now.SameContent(at.wanted) || (gap.Omitted() && at.now.Kind == at.wanted.Kind)
		if !unchanged {
			at.left = gap.String()
		}
		at.wanted = at.now
	}
}

// addParents makes room for what returns.
func (p *planner) addParents() {
	for _, e := range p.entries() {
		if e.After.Kind != Absent {
			p.needFolder(filepath.Dir(e.Path), p.places[e.Path].change)
		}
	}
}

// needFolder returns the mode of a folder, which a new one takes from that above it.
func (p *planner) needFolder(dir string, c *Change) fs.FileMode {
	at := p.at(dir)
	if at.wanted.Kind == Folder || dir == filepath.Dir(dir) {
		return at.wanted.Mode
	}
	if at.wanted.Kind != Absent {
		p.conflicts = append(p.conflicts, conflict{dir, c})
	}
	above := p.needFolder(filepath.Dir(dir), c)
	at.wanted = at.now
	if at.now.Kind != Folder {
		at.wanted = State{Kind: Folder, Mode: above & 0o775, UID: uint32(os.Getuid()), GID: uint32(os.Getgid())}
	}
	return at.wanted.Mode
}

// settleFolders lets a folder go only if it would be empty. One that has to make
// way for a file is a conflict.
func (p *planner) settleFolders() {
	for _, e := range slices.Backward(p.entries()) {
		if e.Before.Kind != Folder || e.After.Kind == Folder {
			continue
		}
		at := p.places[e.Path]
		staying := p.staying(e.Path)
		switch {
		case len(staying) == 0:
		case e.After.Kind != Absent:
			p.conflicts = append(p.conflicts, conflict{staying[0], at.change})
			p.clear(staying)
		case slices.ContainsFunc(staying, p.isExplained):
			at.wanted = at.now
		default:
			at.left = "it holds other files now"
		}
	}
}

// isExplained reports whether what stays has been named as left, or is on the way to that.
func (p *planner) isExplained(path string) bool {
	at := p.places[path]
	return at != nil && (at.left != "" || at.change != nil)
}

// staying returns what would still be in a folder.
func (p *planner) staying(dir string) (paths []string) {
	entries, _ := nofollow.ReadDir(dir) // removing it will then fail, and say why
	for _, entry := range entries {
		path := join(dir, entry.Name)
		if at := p.places[path]; at == nil || at.left != "" || at.wanted.Kind != Absent {
			paths = append(paths, path)
		}
	}
	return paths
}

func (p *planner) clear(paths []string) {
	for _, path := range paths {
		at := p.at(path)
		at.wanted = State{}
		if at.now.Kind == Folder {
			p.clear(p.staying(path))
		}
	}
}

// keepWhatGoes copies what the undo would overwrite and history lacks, so that it can be undone in turn.
func (p *planner) keepWhatGoes() error {
	entries := p.entries()
	moves := map[string]bool{}
	for _, from := range Renames(entries) {
		moves[from] = true
	}
	anyLeft := false
	for _, e := range entries {
		if e.Before.Gap == NoGap || moves[e.Path] || e.Before.SameContent(e.After) {
			continue
		}
		at := p.places[e.Path]
		info, err := os.Lstat(e.Path)
		if err != nil {
			return err
		}
		at.now, err = p.recorder.Keep(p.ctx, e.Path, info, at.skip)
		if at.now.Gap == StoreFull {
			return err
		}
		if err != nil {
			at.left = "what is there now would be lost: " + at.now.Gap.String()
			anyLeft = true
		}
	}
	if anyLeft {
		p.settleFolders()
	}
	return nil
}

func (w *rewind) left() (left []Left) {
	for path, at := range w.places {
		if at.left != "" {
			left = append(left, Left{Path: path, Reason: at.left})
		}
	}
	slices.SortFunc(left, func(a, b Left) int { return comparePaths(a.Path, b.Path) })
	return left
}

// Conflict is a path of a CONFLICT, with the later change to it if history has seen one.
type Conflict struct {
	Path  string `json:"path"`
	Later string `json:"undo_id,omitempty"`
	By    string `json:"by,omitempty"`
}

func (p *planner) errConflict(s *Selection) error {
	const named = 10
	v, err := p.history.view()
	if err != nil {
		return err
	}
	defer v.close()
	slices.SortStableFunc(p.conflicts, func(a, b conflict) int { return comparePaths(a.path, b.path) })
	all := slices.CompactFunc(p.conflicts, func(a, b conflict) bool { return a.path == b.path })
	unselected := func(c *Change) bool {
		return !slices.ContainsFunc(s.parts, func(p part) bool { return p.change.seq == c.seq })
	}
	var listed []Conflict
	who := "something that history did not see"
	for i, each := range all[:min(named, len(all))] {
		listed = append(listed, Conflict{Path: each.path})
		later := v.lastChangeTo(each.path, each.change.seq, unselected)
		if later == nil {
			continue
		}
		listed[i].Later = p.history.id(later.group())
		listed[i].By = later.By()
		if i == 0 {
			who = v.describe(later)
		}
	}
	others := ""
	if len(all) > 1 {
		others = fmt.Sprintf(" That goes for %d paths in all.", len(all))
	}
	return fault.New(fault.Conflict, "%s has since been changed in the same place by %s.%s Nothing was put back. "+
		"Undo that change first, or use `deskrig undo --force`, which can itself be undone.", all[0].path, who, others).
		With("conflicts", listed)
}

func (r *Recorder) headMove(s *Selection) *HeadMove {
	oldest := s.parts[len(s.parts)-1].change
	for _, t := range slices.Backward(r.trees) {
		if oldest.Head == "" || !within(t.root, oldest.scope) {
			continue
		}
		if now := t.head.of(t.root); now != "" && now != oldest.Head {
			return &HeadMove{From: oldest.Head, To: now}
		}
		break
	}
	return nil
}

// Change returns the record of carrying the plan out.
func (plan *Plan) Change(cause Cause) *Change {
	cause.Action = ActionUndo
	c := &Change{Cause: cause, Entries: plan.Entries}
	if plan.selection.older != nil {
		c.Older = plan.selection.older.ID
		return c
	}
	left := map[string]bool{}
	for _, each := range plan.Left {
		left[each.Path] = true
	}
	for _, p := range plan.selection.parts {
		if p.change.isMadeUp() {
			c.Undoes = append(c.Undoes, p.change.Undoes...)
			continue
		}
		ref := reference{Seq: p.change.seq, Settles: p.whole, Entries: []int{}}
		for _, i := range p.places {
			if e := &p.change.Entries[i]; !left[e.Path] || e.omitted() || (!e.counts() && e.Before.Kind == Absent) {
				ref.Entries = append(ref.Entries, i)
			}
		}
		if len(ref.Entries) == len(p.change.Entries) {
			ref.Entries = nil
		}
		c.Undoes = append(c.Undoes, ref)
	}
	return c
}

// Paths returns the files and links that the plan changes or, without any, the folders.
func (plan *Plan) Paths() []string { return changedPaths(plan.Entries) }
