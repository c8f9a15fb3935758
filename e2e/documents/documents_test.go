//go:build unix

// Package documents tests file_read and file_search on what real programs make.
package documents

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

type args = e2e.Args

const reportTable = `| Fruit | Unit price | Note | 产地 |
| Pears | 12.50 | ripe | 河北 |
| 苹果 |  | late | 山东 |
| Small yellow plums from the hill | 3.00 | picked by hand before the first rain | 四川 |
1. Weigh
2. Pack
`

// makeDocuments has LibreOffice and Chromium fill the agent's folder.
func makeDocuments(t *testing.T, a *e2e.Agent) {
	sources, _ := filepath.Abs("testdata")
	run := func(program string, words ...string) {
		if out := e2e.Run(t, a.Program(e2e.Need(t, program), words...)); out.Code != 0 {
			t.Fatalf("%s: %+v", program, out)
		}
	}
	convert := func(format string, words ...string) {
		run("soffice", append([]string{"--headless", "--convert-to", format}, words...)...)
	}
	convert("docx", "--infilter=HTML (StarWriter)", filepath.Join(sources, "report.html"))
	convert("xlsx", filepath.Join(sources, "sales.fods"))
	convert("pptx", filepath.Join(sources, "talk.fodp"))
	convert("pdf", "report.docx", "sales.xlsx")
	a.Write("scan.html", `<img src="data:image/png;base64,`+picture(100)+`">`)
	for name, source := range map[string]string{"web.pdf": filepath.Join(sources, "report.html"), "scan.pdf": "scan.html"} {
		run("chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--no-pdf-header-footer",
			"--print-to-pdf="+name, source)
	}
	run("qpdf", "--encrypt", "secret", "owner", "256", "--", "report.pdf", "locked.pdf")
	run("qpdf", "--encrypt", "", "owner", "256", "--print=none", "--", "report.pdf", "unprintable.pdf")
}

// picture returns a square PNG of noise, in base64.
func picture(side int) string {
	pixels := image.NewGray(image.Rect(0, 0, side, side))
	_, _ = rand.NewChaCha8([32]byte{}).Read(pixels.Pix)
	var data bytes.Buffer
	_ = png.Encode(&data, pixels)
	return base64.StdEncoding.EncodeToString(data.Bytes())
}

// One daemon serves all of these, since its first PDF takes seconds.
func TestDocumentsOfRealPrograms(t *testing.T) {
	a := e2e.NewAgent(t)
	makeDocuments(t, a)
	read := func(name string) *e2e.Result { return a.Call("file_read", args{"path": name}) }
	// The first search may run out of time on a busy machine, so a read goes first.
	for _, name := range []string{"report.pdf", "web.pdf", "unprintable.pdf", "report.docx"} {
		read(name).WantInBody("Harvest report 季度报告\n", "first field was difficult to finish",
			"车马往来不绝，门前的青山和黄色的麦田连成一片，大家都说这是十年以来收成最好的一年", reportTable)
	}
	read("report.docx").WantInBody("# Harvest", "map <https://example.com/map>")
	read("sales.xlsx").WantField("pages", 2).WantBody(`[sheet 1: 销售]
1 | 苹果 |  | 0.1 | 2025-03-09 |
3 | a\|b<br>two lines | 7% | 0.3 (=C1+0.2) |
[comments]
A3: Ask about damsons
[sheet 2: Later]
1 | quinces |
`)
	read("sales.pdf").WantInBody("| 苹果 |  | 0.1 | 2025年3月9 |\n|  | 7% | 0.3 |  |\n")
	read("talk.pptx").WantBody("[slide 1]\n果园计划 for spring\n[notes]\nMention the frost\n[slide 2]\n| Fruit | 产地 |\n| quinces | 新疆 |\n")

	const secondPage = "[page 2]\nThe second page mentions quinces.\n"
	a.Call("file_read", args{"path": "web.pdf", "page": 2}).WantField("pages", 2).WantBody(secondPage)
	a.Call("file_read", args{"path": "web.pdf", "page": 3}).WantError("INVALID_ARGUMENT", "page 2")
	a.Call("file_read", args{"path": "web.pdf", "line": 12, "numbers": true}).WantBody("12\tThe second page mentions quinces.\n")
	a.Call("file_read", args{"path": "web.pdf", "encoding": "base64"}).WantInBody("JVBERi0")
	a.Call("file_read", args{"path": "talk.pptx", "also": []string{"web.pdf"}}).WantInBody("frost", secondPage)
	first := a.Call("file_read", args{"path": "web.pdf", "limit": 100}).WantField("truncated", true)
	a.Call("file_read", args{"path": "web.pdf", "offset": first.Int("next_offset")}).WantBody(read("web.pdf").Body[len(first.Body):])

	read("locked.pdf").WantError("INVALID_ARGUMENT", "encrypted")
	if hint := read("scan.pdf").WantOK().Str("hint"); !strings.Contains(hint, "scan") {
		t.Errorf("a scan has the hint %q", hint)
	}
	found := a.Call("file_search", args{"pattern": "quinces"}).WantField("matches", 7).WantField("unsearched", 2)
	found.WantInBody("web.pdf:12:[page 2] The second", "report.docx:10:The second", "sales.xlsx:7:[sheet 2: Later] 1 | quinces |",
		"[slide 2] ")
	wantUnsearched(t, found, "locked.pdf", "encrypted", "scan.pdf", "scan")
	a.Call("file_search", args{"pattern": `page \d`, "path": "web.pdf"}).WantField("matches", 0)

	// A new version is seen at once, and a PDF is known without its extension.
	a.Write("web.pdf", a.Read("sales.pdf"))
	a.Write("download", a.Read("sales.pdf"))
	a.Call("file_search", args{"pattern": "销售", "glob": "{web.pdf,download}"}).WantField("matches", 2)

	for _, name := range []string{"report.pdf", "report.docx"} {
		whole := a.Read(name)
		a.Write("cut-"+name, whole[:len(whole)/20])
		read("cut-"+name).WantError("INVALID_ARGUMENT", "damaged")
	}
	a.Write("bomb.pdf", pdfBomb())
	// It meets the limit of PDFium's memory, or of the worker's, whichever is first.
	if got := read("bomb.pdf"); !got.IsError {
		t.Errorf("a bomb gave %s", got.Text)
	}
	read("report.pdf").WantInBody(reportTable)
}

// pdfBomb is a small file whose one page unpacks to 1 GiB.
func pdfBomb() string {
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	blanks := bytes.Repeat([]byte(" "), 1<<20)
	for range 1024 {
		_, _ = w.Write(blanks)
	}
	w.Close()
	return "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n" +
		"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R>>endobj\n" +
		fmt.Sprintf("4 0 obj<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>\n", packed.Len(), &packed)
}

// wantUnsearched takes pairs of a path and a word of its reason.
func wantUnsearched(t *testing.T, found *e2e.Result, want ...string) {
	t.Helper()
	var result struct {
		Files []struct{ Path, Reason string } `json:"unsearched_files"`
	}
	found.Decode(&result)
	if len(result.Files) != len(want)/2 {
		t.Fatalf("unsearched: %+v", result.Files)
	}
	for i, file := range result.Files {
		if file.Path != want[2*i] || !strings.Contains(file.Reason, want[2*i+1]) {
			t.Errorf("unsearched: %+v, want %s", file, want[2*i:2*i+2])
		}
	}
}

func TestDocumentsThatCannotBeReadSayWhy(t *testing.T) {
	a := e2e.NewAgent(t)
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	part, _ := archive.Create("_rels/.rels")
	fmt.Fprint(part, `<Relationships><Relationship Type="officeDocument" Target="a.xml"/></Relationships>`)
	part, _ = archive.Create("a.xml")
	fmt.Fprint(part, "<document>", strings.Repeat("<p>", 10<<20))
	archive.Close()
	a.Write("bomb.docx", bomb.String())
	oldContainer := "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1" + strings.Repeat("\x00", 504)
	a.Write("locked.xlsx", oldContainer+strings.Join(strings.Split("EncryptedPackage", ""), "\x00")+"\x00")
	a.Write("old.doc", oldContainer)
	a.Write("~$open.docx", strings.Repeat("\x00\x01", 81))
	a.Write("pointer.pdf", "version https://git-lfs.github.com/spec/v1\n")
	if err := os.Truncate(a.Write("huge.pdf", "%PDF-1.7\n"), 257<<20); err != nil {
		t.Fatal(err)
	}

	a.Call("file_read", args{"path": "bomb.docx"}).WantError("TOO_LARGE", "zip bomb")
	a.Call("file_read", args{"path": "huge.pdf"}).WantError("TOO_LARGE", "256 MiB")
	a.Call("file_read", args{"path": "locked.xlsx"}).WantError("INVALID_ARGUMENT", "encrypted")
	a.Call("file_read", args{"path": "pointer.pdf"}).WantInBody("git-lfs")
	if hint := a.Call("file_read", args{"path": "old.doc"}).WantField("binary", true).Str("hint"); !strings.Contains(hint, "Convert") {
		t.Errorf("an old Word file has the hint %q", hint)
	}
	found := a.Call("file_search", args{"pattern": "lfs"}).WantField("matches", 1)
	wantUnsearched(t, found, "bomb.docx", "zip bomb", "huge.pdf", "256 MiB", "locked.xlsx", "encrypted", "old.doc", "Convert")
}

func TestANotebookComesByCellWithItsImages(t *testing.T) {
	a := e2e.NewAgent(t)
	plot := func(side int) args {
		return args{"data": args{"image/png": picture(side) + "\n", "text/plain": "<Figure>"}}
	}
	book, _ := json.Marshal(args{"nbformat": 4, "cells": []args{
		{"cell_type": "markdown", "source": []string{"# 分析\n", "of pears"}},
		{"cell_type": "code", "source": "fit()", "outputs": []args{
			{"text": []string{"10%\r", "100%\n", "done\n"}},
			{"ename": "KeyError", "traceback": []string{"\x1b[0;31mKeyError\x1b[0m: 'a'"}},
			plot(10), plot(700), plot(700),
		}},
	}})
	a.Write("a.ipynb", strings.ReplaceAll(string(book), "分析", `\u5206\u6790`))

	// Two large images do not fit one reply.
	first := a.Call("file_read", args{"path": "a.ipynb"}).WantField("truncated", true)
	first.WantBody("[cell 1: markdown]\n# 分析\nof pears\n[cell 2: code]\nfit()\n[output]\n100%\ndone\nKeyError: 'a'\n[image 1]\n[image 2]\n")
	rest := a.Call("file_read", args{"path": "a.ipynb", "line": first.Int("next_line")}).WantBody("[image 3]\n")
	if len(first.Images) != 2 || len(rest.Images) != 1 || base64.StdEncoding.EncodeToString(first.Images[0].Data) != picture(10) {
		t.Errorf("got %d and %d images, or another first one", len(first.Images), len(rest.Images))
	}
	a.Call("file_search", args{"pattern": "分析"}).WantBody("a.ipynb:2:[cell 1: markdown] # 分析\n")

	a.Call("file_read", args{"path": "a.ipynb", "encoding": "utf-8"}).WantInBody(`{"cells":`)
	a.Call("file_edit", args{"path": "a.ipynb", "edits": []args{{"old": "of pears", "new": "of plums"}}}).WantOK()
	a.Call("file_read", args{"path": "a.ipynb"}).WantInBody("\nof plums\n")

	a.Write("a.ipynb", "{\n<<<<<<< HEAD\n")
	a.Call("file_read", args{"path": "a.ipynb"}).WantBody("{\n<<<<<<< HEAD\n")
	a.Call("file_search", args{"pattern": "HEAD"}).WantBody("a.ipynb:2:<<<<<<< HEAD\n")
}
