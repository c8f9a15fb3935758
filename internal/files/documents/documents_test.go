package documents

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"go.uber.org/goleak"

	"github.com/deskrig/deskrig/internal/base/realpath"
)

// The extractor starts this test program as its worker.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == WorkerCommand {
		Serve("")
	}
	goleak.VerifyTestMain(m)
}

// officeFile packs a main part, and others that it names by their relationship's type.
func officeFile(main string, others map[string]string) []byte {
	parts := map[string]string{
		"_rels/.rels": `<Relationships><Relationship Type="x/officeDocument" Target="/Main.xml"/></Relationships>`,
		"main.xml":    main,
	}
	links := "<Relationships>"
	for kind, content := range others {
		links += fmt.Sprintf(`<Relationship Id="%s" Type="x/%[1]s" Target="parts/../%[1]s.xml"/>`, kind)
		parts[kind+".xml"] = content
	}
	parts["_rels/main.xml.rels"] = links + "</Relationships>"
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for name, content := range parts {
		part, _ := archive.CreateHeader(&zip.FileHeader{Name: name})
		_, _ = part.Write([]byte(content))
	}
	archive.Close()
	return data.Bytes()
}

func wantText(t *testing.T, data []byte, want string) *Document {
	t.Helper()
	document, err := new(parser).parse(Word, data)
	if err != nil {
		t.Fatal(err)
	}
	if string(document.Text) != want {
		t.Errorf("got\n%s\nwant\n%s", document.Text, want)
	}
	return document
}

const (
	wordBody = `<document><body>
<p><pPr><pStyle val="1"/><tabs><tab/></tabs></pPr><r><t>Terms</t></r></p>
<p><pPr><numPr><ilvl val="1"/><numId val="7"/></numPr></pPr><r><t>Pay</t></r><del><r><delText>never</delText><tab/></r></del>
 <ins><r><t xml:space="preserve"> soon</t></r></ins><r><footnoteReference id="2"/></r></p>
<p><pPr><numPr><ilvl val="1"/><numId val="7"/></numPr></pPr><r><instrText>PAGE</instrText><t>A</t><tab/><t>B</t></r></p>
<p><pPr><pStyle val="1"/></pPr><r><t>附则</t></r></p>
<p><r><AlternateContent><Choice><p><r><t>In a box</t></r></p></Choice>
<Fallback><p><r><t>In a box</t></r></p></Fallback></AlternateContent></r></p>
<tbl><tr><tc><tcPr><gridSpan val="2"/></tcPr><p><r><t>Wide</t></r></p></tc><tc><p><r><t>a</t></r></p><p><r><t>b</t></r></p></tc></tr>
<tr><trPr><gridBefore val="2"/></trPr><tc><p><r><t>Late</t></r></p></tc></tr></tbl>
</body></document>`
	wordNumbering = `<numbering><abstractNum abstractNumId="0">
<lvl ilvl="0"><start val="1"/><numFmt val="chineseCounting"/><lvlText val="第%1章"/></lvl>
<lvl ilvl="1"><start val="4"/><numFmt val="lowerRoman"/><lvlText val="(%2)"/></lvl>
</abstractNum><num numId="7"><abstractNumId val="0"/></num></numbering>`
	wordStyles = `<styles><style styleId="1"><name val="heading 1"/><pPr><numPr><numId val="7"/></numPr></pPr></style></styles>`
	wordNotes  = `<footnotes><footnote type="separator" id="0"><p/></footnote>
<footnote id="2"><p><r><t>By May.</t></r></p></footnote></footnotes>`
)

func TestWordTextIsWhatAReaderSees(t *testing.T) {
	wantText(t, officeFile(wordBody, map[string]string{"styles": wordStyles, "numbering": wordNumbering, "footnotes": wordNotes}),
		"# 第一章 Terms\n  (iv) Pay soon[^2]\n  (v) A\tB\n# 第二章 附则\nIn a box\n| Wide |  | a<br>b |\n|  |  | Late |\n[footnotes]\n"+
			"[^2]: By May.\n")
}

func TestAChartsNamesAreText(t *testing.T) {
	const chart = "<chart><cat><strCache><pt><v>East</v></pt><pt><v>West</v></pt></strCache></cat></chart>"
	wantText(t, officeFile("<document/>", map[string]string{"chart": chart}), "[chart]\nEast, West\n")
}

func TestEndlessNestingIsRefused(t *testing.T) {
	_, err := new(parser).parse(Word, officeFile("<document>"+strings.Repeat("<tr><tc><p>", 1000), nil))
	if err == nil || !strings.Contains(err.Error(), "too deeply") {
		t.Errorf("got %v", err)
	}
}

func TestTheTextBeforeDamageIsGiven(t *testing.T) {
	document := wantText(t, officeFile("<document><p><t>Whole</t></p><p><t>cut", nil), "Whole\n")
	if !strings.Contains(document.Missing, "damaged") {
		t.Errorf("it lacks %q", document.Missing)
	}
}

const (
	bookIndex   = `<workbook xmlns:r="r"><sheets><sheet name="S" state="hidden" r:id="worksheet"/></sheets></workbook>`
	bookStrings = `<sst><si><r><t>東</t></r><r><t>京_x000D_</t></r><rPh><t>トウキョウ</t></rPh></si></sst>`
	bookSheet   = `<worksheet><sheetData><row r="5"><c r="B5" t="s"><v>0</v></c><c t="b"><v>1</v></c><c t="inlineStr"><is><t>a</t></is></c>
<c><f>SUM(A:A)</f></c><c r="XFD5" t="e"><v>#N/A</v></c></row><row><c s="3"/></row><row><c><v>1E-3</v></c></row></sheetData></worksheet>`
)

func TestCellsKeepTheirPlaces(t *testing.T) {
	wantText(t, officeFile(bookIndex, map[string]string{"worksheet": bookSheet, "sharedStrings": bookStrings}),
		"[sheet 1: S (hidden)]\n5 |  | 東京 | TRUE | a | =SUM(A:A) | XFD: #N/A |\n7 | 0.001 |\n")
}

func TestNumbersMeanWhatTheirFormatSays(t *testing.T) {
	for _, c := range []struct{ code, stored, want string }{
		{"General", "0.30000000000000004", "0.3"},
		{"General", "110101199003071234", "110101199003071234"},
		{`#,##0.00 "days";[Red]\-0`, "1234.567", "1234.567"},
		{"[$-804]yyyy年m月", "45725", "2025-03-09"},
		{"d/m/yy h:mm", "45725.75", "2025-03-09 18:00:00"},
		{"mmm", "1", "1900-01-01"},
		{"h:mm AM/PM", "0.5", "12:00:00"},
		{"[h]:mm", "1.5", "36:00:00"},
		{"0.0%", "0.07", "7%"},
		{"00000", "501", "00501"},
		{"yyyy", "-1", "-1"},
	} {
		if got := parseFormat(c.code).apply(c.stored, false); got != c.want {
			t.Errorf("%s as %s is %s, want %s", c.stored, c.code, got, c.want)
		}
	}
	if got := builtInFormat(14).apply("0", true); got != "1904-01-01" {
		t.Errorf("the first day of the 1904 system is %s", got)
	}
}

func TestTextEndsAtItsLimit(t *testing.T) {
	long := "<sst><si><t>" + strings.Repeat("a", 1<<20) + "</t></si></sst>"
	rows := "<worksheet>" + strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 5000) + "</worksheet>"
	document, err := new(parser).parse(Excel, officeFile(bookIndex, map[string]string{"worksheet": rows, "sharedStrings": long}))
	if err != nil || len(document.Text) > maxText+1 || !strings.Contains(document.Missing, "ends in sheet 1") {
		t.Errorf("got %v, or too much text, or no word of it", err)
	}
}

func TestAPDFsWordsAreAsTheyWouldBeTyped(t *testing.T) {
	for drawn, want := range map[string]string{"⻓江⼀⻔": "长江一门", "diﬃcult": "difficult", "exam\x02ple": "example", "UTF\x028": "UTF-8"} {
		if got := wordText([]rune(drawn)); got != want {
			t.Errorf("%q gave %q", drawn, got)
		}
	}
}

func TestTheWorkerIsReplacedAndReleased(t *testing.T) {
	dir, _ := realpath.Resolve(t.TempDir())
	var e Extractor
	defer e.Release()
	extract := func(ctx context.Context, text string) error {
		path := filepath.Join(dir, "a.docx")
		if err := os.WriteFile(path, officeFile("<document><p><t>"+text+"</t></p></document>", nil), 0o644); err != nil {
			t.Fatal(err)
		}
		document, err := e.Extract(ctx, path, Word)
		if err == nil && string(document.Text) != text+"\n" {
			t.Errorf("got %q, want %s", document.Text, text)
		}
		return err
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := extract(ended, "none"); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
	for _, text := range []string{"first", "again"} {
		if err := extract(t.Context(), text); err != nil {
			t.Fatal(err)
		}
		e.worker.stop()
	}
	if err := extract(t.Context(), "third"); err != nil {
		t.Fatal(err)
	}
	// As when the daemon dies.
	last := e.worker
	last.input.Close()
	<-last.ended
	e.Release()
	if last.exitCode != 0 || e.worker != nil || e.kept != nil {
		t.Errorf("the worker ended with %d, or something is still held", last.exitCode)
	}
}

// checkDocument asserts what the daemon relies on, whatever the file held.
func checkDocument(t *testing.T, kind Kind, data []byte, p *parser) {
	d, err := p.parse(kind, data)
	if err != nil {
		return
	}
	if !utf8.Valid(d.Text) || bytes.ContainsAny(d.Text, "\x00\r") {
		t.Errorf("the text is %q", d.Text)
	}
	newline := []byte("\n")
	for _, s := range d.Sections {
		if !bytes.HasPrefix(d.Text[s.Offset:], []byte("["+s.Name+"]\n")) || s.Line != 1+bytes.Count(d.Text[:s.Offset], newline) {
			t.Errorf("%+v is not so in %q", s, d.Text)
		}
	}
	if bytes.Count(d.Searchable(), newline) != bytes.Count(d.Text, newline) {
		t.Errorf("a search would number the lines of %q otherwise", d.Text)
	}
}

func FuzzOffice(f *testing.F) {
	f.Add(wordBody, wordNotes, wordStyles, wordNumbering)
	const styles = `<s><numFmts><numFmt numFmtId="1" formatCode="d"/></numFmts><cellXfs><xf numFmtId="1"/></cellXfs></s>`
	f.Add(bookIndex, bookSheet, styles, bookStrings)
	f.Add(`<presentation xmlns:r="r"><sldIdLst><sldId r:id="worksheet"/></sldIdLst></presentation>`, wordBody, "", "")
	f.Fuzz(func(t *testing.T, main, body, styles, extra string) {
		parts := map[string]string{"worksheet": body, "footnotes": body, "styles": styles, "numbering": extra, "sharedStrings": extra}
		checkDocument(t, Word, officeFile(main, parts), new(parser))
	})
}

func FuzzNotebook(f *testing.F) {
	f.Add([]byte(`{"cells":[{"cell_type":"code","source":["a\n"],"attachments":{"a":{"image/png":"AAAA"}},
"outputs":[{"text":"a\rb","traceback":["\u001b[1m"]},{"data":{"application/json":{"a":1}}}]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) { checkDocument(t, Notebook, data, new(parser)) })
}

// Wherever words lie on a page, each comes out once.
func FuzzLayout(f *testing.F) {
	f.Add([]byte{0, 100, 1, 40, 100, 0, 80, 100, 0, 0, 88, 1, 80, 88, 0, 82, 77, 1, 120, 100, 1})
	f.Fuzz(func(t *testing.T, data []byte) {
		var words []word
		for place := range slices.Chunk(data[:len(data)/3*3], 3) {
			x, y, flags := float32(place[0]), float32(place[1]), place[2]
			b := box{left: x, right: x + float32(flags>>3), top: y + 10, bottom: y}
			words = append(words, word{text: "字", first: b, last: b, startsLine: flags&1 != 0 || words == nil, afterSpace: flags&2 != 0})
		}
		if lines := layOut(words); strings.Count(strings.Join(lines, ""), "字") != len(words) {
			t.Errorf("%d words gave %q", len(words), lines)
		}
	})
}
