// Package edge is the tier that answers before the agent does. It decides which
// few requests need no agent, and words the acknowledgement of the rest. It
// does nothing itself, and knows nothing of tools or the queue.
package edge

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Intent is what an utterance asks for.
type Intent string

// The edge tier does the first seven itself, and Resume if it has paused something.
const (
	Screenshot  Intent = "screenshot"
	ScrollDown  Intent = "scroll_down"
	ScrollUp    Intent = "scroll_up"
	Permissions Intent = "permissions"
	Help        Intent = "help"
	Stop        Intent = "stop"
	Pause       Intent = "pause"

	Resume Intent = "resume"

	ReadDocument   Intent = "read_document"
	ScreenQuestion Intent = "screen_question"
	Task           Intent = "task"
)

// Deferred reports whether the request is the agent's.
func (i Intent) Deferred() bool { return i == Task || i == Resume || i.AboutScreen() }

// AboutScreen reports whether the agent will want to see what the person saw.
func (i Intent) AboutScreen() bool { return i == ReadDocument || i == ScreenQuestion }

type rule struct {
	intent  Intent
	pattern *regexp.Regexp
}

// A request is kept from the agent only if a rule matches all of it, but for
// politeness. A keyword inside a longer request proves nothing.
var rules = sync.OnceValue(func() []rule {
	whole := func(english, chinese string) *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:hey |ok |okay |just |please |(?:can|could|would) you )*(?:` + english + `)(?: please| for me| now| thanks)*` +
			`|(?:请|麻烦你?|帮我|给我|再|先)*(?:` + chinese + `)(?:一下|下)?(?:吧|呀|啊|好吗|谢谢)*)$`)
	}
	const bit, some = `(?: a (?:little )?bit| a little| more| some more)?`, `(?:一?点点?儿?|一些)?`
	const move = `(?:滚动?|滑动?|翻|拉)`
	return []rule{
		{Screenshot, whole(`(?:(?:take|grab|capture) (?:a |another )?)?screen ?shot|capture (?:the |my )?screen`,
			`截(?:个|一?张|一下)?[图屏]|屏幕截图`)},
		{ScrollDown, whole(`scroll down`+bit, `[向往]下`+move+some+`|下[滑滚]`+some)},
		{ScrollUp, whole(`scroll (?:back )?up`+bit, `[向往]上`+move+some+`|上[滑滚]`+some)},
		{Permissions, whole(`check (?:the |my |your )?permissions`, `(?:检查|查看)(?:一下)?权限`)},
		{Help, regexp.MustCompile(`^(?:help|what can you do|帮助|你[能会](?:做|干)?些?什么)$`)},
		{Stop, whole(`(?:stop ?)+(?:it|that|talking|reading)?|cancel(?: it| that)?|never ?mind|be quiet`, `停+(?:止|下来)?|别[说念读]了|取消|算了|安静`)},
		// "Weight" is how a recognizer may spell the one word.
		{Pause, whole(`(?:(?:wait|weight|hold on|hang on|pause) ?)+(?:a (?:moment|minute|second|sec|bit))?|(?:a|one) (?:moment|second|sec)`,
			`(?:等+(?:我?一下|一?会儿?)?|稍等|[暂暫]停)+`)},
		{Resume, whole(`go (?:on|ahead)|carry on|continue(?: reading)?|keep (?:going|reading)|resume`,
			`(?:好的?|好了)?(?:继续|繼續|接着|接著)[说念读說讀]?`)},
		{ReadDocument, regexp.MustCompile(`\b(?:read|summari[sz]e|translate)\b.{0,30}\bthis (?:\w+ )?(?:page|article|document|doc|pdf|novel|story|paper|chapter|post)\b` +
			`|(?:读|念|总结|翻译|概括).{0,8}(?:这[篇本份页]|(?:这个|当前)(?:页面|网页|文档|文章|pdf))|这[篇本份页].{0,12}(?:读|念|总结|翻译|概括)`)},
		{ScreenQuestion, regexp.MustCompile(`\b(?:on|at) (?:my|the) screen\b|\bwhat am i looking at\b|屏幕上|看.{0,3}我的?屏幕`)},
	}
})

// maxSpoken is more than anybody says about their screen in one breath. Longer
// text is pasted, and what it mentions says nothing of the screen.
const maxSpoken = 400

// Classify tells what an utterance asks for. In doubt, it is a Task.
func Classify(text string) Intent {
	if len(text) > maxSpoken {
		return Task
	}
	words := plain(text)
	for _, r := range rules() {
		if r.pattern.MatchString(words) {
			return r.intent
		}
	}
	return Task
}

// plain is a text in lower case, without its punctuation.
func plain(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(".,!?…。，！？、～", r)
	})
	if Chinese(text) {
		return strings.Join(words, "")
	}
	return strings.Join(words, " ")
}

// Chinese reports whether the person wrote in Chinese, perhaps with English
// terms in it, rather than in English that quotes some Chinese.
func Chinese(text string) bool {
	han := 0
	for _, r := range text {
		if unicode.Is(unicode.Han, r) {
			han++
		}
	}
	latin := strings.FieldsFunc(text, func(r rune) bool { return !unicode.Is(unicode.Latin, r) })
	return han > 0 && han >= len(latin)
}
