package edge

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

const (
	// attempts is how often a phrase is asked for before the stock one stays.
	attempts = 4

	// outlineSample is how much of a document fits a small model's context.
	outlineSample = 2000

	thinkingLimit = 2 * time.Minute
)

// Turn is one message of a chat.
type Turn struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Model words acknowledgements and outlines with a small language model. It
// works ahead and in the background, so nobody ever waits for it.
type Model struct {
	// Life ends the background work.
	Life context.Context
	Log  *slog.Logger

	// Enabled reports whether the person has configured a model. Chat asks it.
	Enabled func() bool
	Chat    func(ctx context.Context, turns []Turn, maxTokens int) (string, error)

	// Worded is told of each new phrase, so that its speech can be made ahead too.
	Worded func(phrase string)

	work sync.WaitGroup
	mu   sync.Mutex

	// ready has a wording for each stock phrase, or "" while one is being made.
	ready map[string]string
}

// Wait returns when the background work has ended, after Life has.
func (m *Model) Wait() { m.work.Wait() }

// Reword returns another wording of a stock phrase if one is ready, and has the
// next one made.
func (m *Model) Reword(stock string) (phrase string, reworded bool) {
	if !m.Enabled() {
		return stock, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	phrase, asked := m.ready[stock]
	if !asked || phrase != "" {
		if m.ready == nil {
			m.ready = map[string]string{}
		}
		m.ready[stock] = ""
		m.background(func(ctx context.Context) error { return m.word(ctx, stock) })
	}
	if phrase == "" {
		return stock, false
	}
	return phrase, true
}

func (m *Model) word(ctx context.Context, stock string) (err error) {
	turns := []Turn{{"system", "Say the user's phrase in other words, in the same language, in at most six words."}}
	examples := []string{"Sure, one moment.", "Okay, just a second.", "Will do.", "Sure thing.", "I'll check.", "Let me see."}
	if Chinese(stock) {
		examples = []string{"好的，请稍等。", "行，等我一下。", "我这就去办。", "好，马上来。", "我查一下。", "我看看。"}
	}
	for i, example := range examples {
		turns = append(turns, Turn{[]string{"user", "assistant"}[i%2], example})
	}
	var phrase string
	for attempt := 0; attempt < attempts && err == nil && !usable(phrase, stock); attempt++ {
		phrase, err = m.Chat(ctx, append(turns, Turn{"user", stock}), 24)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil || !usable(phrase, stock) {
		delete(m.ready, stock)
		return err
	}
	m.ready[stock] = phrase
	m.Worded(phrase)
	return nil
}

// usable accepts one short, finished statement in the right language. Small
// models also ask questions, refuse, and claim to have done the work.
func usable(phrase, stock string) bool {
	last, _ := utf8.DecodeLastRuneInString(phrase)
	if len(phrase) > 48 || !strings.ContainsRune(".!。！", last) || Chinese(phrase) != Chinese(stock) ||
		strings.ContainsAny(phrase, "?？\n\"*`<\uFFFD") {
		return false
	}
	for _, word := range []string{"done", "finish", "sorry", "not", "n't", "完成", "已", "不", "抱歉"} {
		if strings.Contains(strings.ToLower(phrase), word) {
			return false
		}
	}
	return true
}

// Outline calls done with a document's outline, later, if there is a model.
func (m *Model) Outline(text string, done func(outline string)) {
	if !m.Enabled() || strings.TrimSpace(text) == "" {
		return
	}
	m.background(func(ctx context.Context) error {
		request := Phrase{"Outline that text in three short points.", "用三个要点概括上面的文字。"}.For(text)
		outline, err := m.Chat(ctx, []Turn{{"user", fmt.Sprintf("%.*s\n\n%s", outlineSample, text, request)}}, 120)
		if err == nil && Chinese(outline) == Chinese(text) && outline != "" {
			done(outline)
		}
		return err
	})
}

func (m *Model) background(think func(context.Context) error) {
	m.work.Go(func() {
		ctx, cancel := context.WithTimeout(m.Life, thinkingLimit)
		defer cancel()
		if err := think(ctx); err != nil && m.Life.Err() == nil {
			m.Log.Warn("the edge model failed, so the stock wording is used", "error", err)
		}
	})
}
