package documents

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/lock"
	"github.com/deskrig/deskrig/internal/base/nofollow"
)

const (
	// keepTime is how long the worker and the texts outlast their last use.
	keepTime = time.Minute

	// maxKept bounds the texts that are kept, in bytes.
	maxKept = 64 << 20
)

// Extractor gives documents' text, one at a time. It keeps the latest for a while,
// for the next page or the next search. Its zero value is ready for use, and holds
// no process and no memory when it is idle.
type Extractor struct {
	// busy guards worker.
	busy   lock.Mutex
	worker *worker

	mu       sync.Mutex
	kept     []*outcome // the latest last
	keptSize int
	idle     *time.Timer
}

// An outcome is the text of some content, or why it has none.
type outcome struct {
	content  content
	document *Document
	err      error
}

// content names a file's bytes, so that no change of them can go unnoticed.
type content struct {
	kind Kind
	size int64
	hash uint64
}

// Extract returns the text of the file at a real path. If ctx ends first, the work
// goes on for the sake of the next call, until the worker's own limits end it.
func (e *Extractor) Extract(ctx context.Context, path string, kind Kind) (*Document, error) {
	document, err := e.extract(ctx, path, kind)
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return nil, fault.New(known.Code, "%s: %s", path, known.Message)
	}
	return document, err
}

func (e *Extractor) extract(ctx context.Context, path string, kind Kind) (*Document, error) {
	if kind == Unsupported {
		return nil, fault.New(fault.InvalidArgument, ConvertFirst)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	file, err := nofollow.Open(path, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	id, err := identify(file, kind)
	if err != nil {
		return nil, err
	}
	if known := e.recall(id); known != nil {
		return known.document, known.err
	}
	if err := e.busy.Lock(ctx); err != nil {
		return nil, err
	}
	// Another call may have read the same meanwhile.
	if known := e.recall(id); known != nil {
		e.busy.Unlock()
		return known.document, known.err
	}
	if err := e.send(file, id); err != nil {
		e.busy.Unlock()
		return nil, err
	}
	done := make(chan *outcome, 1)
	go func() {
		defer e.busy.Unlock()
		done <- e.receive(id)
	}()
	select {
	case result := <-done:
		return result.document, result.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func identify(file *os.File, kind Kind) (content, error) {
	info, err := file.Stat()
	if err != nil {
		return content{}, err
	}
	if info.Size() > MaxSize {
		return content{}, errTooLarge("the file is over 256 MiB")
	}
	hash := xxhash.New()
	size, err := io.Copy(hash, io.NewSectionReader(file, 0, info.Size()))
	return content{kind, size, hash.Sum64()}, err
}

// send gives a file to the worker, with busy held.
func (e *Extractor) send(file *os.File, id content) error {
	if e.worker == nil || e.worker.hasEnded() {
		started, err := startWorker()
		if err != nil {
			return fault.New(fault.Unavailable,
				"The process that reads documents did not start (%w). Run deskrig daemon stop, and try again.", err)
		}
		e.worker = started
	}
	hash := xxhash.New()
	err := e.worker.send(request{id.kind, id.size}, io.TeeReader(io.NewSectionReader(file, 0, id.size), hash))
	if errors.Is(err, io.EOF) || (err == nil && hash.Sum64() != id.hash) {
		err = fault.New(fault.Conflict, "It changed while it was read. Ask again.")
	}
	if err != nil {
		e.worker.stop()
	}
	return err
}

// receive waits for the worker's answer, with busy held.
func (e *Extractor) receive(id content) *outcome {
	result := &outcome{content: id}
	result.document, result.err = e.worker.receive(id.kind)
	// A worker that was killed says nothing about the file.
	if !errors.Is(result.err, errWorkerDied) {
		e.keep(result)
	}
	return result
}

// recall returns what is kept of some content, or nil, and puts off the release.
func (e *Extractor) recall(id content) *outcome {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.idle == nil {
		e.idle = time.AfterFunc(keepTime, e.Release)
	}
	e.idle.Reset(keepTime)
	if i := slices.IndexFunc(e.kept, func(o *outcome) bool { return o.content == id }); i >= 0 {
		return e.kept[i]
	}
	return nil
}

func (e *Extractor) keep(result *outcome) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.kept = append(e.kept, result)
	e.keptSize += result.size()
	for e.keptSize > maxKept {
		e.keptSize -= e.kept[0].size()
		e.kept = slices.Delete(e.kept, 0, 1)
	}
}

func (o *outcome) size() int {
	const overhead, perSection = 4 << 10, 64
	size := overhead
	if d := o.document; d != nil {
		size += len(d.Text) + perSection*len(d.Sections)
		for _, image := range d.Images {
			size += len(image.Data)
		}
	}
	return size
}

// Release ends the worker and forgets the texts. The extractor can still be used.
func (e *Extractor) Release() {
	_ = e.busy.Lock(context.Background())
	if e.worker != nil {
		e.worker.stop()
		e.worker = nil
	}
	e.busy.Unlock()
	e.mu.Lock()
	if e.idle != nil {
		e.idle.Stop()
	}
	e.kept = nil
	e.keptSize = 0
	e.mu.Unlock()
	debug.FreeOSMemory()
}
