package files

import (
	"bytes"
	"context"
	"encoding/base64"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/deskrig/deskrig/internal/base/charset"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/history"
)

// Write is new content for a file, or for its end.
type Write struct {
	Path, Caller, Content string
	Append                bool
	IfVersion             string

	// Encoding and LineEnd default to those that the file has.
	Encoding, LineEnd string

	// Discard allows replacing a file that is too large to keep for undo.
	Discard bool
}

// Written is a file after a change. UndoID is empty if nothing was kept.
type Written struct {
	Info     fs.FileInfo
	Encoding string
	UndoID   string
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
	unlock, err := e.lockContent(ctx, w.Path)
	if err != nil {
		return nil, err
	}
	defer unlock()
	change := &history.Change{Caller: w.Caller, Action: "write", Path: w.Path}
	t, err := openTarget(w.Path)
	if absent(err) {
		return e.create(change, w)
	} else if err != nil {
		return nil, err
	}
	defer e.retired.release(t)
	if err := checkVersion(w.Path, t.info, w.IfVersion); err != nil {
		return nil, err
	}
	size := t.info.Size()
	whole, known := !w.Append && size <= MaxEditable, min(size, 8*smallFile)
	if whole {
		known = size
	}
	old, err := readRange(t.file, 0, known)
	if err != nil {
		return nil, err
	}
	written := &Written{}
	if t.fresh, written.Encoding, err = w.encode(old); err != nil {
		return nil, err
	}
	switch {
	case w.Append:
		t.info, err = e.appendTo(change, t.info, t.fresh)
	case whole:
		t.old = old
		err = e.rewrite(change, t)
	case e.CanKeep(size):
		change.Aside = size
		err = e.rewrite(change, t)
	case w.Discard:
		err = t.replace(t.fresh)
	default:
		err = errGrewTooLarge(w.Path)
	}
	written.Info, written.UndoID = t.info, change.ID
	return written, err
}

func (e *Editor) create(change *history.Change, w Write) (*Written, error) {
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
	change.Action = "create"
	change.Steps = append(slices.Clip(parents), history.Step{Kind: history.Added, Path: w.Path, Sum: xxhash.Sum64(data)})
	err = e.record(change, false, func() error {
		return withParents(parents, func() error { return createFile(w.Path, data) })
	})
	if err != nil {
		return nil, err
	}
	info, err := os.Lstat(w.Path)
	return &Written{Info: info, Encoding: encoding, UndoID: change.ID, Created: true}, err
}

func (e *Editor) appendTo(change *history.Change, info fs.FileInfo, data []byte) (fs.FileInfo, error) {
	file, _, err := openRegular(change.Path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return nil, err
	}
	size := info.Size()
	change.Action = "append"
	change.Steps = []history.Step{{Kind: history.Rewrote, Path: change.Path, At: size, Length: int64(len(data)), New: data, Sum: xxhash.Sum64(data), SumFrom: size}}
	defer file.Close()
	err = e.record(change, false, func() error {
		n, err := file.Write(data)
		// What another program has appended meanwhile is not ours to cut.
		if now, _ := file.Stat(); err != nil && n > 0 && (now == nil || now.Size() != size+int64(n) || file.Truncate(size) != nil) {
			return halfDone{err}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return file.Stat()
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
