//go:build unix

package voice

import (
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/sound"
	"github.com/deskrig/deskrig/internal/companion/voice"
)

var requests = map[string]string{
	"english": `Why did the last deployment fail?
Rename this function and update every caller.
Scroll down a little and read me the next paragraph.
Is the database still running?
Write a short summary of what changed today.
Undo the edit that you just made.
Find the place where we parse the configuration.
Restart the server and watch its log for warnings.
How much disk space is left on this machine?
Translate the selected text into Chinese.
Add a test for an empty password.
Stop, that is the wrong branch.`,
	"chinese": `用中文阅读这篇小说。
刚才的部署为什么失败了？
把这个函数改个名字。
往下滚动一点，读下一段。
数据库还在运行吗？
总结一下今天改了什么。
撤销你刚才的修改。
重新启动服务器，看看有没有警告。
这台电脑还剩多少空间？
把选中的文字翻译成英文。
给登录页面加一个测试。
等一下，这个分支不对。`,
	"mixed": `帮我看一下这个 bug。
把这段代码改成 Python。
打开 Chrome 然后搜索天气。
这个 test 为什么没有通过？
请帮我 review 一下这个文件。
把 server 重新启动一下。`,
}

// BenchmarkErrorRate plays requests into the microphone, with the key held,
// and reports the share of their letters or characters that come out wrong.
func BenchmarkErrorRate(b *testing.B) {
	for name, lines := range requests {
		b.Run(name, func(b *testing.B) {
			d, wrong, all := openDesk(b, ""), 0, 0
			for request := range strings.SplitSeq(lines, "\n") {
				clip := sound.Speech(b, request)
				for i, noise := range sound.Noise(clip.Rate, clip.Duration(), -50).Samples {
					clip.Samples[i] = clip.Samples[i]/2 + noise
				}
				e2e.Must(b, d.PressToTalk(nil))
				d.room.Play(sound.Join(clip, sound.Noise(clip.Rate, 100*time.Millisecond, -50)))
				d.ReleaseToTalk()
				var turn voice.Utterance
				select {
				case turn = <-d.finals:
				case <-time.After(15 * time.Second): // all of it counts as wrong
				}
				mistakes, length := sound.Mistakes(turn.Text, request)
				if wrong, all = wrong+mistakes, all+length; mistakes > 0 {
					b.Logf("%s → %s", request, turn.Text)
				}
			}
			b.ReportMetric(100*float64(wrong)/float64(all), "%wrong")
		})
	}
}
