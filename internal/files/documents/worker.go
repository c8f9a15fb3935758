package documents

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"time"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// WorkerCommand is the argument with which this program must call Serve.
const WorkerCommand = "read-documents"

// exitOutOfMemory is the worker's exit code past maxMemory.
const exitOutOfMemory = 71

var errWorkerDied = errors.New("the process that was reading it ended")

// A request is followed by the file's bytes. So the worker opens no path, and reads
// just what policy has judged.
type request struct {
	Kind Kind
	Size int64
}

type response struct {
	Document  *Document
	PlainText bool

	// Code and Message are those of a fault.
	Code    fault.Code
	Message string
}

// worker is the daemon's end of a worker process.
type worker struct {
	input     io.WriteCloser
	output    io.ReadCloser
	requests  *gob.Encoder
	responses *gob.Decoder
	kill      context.CancelFunc

	hasReadPDF bool

	// exitCode is set before ended is closed.
	ended    chan struct{}
	exitCode int
}

func startWorker() (*worker, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(context.Background())
	w := &worker{kill: kill, ended: make(chan struct{})}
	cmd := spawn.Env(os.Environ()).Command(ctx, program, WorkerCommand)
	w.input, err = cmd.StdinPipe()
	if err == nil {
		w.output, err = cmd.StdoutPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		kill()
		return nil, err
	}
	w.requests = gob.NewEncoder(w.input)
	w.responses = gob.NewDecoder(w.output)
	go func() {
		defer close(w.ended)
		_ = cmd.Wait()
		w.exitCode = cmd.ProcessState.ExitCode()
	}()
	return w, nil
}

func (w *worker) hasEnded() bool { return event.Closed(w.ended) }

func (w *worker) stop() {
	w.kill()
	<-w.ended
}

func (w *worker) send(r request, content io.Reader) error {
	stuck := time.AfterFunc(stuckTime, w.kill)
	defer stuck.Stop()
	if err := w.requests.Encode(r); err != nil {
		return err
	}
	_, err := io.CopyN(w.input, content, r.Size)
	return err
}

func (w *worker) receive(kind Kind) (*Document, error) {
	limit := stuckTime
	if kind == PDF && !w.hasReadPDF {
		w.hasReadPDF = true
		limit += compileTime
	}
	stuck := time.AfterFunc(limit, w.kill)
	var r response
	err := w.responses.Decode(&r)
	inTime := stuck.Stop()
	if err != nil || !inTime {
		w.stop()
	}
	switch {
	case err == nil && r.PlainText:
		return nil, ErrPlainText
	case err == nil && r.Code != "":
		return nil, fault.New(r.Code, "%s", r.Message)
	case err == nil:
		return r.Document, nil
	case !inTime:
		return nil, errTooLarge("one part of it took over 30 s")
	case w.exitCode == exitOutOfMemory:
		return nil, errTooLarge("it needs over 1 GiB of memory")
	}
	return nil, fault.New(fault.Unavailable, "It could not be read: %w. Try again; if that fails too, the file is damaged.", errWorkerDied)
}
