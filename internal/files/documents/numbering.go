package documents

import (
	"cmp"
	"strconv"
	"strings"
)

// listLevels is how deep Word's lists go.
const listLevels = 9

// value is an element such as <w:pStyle w:val="Heading1"/>.
type value struct {
	Val string `xml:"val,attr"`
}

func (v value) number() int {
	n, _ := strconv.Atoi(v.Val)
	return n
}

type paragraphProperties struct {
	Style value `xml:"pStyle"`
	List  value `xml:"numPr>numId"`
	Level value `xml:"numPr>ilvl"`
}

type style struct {
	ID         string              `xml:"styleId,attr"`
	Name       value               `xml:"name"`
	Properties paragraphProperties `xml:"pPr"`
}

type listLevel struct {
	Level  int   `xml:"ilvl,attr"`
	Start  value `xml:"start"`
	Format value `xml:"numFmt"`

	// Text is such as "%1.%2", where %1 stands for the number of the first level.
	Text value `xml:"lvlText"`
}

// A list is a definition of levels, with the count at each.
type list struct {
	levels [listLevels]listLevel
	counts [listLevels]int
}

// numbering works out what Word draws before a paragraph. The file has no "3.2"
// before a clause, only the rules by which to count.
type numbering struct {
	styles map[string]style
	lists  map[string]*list
}

// readNumbering does without a part that it cannot read: the text matters more.
func (o *office) readNumbering(links *relationships) *numbering {
	var styles struct {
		List []style `xml:"style"`
	}
	var rules struct {
		Definitions []struct {
			ID     string      `xml:"abstractNumId,attr"`
			Levels []listLevel `xml:"lvl"`
		} `xml:"abstractNum"`
		Uses []struct {
			ID         string `xml:"numId,attr"`
			Definition value  `xml:"abstractNumId"`
			Restarts   []struct {
				Level int   `xml:"ilvl,attr"`
				Start value `xml:"startOverride"`
			} `xml:"lvlOverride"`
		} `xml:"num"`
	}
	_ = o.decode(links.first("styles"), &styles)
	_ = o.decode(links.first("numbering"), &rules)

	n := &numbering{styles: map[string]style{}, lists: map[string]*list{}}
	for _, s := range styles.List {
		n.styles[s.ID] = s
	}
	defined := map[string]*list{}
	for _, definition := range rules.Definitions {
		l := &list{}
		for _, level := range definition.Levels {
			l.levels[clampLevel(level.Level)] = level
		}
		defined[definition.ID] = l
	}
	// The uses of one definition count on together, unless one starts afresh.
	for _, use := range rules.Uses {
		l := defined[use.Definition.Val]
		for _, restart := range use.Restarts {
			if l != nil && restart.Start.Val != "" {
				l = &list{levels: l.levels}
				l.levels[clampLevel(restart.Level)].Start = restart.Start
			}
		}
		n.lists[use.ID] = l
	}
	return n
}

func clampLevel(level int) int { return min(max(level, 0), listLevels-1) }

// marker counts a paragraph, and returns what starts it: "## ", "- " or "3.2 ".
func (n *numbering) marker(p paragraphProperties) (marker string) {
	if n == nil {
		return ""
	}
	s := n.styles[p.Style.Val]
	// A built-in style has its English name in every language of Word.
	depth, isHeading := strings.CutPrefix(strings.ToLower(s.Name.Val), "heading ")
	if isHeading {
		marker = strings.Repeat("#", 1+clampLevel(value{depth}.number()-1)) + " "
	}
	l := n.lists[cmp.Or(p.List, s.Properties.List).Val]
	if l == nil {
		return marker
	}
	level := clampLevel(cmp.Or(p.Level, s.Properties.Level).number())
	if !isHeading {
		marker = strings.Repeat("  ", level)
	}
	if label := l.next(level); label != "" {
		marker += label + " "
	}
	return marker
}

// next counts an item, and returns its bullet or number.
func (l *list) next(level int) string {
	const maxLabel = 100
	l.counts[level]++
	clear(l.counts[level+1:])
	if l.levels[level].Format.Val == "bullet" {
		return "-"
	}
	label := l.levels[level].Text.Val
	label = label[:min(len(label), maxLabel)]
	for i, outer := range l.levels[:level+1] {
		number := outer.Start.number() + max(l.counts[i], 1) - 1
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), numeral(number, outer.Format.Val))
	}
	return strings.TrimSpace(label)
}

// numeral spells a number in one of Word's formats, or else in digits.
func numeral(n int, format string) string {
	switch {
	case format == "none":
		return ""
	case n < 1 || n > 99:
	case format == "upperLetter":
		return strings.Repeat(string(rune('A'+(n-1)%26)), 1+(n-1)/26)
	case format == "upperRoman":
		tens := []string{"", "X", "XX", "XXX", "XL", "L", "LX", "LXX", "LXXX", "XC"}
		ones := []string{"", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"}
		return tens[n/10] + ones[n%10]
	case format == "lowerLetter", format == "lowerRoman":
		return strings.ToLower(numeral(n, "upper"+strings.TrimPrefix(format, "lower")))
	case strings.HasPrefix(format, "chineseCounting"), format == "japaneseCounting", format == "taiwaneseCountingThousand":
		tens := []string{"", "十", "二十", "三十", "四十", "五十", "六十", "七十", "八十", "九十"}
		ones := []string{"", "一", "二", "三", "四", "五", "六", "七", "八", "九"}
		return tens[n/10] + ones[n%10]
	}
	return strconv.Itoa(n)
}
