package documents

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// pdfEngine is PDFium, the reader in Chrome, compiled to WebAssembly. That needs no
// cgo, and gives it no access to files and a bounded memory.
type pdfEngine struct {
	// cacheDir keeps its machine code, which takes seconds to make.
	cacheDir string
	pool     pdfium.Pool
}

func (e *pdfEngine) start() (err error) {
	const pageSize = 64 << 10
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxMemory / 2 / pageSize)
	start := func(config wazero.RuntimeConfig) (pdfium.Pool, error) {
		return webassembly.Init(webassembly.Config{
			Context:       experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
			RuntimeConfig: config,
			FSConfig:      wazero.NewFSConfig(),
			Stdout:        io.Discard,
			Stderr:        io.Discard,
			MaxTotal:      1,
		})
	}
	cache, err := wazero.NewCompilationCacheWithDir(e.cacheDir)
	if err == nil {
		e.pool, err = start(config.WithCompilationCache(cache))
	}
	if err != nil {
		// The disk is full, or the cache is damaged.
		_ = os.RemoveAll(e.cacheDir)
		e.pool, err = start(config)
	}
	return err
}

func (e *pdfEngine) read(w *writer, data []byte) error {
	if e.pool == nil {
		if err := e.start(); err != nil {
			return fault.New(fault.Unavailable, "The PDF reader did not start (%w). Use a command such as pdftotext.", err)
		}
		w.deadline = time.Now().Add(readingTime)
	}
	// Each file gets a fresh instance, so that none can spoil the next.
	instance, err := e.pool.GetInstance(time.Second)
	if err != nil {
		return err
	}
	defer instance.Close()
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return errEncrypted()
	}
	if err != nil {
		return errors.New("no PDF structure was found")
	}
	pages, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return err
	}
	var scanned, damaged []int
	for i := range pages.PageCount {
		if err = w.room(); err != nil {
			break
		}
		w.section(fmt.Sprintf("page %d", i+1))
		page := pdfPage{instance, requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}}}
		switch isScan, err := page.read(w); {
		case err != nil:
			damaged = append(damaged, i+1)
		case isScan:
			scanned = append(scanned, i+1)
		}
	}
	if len(damaged) == pages.PageCount {
		return errors.New("every page is broken or too complex")
	}
	if len(damaged) > 0 {
		w.lacks("These pages are damaged or too complex to read: " + pageList(damaged) + ".")
	}
	if len(scanned) > 0 {
		w.lacks("These pages are pictures with no text, as in a scan: " + pageList(scanned) +
			". To see them, make images with pdftoppm -png; or run OCR.")
	}
	return err
}

// pageList gives ascending numbers as "1-3, 7".
func pageList(numbers []int) string {
	const maxRanges = 10
	var ranges []string
	for start, end := 0, 0; start < len(numbers); start = end {
		if len(ranges) == maxRanges {
			return fmt.Sprintf("%s and %d more", strings.Join(ranges, ", "), len(numbers)-start)
		}
		for end < len(numbers) && numbers[end]-numbers[start] == end-start {
			end++
		}
		text := fmt.Sprint(numbers[start])
		if end-start > 1 {
			text += fmt.Sprintf("-%d", numbers[end-1])
		}
		ranges = append(ranges, text)
	}
	return strings.Join(ranges, ", ")
}

type pdfPage struct {
	engine pdfium.Pdfium
	page   requests.Page
}

func (p pdfPage) read(w *writer) (isScan bool, err error) {
	// A scan may have a page number or an app's name as text.
	const maxStamp = 32
	words, err := p.words()
	if err != nil {
		return false, err
	}
	before := len(w.Text)
	for _, line := range layOut(words) {
		w.line(line)
	}
	p.readAnnotations(w)
	length := len(w.Text) - before
	return length <= maxStamp && p.isPicture(length == 0), nil
}

// isPicture reports whether the page has an image or, with no text at all, many shapes, as outlined letters are.
func (p pdfPage) isPicture(hasNoText bool) bool {
	const manyShapes = 50
	objects, err := p.engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page})
	if err != nil {
		return false
	}
	for i := range min(objects.Count, manyShapes) {
		object, err := p.engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.page, Index: i})
		if err != nil {
			return false
		}
		kind, err := p.engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err == nil && (kind.Type == enums.FPDF_PAGEOBJ_IMAGE || (kind.Type == enums.FPDF_PAGEOBJ_FORM && hasNoText)) {
			return true
		}
	}
	return hasNoText && objects.Count > manyShapes
}

// readAnnotations adds what was typed into a form's fields, and comments. Neither is in the page's text.
func (p pdfPage) readAnnotations(w *writer) {
	annotations, err := p.engine.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: p.page})
	if err != nil {
		return
	}
	for i := range annotations.Count {
		found, err := p.engine.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: p.page, Index: i})
		if err != nil {
			continue
		}
		entry := func(key string) string {
			got, err := p.engine.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: found.Annotation, Key: key})
			if err != nil {
				return ""
			}
			return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(got.Value)
		}
		switch entry("Subtype") {
		case "Link", "Popup":
		case "Widget":
			if text := entry("V"); text != "" {
				w.line("[field " + entry("T") + "] " + text)
			}
		default:
			if text := entry("Contents"); text != "" {
				w.line("[comment] " + text)
			}
		}
		_, _ = p.engine.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: found.Annotation})
	}
}
