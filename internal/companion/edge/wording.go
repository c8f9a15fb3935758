package edge

import (
	"regexp"
	"strings"
	"sync"
)

var (
	// dangling matches words with which no sentence ends.
	dangling = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:and|and then|or|but|because|if|the|an?|to|of|for|with|from|into|my|your|our|um+|uh+)$` +
			`|(?:然后|还有|而且|并且|但是|因为|所以|如果|或者|以及|就是|帮我|[和跟把再嗯呃])$`)
	})

	// pointing matches words that point at something on the screen, and
	// notPointing those that only seem to.
	pointing = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:this|these|here|selected|selection|highlighted|current (?:page|tab|window|file))\b` +
			`|[这這]|选中|選中|当前(?:的?页|的?网页|的?窗口|的?文件)`)
	})
	notPointing = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\bthis (?:morning|afternoon|evening|week|month|year|time|way|project|repo|repository|branch|machine)\b` +
			`|这个?(?:周|星期|月|次|项目|仓库|分支)|这[样么]`)
	})
)

// ExtraPauses tells how many more pauses to wait after these words, in case the
// speaker only drew breath. A command or a question gets its answer at once.
func ExtraPauses(text string) int {
	endsWith := func(marks ...string) bool {
		for _, mark := range marks {
			if strings.HasSuffix(text, mark) {
				return true
			}
		}
		return false
	}
	switch intent := Classify(text); {
	case !intent.Deferred() || intent == Resume:
		return 0
	case endsWith(",", "，", "、", "...", "…") || dangling().MatchString(plain(text)):
		return 3
	case endsWith("?", "？"):
		return 0
	}
	return 1
}

// Points reports whether a request points at something, as "what does this mean?" does.
func Points(text string) bool {
	return len(text) <= maxSpoken && pointing().MatchString(notPointing().ReplaceAllString(plain(text), ""))
}
