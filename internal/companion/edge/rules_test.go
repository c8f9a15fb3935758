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

func TestOnlyAWholeUtterancePausesOrResumes(t *testing.T) {
	for text, want := range map[string]Intent{
		"Wait.": Pause, "wait, wait!": Pause, "Hold on a second": Pause, "Just a moment, please": Pause,
		"等一下。": Pause, "等等": Pause, "请稍等": Pause, "先暂停一下": Pause,
		"Okay, go on.": Resume, "continue": Resume, "好，继续吧": Resume, "接着读": Resume,
		"Wait for the build": Task, "wait, what does that mean?": Task, "等一下再提交": Task, "继续修这个测试": Task, "pause the video": Task,
	} {
		if got := Classify(text); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestAnUnfinishedSentenceIsWaitedForLongest(t *testing.T) {
	for text, want := range map[string]int{
		"Stop.": 0, "等一下": 0, "Go on.": 0, "Is it running?": 0, "跑完了吗？": 0,
		"Run the tests.": 1, "Check the band": 1, "跑一下测试。": 1,
		"Run the tests and.": 3, "Can you open the?": 3, "First,": 3, "跑一下测试，然后": 3,
	} {
		if got := ExtraPauses(text); got != want {
			t.Errorf("%q: got %d", text, got)
		}
	}
}

func TestWhichRequestsPointAtSomething(t *testing.T) {
	for text, want := range map[string]bool{
		"What does this mean?": true, "translate the selected text": true, "这个词是什么意思": true, "翻译选中的内容": true,
		"What changed this week?": false, "build this project": false, "where is thistle.go": false, "这个项目怎么跑": false, "跑一下测试": false,
	} {
		if got := Points(text); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
