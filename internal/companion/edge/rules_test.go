package edge

import (
	"os"
	"strings"
	"testing"
)

// Passing a simple request on costs a moment. Swallowing the agent's loses it.
func TestNoRequestForTheAgentIsSwallowed(t *testing.T) {
	for _, name := range []string{"before", "after"} {
		data, err := os.ReadFile("testdata/" + name + ".tsv")
		if err != nil {
			t.Fatal(err)
		}
		var all, simple, handled int
		for line := range strings.Lines(string(data)) {
			label, text, found := strings.Cut(strings.TrimSpace(line), "\t")
			if !found {
				continue
			}
			if all++; label != "agent" {
				simple++
			}
			if got := Classify(text); string(got) == label {
				handled++
			} else if !got.Deferred() {
				t.Errorf("%q is taken for %s, not %s", text, got, label)
			}
		}
		t.Logf("%s: %d utterances; the edge does %d of %d simple requests", name, all, handled, simple)
		if all != 100 || handled < simple*3/4 {
			t.Errorf("%s: of %d utterances, the edge does %d of %d", name, all, handled, simple)
		}
	}
}

func TestScreenIsCapturedOnlyWhenItIsTheSubject(t *testing.T) {
	for text, want := range map[string]bool{
		"用中文阅读这篇小说": true, "summarize this article": true, "what's on my screen?": true, "这篇文章帮我总结一下": true,
		"read the README": false, "fix the login screen": false, "总结一下今天的提交": false, "help me fix this test": false,
	} {
		if got := Classify(text).AboutScreen(); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestLanguageFollowsTheSentence(t *testing.T) {
	for text, want := range map[string]bool{"帮我 review 这个 PR": true, "what does the word 你好 mean here": false, "42": false} {
		if got := Chinese(text); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
