package shell

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzOnlyTheNonceMakesAMark(f *testing.F) {
	f.Add("133;D;nonce;7;/a;b", 7, "/srv/a;b")
	f.Add("133;A", -1, "")
	f.Fuzz(func(t *testing.T, payload string, code int, dir string) {
		integration := &Integration{nonce: "nonce"}
		if _, ours := integration.Mark([]byte(payload)); ours && !strings.Contains(payload, ";nonce") {
			t.Errorf("%q passed for a mark", payload)
		}
		got, ours := integration.Mark(fmt.Appendf(nil, "133;D;nonce;%d;%s", code, dir))
		if !ours || got != (Mark{Event: End, Code: code, Dir: dir}) {
			t.Errorf("code %d in %q came back as %+v", code, dir, got)
		}
	})
}

func FuzzAliasComesBackFromADump(f *testing.F) {
	f.Add("ls -l", "f () \n{ \n    zap\n}\n")
	f.Add("it's \"$x\"\n* ~", " () \n")
	f.Add("a () \nb", "")
	f.Fuzz(func(t *testing.T, text, anything string) {
		parsePairs(anything)
		parseListing(anything)
		if strings.ContainsAny(text, "\x00\r") || !utf8.ValidString(text) {
			return
		}
		want := Definition{Text: text, Alias: true}
		if got := parsePairs("function a\x00body\x00alias a\x00" + text + "\x00")["a"]; got != want {
			t.Errorf("from pairs, %q came back as %+v", text, got)
		}
		listed := parseListing("alias a=" + quotePOSIX(text) + "\nf () \n{ \n    zap\n}\n")
		if listed["a"] != want || !strings.Contains(listed["f"].Text, "zap") {
			t.Errorf("from a listing, %q came back as %+v", text, listed)
		}
	})
}

func FuzzBatchKeepsEveryLine(f *testing.F) {
	f.Add("for %i in (a) do echo %i %PATH%\r\necho 100%\n")
	f.Fuzz(func(t *testing.T, text string) {
		bare := strings.NewReplacer("%", "", "\r", "", "\n", "")
		if got := asBatch(text); bare.Replace(got) != bare.Replace(text) || strings.Count(got, "\n") != strings.Count(got, "\r\n") {
			t.Errorf("%q became %q", text, got)
		}
	})
}
