package documents

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
)

type job struct {
	kind Kind
	data []byte
}

// Serve is the worker process. It answers requests on its standard streams, and exits
// when its input ends, as it does with the daemon. It keeps compiled code in cacheDir.
func Serve(cacheDir string) {
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	jobs := make(chan job)
	go readJobs(jobs)
	go watchMemory()
	p := &parser{pdf: pdfEngine{cacheDir: cacheDir}}
	responses := gob.NewEncoder(os.Stdout)
	for j := range jobs {
		var r response
		document, err := p.parse(j.kind, j.data)
		switch {
		case errors.Is(err, ErrPlainText):
			r.PlainText = true
		case err != nil:
			r.Code, r.Message = fault.From(err).Code, err.Error()
		default:
			r.Document = document
		}
		if responses.Encode(r) != nil {
			return
		}
	}
}

// readJobs runs beside the parser, so that the input's end is seen even when that is stuck.
func readJobs(jobs chan<- job) {
	input := bufio.NewReader(os.Stdin)
	requests := gob.NewDecoder(input)
	for {
		var r request
		if requests.Decode(&r) != nil || r.Size < 0 || r.Size > MaxSize {
			os.Exit(0)
		}
		data := make([]byte, r.Size)
		if _, err := io.ReadFull(input, data); err != nil {
			os.Exit(0)
		}
		jobs <- job{r.Kind, data}
	}
}

// watchMemory polls, since no limit on a process's memory works on every system.
func watchMemory() {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(50 * time.Millisecond) {
		metrics.Read(heap)
		if heap[0].Value.Uint64() > maxMemory {
			os.Exit(exitOutOfMemory)
		}
	}
}

type parser struct{ pdf pdfEngine }

func (p *parser) parse(kind Kind, data []byte) (*Document, error) {
	w := newWriter()
	var err error
	switch kind {
	case PDF:
		err = p.pdf.read(w, data)
	case Notebook:
		err = readNotebook(w, data)
	default:
		err = readOffice(w, data)
	}
	if err == nil && len(w.Text) >= maxText {
		err = errFull
	}
	_, explained := errors.AsType[*fault.Error](err)
	switch {
	case err == nil:
	case explained, errors.Is(err, ErrPlainText):
		return nil, err
	case errors.Is(err, errFull):
		w.lacks("It is too large to read whole" + w.whereItEnds() + ". Use a command for the rest.")
	case w.lines > len(w.Sections):
		w.lacks(fmt.Sprintf("It is damaged (%.200v)%s.", err, w.whereItEnds()))
	default:
		return nil, errDamaged(err)
	}
	return &w.Document, nil
}

func (w *writer) whereItEnds() string {
	if len(w.Sections) == 0 {
		return ", so the text ends early"
	}
	return ", so the text ends in " + w.Sections[len(w.Sections)-1].Name
}
