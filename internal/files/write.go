package files

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"io/fs"
	"os"
	"strings"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/history"
)

// Write is new content for a file, or for its end.
type Write struct {
	By            history.Cause
	Path, Content string
	Append        bool
	IfVersion     string

	// Encoding and LineEnd default to those that the file has.
	Encoding, LineEnd string

	// Discard allows replacing a file that is too large to keep for undo.
	Discard bool

	// Umask is for a new file and its new folders.
	Umask spawn.Umask
}

// Written is a file after a change.
type Written struct {
	Made
	Info     fs.FileInfo
	Encoding string
	Created  bool
}

// Check refuses a write that cannot be made, before anybody is asked about it.
// It returns the number of bytes that the write would replace.
func (w *Write) Check() (replaced int64, err error) {
	if len(w.Content) > MaxContent {
		return 0, fault.New(fault.TooLarge, "The content is %d bytes; the limit is %d. Write it in parts, with append.", len(w.Content), MaxContent)
	}
	info, err := os.Lstat(w.Path)
	if err != nil {
		return 0, nofollow.RefuseTwin(w.Path, "")
	}
	if !w.Append {
		replaced = info.Size()
	}
	return replaced, wantRegular(w.Path, info)
}

// Write creates a file, replaces its content or appends to it.
func (e *Editor) Write(ctx context.Context, w Write) (*Written, error) {
	r, release, err := e.hold(ctx, w.By.Project, []string{w.Path})
	if err != nil {
		return nil, err
	}
	defer release()
	t, err := openTarget(w.Path)
	if absent(err) {
		return e.create(r, w)
	} else if err != nil {
		return nil, err
	}
	defer e.retired.release(t)
	if err := checkVersion(w.Path, t.info, w.IfVersion); err != nil {
		return nil, err
	}
	before := t.info
	// Of a file that is not held in memory, the start tells the format.
	known := min(before.Size(), 8*smallFile)
	if !w.Append && before.Size() <= MaxEditable {
		known = before.Size()
	}
	t.old, err = readRange(t.file, 0, known)
	if err != nil {
		return nil, err
	}
	written := &Written{}
	t.fresh, written.Encoding, err = w.encode(t.old)
	if err != nil {
		return nil, err
	}
	if w.Append {
		written.Made, err = appendTo(ctx, r, w.By, t)
	} else {
		written.Made, err = e.replaceContent(ctx, r, w, t)
	}
	if err != nil {
		return nil, err
	}
	written.Info = t.info
	if w.Append {
		e.history.SawEdit(w.By.Author, w.Path, before, t.info)
	} else {
		e.history.Saw(w.By.Author, w.Path, t.info)
	}
	return written, nil
}

func (e *Editor) replaceContent(ctx context.Context, r *history.Recorder, w Write, t *target) (made Made, err error) {
	before := r.Describe(w.Path, t.info)
	switch size := t.info.Size(); {
	case size <= MaxEditable:
		before, err = r.KeepRead(w.Path, t.info, t.old)
	case e.CanKeep(size):
		before, err = r.Keep(ctx, w.Path, t.info, 0)
	case !w.Discard:
		err = errGrewTooLarge(w.Path)
	}
	if err == nil && w.IfVersion == "" {
		err = r.CheckSeen(w.By, w.Path, t.info, before)
	}
	if err != nil {
		return Made{}, err
	}
	if !before.Held() {
		return Made{Paths: []string{w.Path}}, t.replace(t.fresh)
	}
	change := newChange(w.By, "write", w.Path)
	change.Entries = []history.Entry{{Path: w.Path, Before: before}}
	return rewrite(r, change, t)
}

func (e *Editor) create(r *history.Recorder, w Write) (*Written, error) {
	if w.IfVersion != "" {
		return nil, fault.New(fault.Conflict, "%s has been removed since version %.40s. To create it, leave out if_version.", w.Path, w.IfVersion)
	}
	data, encoding, err := w.encode(nil)
	if err != nil {
		return nil, err
	}
	parents, err := missingParents(w.Path)
	if err != nil {
		return nil, err
	}
	written := &Written{Encoding: encoding, Created: true}
	r.BeforeMaking(parents)
	err = withParents(parents, w.Umask, func() (err error) {
		written.Made, err = recordCreation(r, w, parents, data)
		return err
	})
	if err != nil {
		return nil, err
	}
	written.Info, err = os.Lstat(w.Path)
	if err != nil {
		return nil, err
	}
	e.history.Saw(w.By.Author, w.Path, written.Info)
	return written, nil
}

// recordCreation writes the file under its temporary name first, since only then is its mode known.
func recordCreation(r *history.Recorder, w Write, parents []string, data []byte) (made Made, err error) {
	var after history.State
	err = writeBeside(w.Path, w.Umask.Narrow(0o666), bytes.NewReader(data), func(file *os.File) error {
		w.Umask.Widen(file, 0o666)
		info, err := file.Stat()
		if err == nil {
			after, err = r.KeepNew(history.StateOf(info), data)
		}
		return cmp.Or(err, settle(file))
	})
	if err != nil {
		return Made{}, err
	}
	change := newChange(w.By, "create", w.Path)
	change.Entries = append(added(parents), history.Entry{Path: w.Path, After: after})
	made, err = record(r, change, false, func() error { return putInPlace(w.Path, false) })
	if err != nil {
		_ = nofollow.Remove(tempFor(w.Path))
	}
	return made, err
}

func appendTo(ctx context.Context, r *history.Recorder, by history.Cause, t *target) (Made, error) {
	file, _, err := openRegular(t.path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return Made{}, err
	}
	defer file.Close()
	entry, err := r.KeepAppend(ctx, t.path, t.info, t.fresh)
	if err != nil {
		return Made{}, err
	}
	change := newChange(by, "append", t.path)
	change.Entries = []history.Entry{entry}
	size := t.info.Size()
	return record(r, change, false, func() error {
		n, err := file.Write(t.fresh)
		now, statErr := file.Stat()
		// What another program has appended meanwhile is not ours to cut.
		if err != nil && n > 0 && (statErr != nil || now.Size() != size+int64(n) || file.Truncate(size) != nil) {
			return halfDone{err}
		}
		if statErr == nil {
			t.info = now
		}
		if statErr == nil && now.Size() == size+int64(n) {
			change.Entries[0].After.Version = history.StateOf(now).Version
		}
		return err
	})
}

// encode returns the bytes to store, in the format of the file's old content.
func (w *Write) encode(old []byte) (data []byte, encoding string, err error) {
	if strings.EqualFold(w.Encoding, Base64) {
		if data, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(w.Content, "=\r\n")); err != nil {
			return nil, "", fault.New(fault.InvalidArgument, "The content is not base64 (%w). For text, leave out encoding.", err)
		}
		return data, Base64, nil
	}
	f, isText, _ := formatOf(old, "")
	if !isText {
		f = format{lineEnd: "\n"}
	}
	marked := f.mark > 0
	if w.Encoding != "" {
		named, _, err := formatOf(old, w.Encoding)
		if err != nil {
			return nil, "", err
		}
		if named.Name() != f.Name() {
			if w.Append && len(old) > 0 && (marked || named.Unit() != f.Unit()) {
				return nil, "", fault.New(fault.InvalidArgument, "The file is in %s, and text in %s after it would be unreadable. Leave out encoding.", f.Name(), named.Name())
			}
			// Without a mark, few programs would know UTF-16 for what it is.
			f.Charset, marked = named.Charset, named.Unit() > 1
		}
		f.Uncertain = false
		marked = marked || strings.EqualFold(w.Encoding, "utf-8-bom") || strings.EqualFold(w.Encoding, "utf-8-sig")
	}
	text := withLineEnd(w.Content, f.lineEnd)
	if w.LineEnd != "" {
		text = withLineEnd(withoutCRLF(w.Content), w.LineEnd)
	}
	if data, err = f.Encode(text); marked && (!w.Append || len(old) == 0) && !bytes.HasPrefix(data, f.Mark()) {
		data = append(f.Mark(), data...)
	}
	return data, f.Name(), err
}

// Preview describes a write for a person who is asked to allow it.
func (w *Write) Preview(limit int) string {
	if strings.EqualFold(w.Encoding, Base64) {
		return "Binary content."
	}
	var old string
	if file, info, err := openRegular(w.Path, os.O_RDONLY); err == nil {
		defer file.Close()
		if !w.Append && info.Size() > MaxContent {
			old = "(the whole of a large file)\n"
		} else if data, err := readRange(file, 0, min(info.Size(), MaxContent)); err == nil && !w.Append {
			old = withoutCRLF(charset.Text(data))
		}
	}
	before, after := []byte(old), []byte(withoutCRLF(w.Content))
	start, end := commonEnds(before, after)
	text, omitted := diff(before, after, []region{{start, len(after) - end, len(after) - len(before)}}, FullContext, limit)
	return heading(w.Path, FullContext) + text + strings.Repeat("(and more)\n", omitted)
}

func checkVersion(path string, info fs.FileInfo, want string) error {
	if have := Version(info); want != "" && want != have {
		return fault.New(fault.Conflict, "%s has changed since version %.40s, so it was left alone. Read it again.", path, want)
	}
	return nil
}

func errGrewTooLarge(path string) error {
	return fault.New(fault.Conflict, "%s has grown too large to keep for undo, so it was left alone. Call again.", path)
}
