//go:build linux

package relay

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/sound"
	"github.com/deskrig/deskrig/e2e/xrig"
	"github.com/deskrig/deskrig/internal/companion/voice"
	"github.com/deskrig/deskrig/internal/tools/companion"
)

// reading is a page that is read aloud, and what the person says meanwhile.
type reading struct {
	first, second, selected string

	// The request is said with a breath between its halves.
	request, requestGoesOn string
	wait, goOn, question   string
	answer                 string
}

// In a call, through real models, a real sound server and Chromium.
func TestAReadingIsSteeredByVoice(t *testing.T) {
	for language, r := range map[string]reading{
		"en": {
			first: "An old man lived in the town below the hill. Every morning he opened his shop and mended the clocks. " +
				"Nobody knew where he had come from, and nobody ever asked him about it.",
			second:   "One day a stranger came to the door. She carried a wooden box under her arm, and she would not say what was in it.",
			selected: "stranger", request: "Please read this page to me", requestGoesOn: "and start from the beginning.",
			wait: "Wait.", goOn: "Go on.", question: "What does this word mean?", answer: "It means a person that you do not know.",
		},
		"zh": {
			first:    "山下有一座小镇，镇上住着一位老人。他每天早上开门，给大家修理手表。没有人知道他从哪里来，也没有人问过他。",
			second:   "有一天，门口来了一个陌生人。她手里拿着一个木头盒子，却不肯说里面是什么。",
			selected: "陌生人", request: "请帮我读一下这篇文章", requestGoesOn: "从第一段开始。",
			wait: "等一下。", goOn: "继续。", question: "这个是什么意思？", answer: "就是你不认识的人。",
		},
	} {
		t.Run(language, func(t *testing.T) { r.run(t, language) })
	}
}

func (r reading) run(t *testing.T, language string) {
	t.Parallel()
	x, rig, room := xrig.Start(t), e2e.NewRig(t), sound.NewRoom(t)
	room.Furnish(rig)
	rig.Env = append(rig.Env, x.Vars()...)
	rig.Config(sound.Config(t) + fmt.Sprintf("[stt]\nlanguage = %q\n[policy]\nmode = 'trusted'\n", language))
	address := "file://" + rig.Write("page.html", fmt.Sprintf(`<meta charset="utf-8"><title>Loading</title><p>%s<p>%s
		<script>onload = () => { find(%q); document.title = "Clocks" }</script>`, r.first, r.second, r.selected))
	x.Chromium(address)
	sound.Show(rig)
	agent := listener(rig, "--max-wait", "4m")
	first, rest := sound.Speech(t, r.request).Trim(), sound.Speech(t, r.requestGoesOn).Trim()
	wait, goOn, question := sound.Speech(t, r.wait), sound.Speech(t, r.goOn), sound.Speech(t, r.question)
	e2e.Eventually(t, "the page is open", func() bool {
		return strings.Contains(agent.Call("window_list", args{"looking_at": true}).Text, `"selection":"`+r.selected)
	})
	awaitVoice := func(what string, holds func(voice.State) bool) {
		t.Helper()
		e2e.Eventually(t, what, func() bool {
			var status voice.State
			e2e.Must(t, json.Unmarshal([]byte(rig.MustCLI("call", "voice_status")), &status))
			time.Sleep(100 * time.Millisecond) // each look starts a program
			return holds(status)
		})
	}
	saying := func(text string) func(voice.State) bool {
		return func(s voice.State) bool { return s.Saying != "" && strings.Contains(text, s.Saying) }
	}
	speak := func(text string) <-chan *e2e.Result {
		result := make(chan *e2e.Result, 1)
		go func() {
			spoken, _ := agent.Try(t.Context(), "companion_speak", args{"text": text}) // nil only once the test has failed
			result <- spoken
		}()
		return result
	}

	t.Log("a breath longer than silence_ms does not split the request")
	agent.Call("voice_call_start", nil).WantOK()
	room.Play(sound.Join(first, sound.Noise(first.Rate, 1100*time.Millisecond, -60), rest))
	heard := take(agent).VoicePending
	sound.WantWords(t, heard.Text, r.request, r.requestGoesOn)
	want(t, string(heard.Duplex.LookingAt), `"title":"Clocks`, address, r.selected)
	paragraphs := strings.Split(agent.Call("screen_read_text", nil).WantBody(r.first+"\n"+r.second).Body, "\n")

	t.Log("wait")
	spoken := speak(paragraphs[0])
	afterOpening := r.first[len(r.first)/6:]
	awaitVoice("the opening has been read", saying(afterOpening))
	room.Play(wait)
	e2e.Eventually(t, "the pause is answered", func() bool { return len(listTasks(rig)) == 2 })
	awaitVoice("it is silent", func(s voice.State) bool { return !s.Speaking && !s.Hearing })
	if len(spoken) > 0 {
		t.Fatalf("the agent was let go on: %s", (<-spoken).Text)
	}
	room.Heard()

	t.Log("go on, from where it stopped")
	room.Play(goOn)
	awaitVoice("it reads on", func(s voice.State) bool {
		if s.Saying != "" && !saying(afterOpening)(s) {
			t.Fatalf("it goes on with %q", s.Saying)
		}
		return s.Saying != ""
	})
	(<-spoken).WantField("playback_done", true)

	t.Log("a question reaches the agent, with what it points at")
	spoken = speak(paragraphs[1])
	awaitVoice("the second paragraph is read", saying(r.second))
	room.Play(question)
	want(t, (<-spoken).WantField("playback_done", false).Text, "The person has just said", r.selected)
	awaitVoice("the acknowledgement is over", func(s voice.State) bool { return !s.Speaking })
	room.Heard()
	agent.Call("companion_speak", args{"text": r.answer}).WantField("playback_done", true)
	sound.WantWords(t, sound.Words(t, room.Heard()), r.answer)
	agent.Call("companion_task_complete", args{"reply": r.answer, "timeout_sec": 0}).WantField("task_received", false)
}

func TestAPauseHoldsSpeechUntilTheNextRequest(t *testing.T) {
	t.Parallel()
	rig := e2e.NewRig(t)
	agent, person := listener(rig, "--max-wait", "3s"), rig.Bridge(rig.Token("overlay"), "companion")
	hear := func(text string) map[string]any {
		return person.Send("voice.stt.final", args{"text": text}).Await("voice.utterance.accepted")
	}
	send(rig, "read the story")
	take(agent)

	t.Log("an agent that is not speaking is told")
	want(t, hear("Wait"), "edge_only:false", "intent:pause")
	want(t, agent.Call("dir_list", nil).Text, "has just said", "Wait")
	want(t, agent.Call("companion_speak", args{"text": "Chapter one", "wait": 0}).Str("paused"), "not said")
	want(t, hear("go on"), "edge_only:false")
	want(t, agent.Call("companion_speak", args{"text": "Chapter one"}).Text, "has just said", "go on")

	t.Log("one that is speaking stays in its call, and then hears that the rest is kept")
	spoken := make(chan *e2e.Result)
	story := strings.Repeat("Once upon a time. ", 50)
	go func() { spoken <- agent.Call("companion_speak", args{"text": story}) }()
	for person.Await("voice.speak")["text"] != story {
	}
	want(t, hear("等一下"), "edge_only:true")
	want(t, (<-spoken).Str("paused"), "do not repeat")
	person.Send("voice.stt.final", args{"text": "继续"})
	for person.Await("voice.speak")["text"] != story {
	}

	t.Log("with nothing paused, the word is an ordinary task")
	want(t, hear("stop"), "edge_only:true")
	send(rig, "continue")
	var next companion.Waited
	e2e.Eventually(t, "the task comes", func() bool {
		agent.Call("companion_socket_wait", nil).Decode(&next)
		return next.Received
	})
	want(t, next.Pending, "Text:continue", "Intent:task")
}
