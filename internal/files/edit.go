package files

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/history"
)

const (
	maxEdits   = 1000
	maxMatches = 1 << 20

	// A change that is repeated so often in a file is shown once.
	manyRepeats = 3

	// Edits of more bytes than this run one at a time, to bound their memory.
	largeEdit = 16 << 20
)

// Edit replaces text, which is matched with \n for any line end.
type Edit struct {
	// Name is what the diff and errors call the file at Path.
	Path, Name string
	Old, New   string
	All        bool
}

// Edits is a list of edits. Each sees the result of those before.
type Edits struct {
	By       history.Cause
	List     []Edit
	Encoding string
	DryRun   bool

	// Path is the file that IfVersion and Edited.Written are about.
	Path, IfVersion string

	// Context is the lines around each change in the diff. Limit bounds it, in bytes.
	Context, Limit int
}

// Edited is the outcome of Edits.
type Edited struct {
	Written
	Replaced int

	// Diff is a unified diff. Omitted counts the changes that the limit left out.
	Diff    string
	Omitted int
}

// editing is one file's part in Edits.
type editing struct {
	*target
	name string

	// edits are indexes in the list.
	edits []int
}

// Edit applies all the edits or none, and changes no byte outside their spans.
func (e *Editor) Edit(ctx context.Context, req Edits) (*Edited, error) {
	if err := req.Check(); err != nil {
		return nil, err
	}
	if !req.DryRun {
		unlock, err := e.lockContent(ctx, req.Paths()...)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	files, main, err := req.open()
	var size int64
	for _, file := range files {
		size += file.info.Size()
		defer e.retired.release(file.target)
	}
	if err != nil {
		return nil, err
	}
	if size > largeEdit {
		e.largeEdits.Lock()
		defer e.largeEdits.Unlock()
		collectIfLarge(size)
	}
	result := &Edited{}
	var text strings.Builder
	for _, file := range files {
		length := int(file.info.Size())
		file.old, err = readInto(borrow(length)[:length], file.file, 0)
		if err != nil {
			return nil, err
		}
		defer giveBack(file.old)
		doc, err := req.apply(ctx, file.old, file.name, file.edits)
		if err != nil {
			return nil, err
		}
		file.fresh = doc.raw
		if doc.replaced > 0 { // so it is a copy
			defer giveBack(file.fresh)
		}
		result.Replaced += doc.replaced
		if file == main {
			result.Encoding = doc.Name()
		}
		title := ""
		if len(files) > 1 || req.Context > 0 {
			title = heading(file.name, req.Context)
		}
		if room := req.Limit - text.Len() - len(title); room > 0 && result.Omitted == 0 {
			describe := diff
			if req.Context == 0 && doc.replaced-len(file.edits) >= manyRepeats {
				describe = briefDiff
			}
			hunks, omitted := describe(doc.original, doc.text, doc.changed, req.Context, room)
			text.WriteString(title + hunks)
			result.Omitted = omitted
		} else {
			result.Omitted += len(doc.changed)
		}
	}
	if !req.DryRun {
		result.Made, err = e.recordEdits(ctx, req, files)
	}
	if main != nil {
		result.Info = main.info
	}
	result.Diff = text.String()
	return result, err
}

func (e *Editor) recordEdits(ctx context.Context, req Edits, files []*editing) (Made, error) {
	r, err := e.history.Record(ctx, req.By.Project, req.Paths()...)
	if err != nil {
		return Made{}, err
	}
	defer r.Close()
	change := newChange(req.By, "edit", files[0].path)
	var targets []*target
	var infos []fs.FileInfo
	for _, file := range files {
		before, err := r.KeepRead(file.path, file.info, file.old)
		if err != nil {
			return Made{}, err
		}
		change.Entries = append(change.Entries, history.Entry{Path: file.path, Before: before})
		targets = append(targets, file.target)
		infos = append(infos, file.info)
	}
	made, err := rewrite(r, change, targets...)
	if err != nil {
		return Made{}, err
	}
	for i, file := range files {
		e.history.SawEdit(req.By.Author, file.path, infos[i], file.info)
	}
	return made, nil
}

// collectIfLarge frees the last copies of a file before more are made. Left to
// itself, the collector lets the heap grow to twice what is in use.
func collectIfLarge(size int64) {
	if size > largeEdit {
		runtime.GC()
	}
}

// Check refuses edits that cannot be made, whatever the files hold.
func (req *Edits) Check() error {
	size := 0
	for i, edit := range req.List {
		if size += len(edit.Old) + len(edit.New); edit.Old == "" {
			return fault.New(fault.InvalidArgument, "Edit %d has an empty old. Give the text to replace, or use file_write.", i+1)
		}
	}
	if len(req.List) == 0 {
		return fault.New(fault.InvalidArgument, "There are no edits. Give at least one, with old and new.")
	}
	if len(req.List) > maxEdits || size > MaxContent {
		return fault.New(fault.TooLarge, "A call may have %d edits and %d bytes of text. Split it.", maxEdits, MaxContent)
	}
	return nil
}

// Paths returns each path that is edited, once.
func (req *Edits) Paths() (paths []string) {
	for _, edit := range req.List {
		if !slices.Contains(paths, edit.Path) {
			paths = append(paths, edit.Path)
		}
	}
	return paths
}

// open returns the files, also beside an error, and the one at req.Path. Two
// names for one file share its edits.
func (req *Edits) open() (files []*editing, main *editing, err error) {
	byPath, size := map[string]*editing{}, int64(0)
	for i, edit := range req.List {
		file := byPath[edit.Path]
		if file == nil {
			t, err := openTarget(edit.Path)
			if err != nil {
				return files, nil, err
			}
			if same := slices.IndexFunc(files, func(f *editing) bool { return os.SameFile(f.info, t.info) }); same >= 0 {
				file = files[same]
				t.file.Close()
			} else {
				file = &editing{target: t, name: edit.Name}
				files, size = append(files, file), size+t.info.Size()
			}
			byPath[edit.Path] = file
		}
		if file.edits = append(file.edits, i); size > MaxEditable {
			return files, nil, fault.New(fault.TooLarge, "With %s, the files to edit have %d bytes; the limit is %d. Use a command such as sed.", edit.Name, size, MaxEditable)
		}
	}
	if main = byPath[req.Path]; main != nil {
		err = checkVersion(req.Path, main.info, req.IfVersion)
	} else if req.IfVersion != "" {
		err = fault.New(fault.InvalidArgument, "if_version is about %s, which no edit changes. Leave it out, or give an edited file as path.", req.Path)
	}
	return files, main, err
}

// apply makes some of the edits in one file's content.
func (req *Edits) apply(ctx context.Context, raw []byte, name string, edits []int) (*document, error) {
	f, isText, err := formatOf(raw, req.Encoding)
	if err != nil {
		return nil, err
	}
	if !isText {
		return nil, fault.New(fault.InvalidArgument, "%s is not text. To edit it all the same, name an encoding.", name)
	}
	doc := &document{format: f, name: name}
	if len(raw) > doc.maxSize() {
		return nil, fault.New(fault.TooLarge, "%s has %d bytes; in %s the limit for an edit is %d. Use a command such as sed.", name, len(raw), f.Name(), doc.maxSize())
	}
	doc.set(raw)
	doc.original, doc.buffer = doc.text, nil
	list := make([]Edit, len(edits))
	for at, i := range edits {
		list[at] = req.List[i]
	}
	// A batch that comes to little has cost a pass, so the next is not tried at once.
	for done, nextBatch := 0, 0; done < len(list); {
		collectIfLarge(int64(len(doc.decoded)))
		made := 0
		if done >= nextBatch {
			made, err = doc.applyBatch(list[done:])
			nextBatch = done + max(made+1, 2*leastBatch)
		}
		if made == 0 {
			made = 1
			err = doc.apply(list[done], req.nameOfOld(edits[done]))
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		done += made
	}
	return doc, nil
}

func (req *Edits) nameOfOld(edit int) string {
	if len(req.List) == 1 {
		return "old"
	}
	return fmt.Sprintf("the old of edit %d", edit+1)
}
