package edge

// Phrase is one thing to say, in both languages.
type Phrase struct{ English, Chinese string }

// For returns the phrase in the language of what the person said.
func (p Phrase) For(utterance string) string {
	if Chinese(utterance) {
		return p.Chinese
	}
	return p.English
}

// Stock returns what is said at once for an intent: the acknowledgement of a
// request for the agent, or the answer to one that the edge tier does.
func Stock(intent Intent) Phrase {
	switch intent {
	case Screenshot:
		return Phrase{"Screenshot saved.", "已截图。"}
	case ScrollDown:
		return Phrase{"Scrolled down.", "已向下滚动。"}
	case ScrollUp:
		return Phrase{"Scrolled up.", "已向上滚动。"}
	case Permissions:
		return Phrase{"Here are the permissions.", "权限情况如下。"}
	case Stop:
		return Phrase{"Stopped.", "已停止。"}
	case Pause:
		return Phrase{`Paused. Say "go on" to continue.`, "已暂停。说“继续”即可继续。"}
	case Resume:
		return Phrase{"Going on.", "继续。"}
	case Help:
		return Phrase{
			"I can take a screenshot, scroll, check permissions, pause and stop. Anything else I pass to your agent.",
			"我可以截图、滚动、检查权限、暂停和停止。其他的事我会交给你的智能体。",
		}
	case ReadDocument:
		return Phrase{"Sure, I'll read it.", "好的，我来读一下。"}
	case ScreenQuestion:
		return Phrase{"Let me look.", "我看一下。"}
	}
	return Phrase{"On it.", "好的，马上处理。"}
}

// NoAgent is the acknowledgement while nobody could take the task.
func NoAgent() Phrase {
	return Phrase{"Got it. It will start when an agent is listening.", "收到，智能体上线后就开始。"}
}

// Sorry starts the answer when the edge tier has failed.
func Sorry() Phrase { return Phrase{"That did not work.", "没有成功。"} }
