package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/sound"
	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/companion/voice"
	"github.com/deskrig/deskrig/internal/companion/voice/prose"
	"github.com/deskrig/deskrig/internal/link/client"
	"github.com/deskrig/deskrig/internal/tool"
)

// voiceRows measures until a recorder hears the speaker, with the test models
// loaded and the default number of threads.
func voiceRows(b *bench) {
	rig, room := e2e.NewRig(b), sound.NewRoom(b)
	room.Furnish(rig)
	rig.Config(strings.Replace(sound.Config(b), "threads = 1\n", "", 1))
	rig.MustCLI("daemon", "start")
	daemon := client.New(client.Running(config.Home(rig.State)))
	b.Cleanup(daemon.Close)
	person := daemon.Open(tool.Claim{Via: tool.ViaCLI, Dir: rig.Dir, Env: rig.Env, Tools: []string{"all"}})
	call := func(name string, arguments args) {
		reply := person.Call(context.Background(), tool.Request{Tool: name, Args: tool.Args(arguments).JSON()})
		b.must(reply.Err())
	}
	// row leaves out its first run, which loads the models.
	row := func(operation, note string, n int, begin func(i int) time.Time, floors ...figure) {
		f := figure{name: us}
		for i := range b.samples(n) + 1 {
			began := begin(i)
			if took := room.FirstSound().Sub(began); i > 0 {
				f.samples = append(f.samples, milliseconds(took))
			}
			call("tts_stop", nil)
			room.Heard()
		}
		b.report(operation, "ms", note, append([]figure{f}, floors...)...)
	}
	say := func(text string) time.Time {
		began := time.Now()
		call("voice_say", args{"text": text})
		return began
	}
	row("Text arrives, to first sound: a stock phrase", "", 20, func(int) time.Time { return say("On it.") })
	newTexts := func(language, model string, texts ...string) {
		alone, least, n := sound.Voice(b, texts[0], voice.DefaultThreads()), figure{name: floor}, len(texts)-1
		for i := range b.samples(n) + 1 {
			began := time.Now()
			if alone(prose.Sentences(texts[i%len(texts)])[0]); i > 0 {
				least.samples = append(least.samples, milliseconds(time.Since(began)))
			}
		}
		row("Text arrives, to first sound: "+language, model+"; the floor is the model alone on the first clause", n,
			func(i int) time.Time { return say(texts[i%len(texts)]) }, least)
	}
	newTexts("English", "Piper",
		"This loads the voice.", "The tests pass now. I changed two files.", "I found the cause, and it is in the parser.",
		"The server is running on the usual port.", "There are three warnings in the log, none of them serious.",
		"That branch was merged yesterday.", "Your disk is almost full. The cache takes most of it.",
		"I could not reproduce the crash on this machine.", "Here is a summary of the first chapter.",
		"The function is only called from one place, so I inlined it.", "Everything is committed and ready for review.")
	newTexts("Chinese", "Kokoro",
		"先加载声音。", "测试都通过了，我改了两个文件。", "原因找到了，在解析器里。", "服务器正在运行。", "日志里有三条警告，都不严重。", "这个分支昨天已经合并了。")

	// The daemon's voice runs in this process here, with a sink that acknowledges.
	service := room.Service(config.Home(rig.State))
	defer service.Shown()()
	service.OnUtterance(func(u voice.Utterance) {
		if !u.Final {
			return
		}
		if _, err := service.Speak(nil, "On it.", false); err != nil || !strings.Contains(u.Text, "run the test") {
			b.Errorf("heard %q: %v", u.Text, err)
		}
	})
	request := sound.Speech(b, "Please run the tests and tell me which ones fail.")
	note := fmt.Sprintf("%.1f s of speech, Whisper base, answered with a stock phrase", request.Duration().Seconds())
	row("End of push-to-talk, to first sound of the reply", note, 10, func(int) time.Time {
		b.must(service.PressToTalk(nil))
		room.Play(request)
		defer service.ReleaseToTalk()
		return time.Now()
	})
}
