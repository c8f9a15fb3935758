package prose

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestSentences(t *testing.T) {
	for text, want := range map[string]string{
		"Done. All 3 tests pass!":                                         "Done. | All 3 tests pass!",
		"Pi is 3.14 in main.go, e.g. on line 1,200. Ask Dr. Lee.":         "Pi is 3.14 in main.go, | e.g. on line 1,200. | Ask Dr. Lee.",
		"好的，我来看一下。测试通过了吗？他说：“通过了。”然后走了":                                   "好的，我来看一下。 | 测试通过了吗？ | 他说：“通过了。” | 然后走了",
		"我已经改好了，请看 pull request。":                                         "我已经改好了， | 请看 pull request。",
		"# Result\nIt **works**,\nat _last_ 🎉\n\n---\n> Quoted":           "Result | It works, at last | Quoted",
		"Run this:\n```go\nfmt.Println(\"no\")\n\n~~~\n```\nThen wait.":   "Run this: | Then wait.",
		"Cut off:\n````\n```\nstill code":                                 "Cut off:",
		"Code:\n\n    rm -rf build\n\nEnd":                                "Code: | End",
		"Steps:\n1. One\n   ```\n   make\n   ```\n2) Two\n    - [x] Deep": "Steps: | One | Two | Deep",
		"| a | b |\n|---|---|\n| 1 | 2 |\nAfter":                          "After",
		"See [the docs](https://a.b/c_(d)) or https://a.b/c?d=1. ![x](y)": "See the docs or .",
		"Edit `src/app/main.go` and `x := f(y)`; call `run_all()`.":       "Edit main.go and ; | call run all.",
		"a<br>b &amp; c <!-- no --> ~~old~~new[^1], 2 < 3 > 1":            "a b & c new , | 2 < 3 > 1",
		"\ufeffOne\r\n\r\n```\r\ncode\r\n```\r\nTwo\x00\xff":              "One | Two",
		"It is 3 * 4 degrees, or -5°.":                                    "It is 3 × 4 degrees, | or -5°.",
		"```\nonly code\n```":                                             "",
		"… !!! 🙂":                                                         "",
	} {
		if got := strings.Join(Sentences(text), " | "); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
}

// A piece is synthesized while those before it are said.
func TestPiecesGrowWithWhatCameBefore(t *testing.T) {
	got := strings.Join(Sentences("原因找到了，在解析器里，它把空行当成了结尾，所以后面的内容都丢了，我已经改好了，也加了测试。"), " | ")
	if want := "原因找到了， | 在解析器里， | 它把空行当成了结尾，所以后面的内容都丢了， | 我已经改好了，也加了测试。"; got != want {
		t.Fatalf("got %q", got)
	}
}

func TestATextGoesToAVoiceForItsScript(t *testing.T) {
	for text, voice := range map[string]string{
		"Add π.": "en", "Größe": "de", "Run 测试 on the whole of the parser": "zh", "東京へ": "ja",
		"Тести в main.go пройшли": "uk", "Καλημέρα": "el", "سلام": "fa", "नमस्ते": "hi",
	} {
		if got := Language(text); got != LanguageOf(voice) || (got == "") != (voice == "en" || voice == "de") {
			t.Errorf("%q is taken for %q", text, got)
		}
	}
}

func TestPlainTextLosesNoWord(t *testing.T) {
	word := rapid.SampledFrom([]string{"word", "a", "3.5", "Mr.", "end.", "so,", "why?", "中文", "句子。", "逗号，", strings.Repeat("长", 90), strings.Repeat("x", 300)})
	rapid.Check(t, func(t *rapid.T) {
		text := "So " + strings.Join(rapid.SliceOfN(word, 0, 60).Draw(t, "words"), rapid.SampledFrom([]string{" ", ""}).Draw(t, "space"))
		if got := Words(strings.Join(Sentences(text), "")); got != Words(text) {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func FuzzSentences(f *testing.F) {
	f.Add("# A\n- `b` [c](d) 你好。\n```\ne")
	f.Fuzz(func(t *testing.T, text string) {
		if slices.ContainsFunc(Sentences(text), func(s string) bool {
			return Words(s) == "" || !utf8.ValidString(s) || utf8.RuneCountInString(s) > longest+closers || strings.ContainsAny(s, "\x00\n[")
		}) {
			t.Fatalf("%q", Sentences(text))
		}
	})
}
