//go:build unix

package files

import (
	"runtime"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func TestANameAsTypedLeadsToTheOneOnDisk(t *testing.T) {
	a := e2e.NewAgent(t)
	names := map[string]string{
		"Screenshot at 9.41 AM.txt": "Screenshot at 9.41\u202fAM.txt",
		"Ann's notes/a.txt":         "Ann’s\u00a0notes/a.txt",
	}
	if runtime.GOOS != "darwin" { // whose disks take both forms for one name
		names["résumé.txt"] = "re\u0301sume\u0301.txt"
		names["cafe\u0301/한.txt"] = "café/\u1112\u1161\u11ab.txt"
	}
	for typed, stored := range names {
		meant := a.Write(stored, "old\n")
		for tool, arguments := range map[string]args{
			"file_read":   {"path": typed},
			"file_edit":   edit(typed, "old", "new"),
			"file_search": {"path": typed, "pattern": "old"},
			"dir_list":    {"path": typed},
			"file_delete": {"path": typed},
			"file_move":   {"from": typed, "to": "moved"},
		} {
			a.Call(tool, arguments).WantError("NOT_FOUND", meant)
		}
		a.Write("other", "")
		a.Call("file_write", args{"path": typed, "content": "new\n"}).WantError("ALREADY_EXISTS", meant)
		a.Call("file_move", args{"from": "other", "to": typed}).WantError("ALREADY_EXISTS", meant)
		a.Call("dir_create", args{"path": typed}).WantError("ALREADY_EXISTS", meant)
		a.Call("file_search", args{"glob": typed}).WantField("matches", 1)
		a.Call("file_write", args{"path": stored, "content": "new\n"}).WantField("created", nil)
	}
	a.Call("file_read", args{"path": "Screenshot at 9.41 AM.txt"}).WantError("NOT_FOUND", `9.41\u202fAM.txt"`)
	a.Call("file_write", args{"path": "Ann's notes/b.txt", "content": ""}).WantError("ALREADY_EXISTS", `Ann\u2019s\u00a0notes`)

	// Giving a file its plain name makes no twin, nor does a name that looks different.
	a.Call("file_move", args{"from": "Screenshot at 9.41\u202fAM.txt", "to": "Screenshot at 9.41 AM.txt"}).WantOK()
	wide := a.Write("报告（1）.txt", "")
	a.Call("file_read", args{"path": "报告(1).txt"}).WantError("NOT_FOUND", wide)
	a.Call("file_write", args{"path": "报告(1).txt", "content": ""}).WantField("created", true)
}

func TestAGlobTakesBracketsInNames(t *testing.T) {
	a := e2e.NewAgent(t)
	a.Write("app/[slug]/page.tsx", "export\n")
	a.Write("app/about/page.tsx", "export\n")
	a.Call("file_search", args{"glob": "app/[slug]/*.tsx"}).WantBody("app/[slug]/page.tsx\n")
	a.Call("file_delete", args{"glob": "app/[slug]/*.tsx"}).WantField("count", 1)
}

func TestAGuessedEncodingIsSaid(t *testing.T) {
	a := e2e.NewAgent(t)
	for name, line := range map[string]string{"windows-1254": "Yarın sabah buluşacağız.\n", "windows-1250": "Az őszi erdő gyönyörű.\n"} {
		a.Write("f", encode(t, name, line))
		a.Call("file_read", args{"path": "f"}).WantField("encoding_uncertain", true)
		a.Call("file_read", args{"path": "f", "encoding": name}).WantBody(line)
	}
	a.Write("f", encode(t, "gbk", "你好\n"))
	a.Call("file_read", args{"path": "f"}).WantBody("你好\n")
}
