package splice

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// item is a string in a list, and where the text spells it.
type item struct {
	value      string
	start, end int
}

func itemsOf(value *unstable.Node) (items []item, isList bool) {
	if value.Kind != unstable.Array {
		return nil, false
	}
	for child := value.Children(); child.Next(); {
		node := child.Node()
		if node.Kind != unstable.String {
			return nil, false
		}
		items = append(items, item{string(node.Data), int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length)})
	}
	return items, true
}

// editList spells a list with other items. Those that stay keep their lines and
// quotes, and every comment stays, also that of an item which goes.
func editList(text string, list statement, want []string) string {
	// gaps[i] is the blanks and comments before item i, and the last one those before the bracket.
	var gaps []string
	from := list.value + len("[")
	for _, it := range list.items {
		gaps = append(gaps, withoutComma(text[from:it.start]))
		from = it.end
	}
	tail := text[from : list.end-len("]")]
	gaps = append(gaps, withoutComma(tail))

	w := listWriter{out: "[", gap: gaps[0], newLine: lineEnd(text) + indentAt(text, list.start) + "  "}
	for _, it := range list.items {
		if isBlank(text[lineStart(text, it.start):it.start]) {
			w.newLine = lineEnd(text) + indentAt(text, it.start)
		}
	}
	for i, it := range list.items {
		comesLater := func(value string) bool {
			return slices.ContainsFunc(list.items[i+1:], func(later item) bool { return later.value == value })
		}
		switch at := slices.Index(want, it.value); {
		case at >= 0:
			w.add(want[:at])
			w.put(text[it.start:it.end], gaps[i+1])
			want = want[at+1:]
		case len(want) > 0 && !comesLater(want[0]):
			w.put(literal(want[0]), gaps[i+1])
			want = want[1:]
		default:
			w.skip(gaps[i+1])
		}
	}
	w.add(want)
	if hadNone := tail == withoutComma(tail); hadNone && w.lastComma > 0 {
		w.out = w.out[:w.lastComma] + w.out[w.lastComma+1:]
	}
	return w.out + w.gap + "]"
}

func withoutComma(gap string) string {
	if at := strings.IndexByte(withoutComments(gap), ','); at >= 0 {
		return strings.TrimRight(gap[:at], " \t") + gap[at+1:]
	}
	return gap
}

// listWriter writes items, each with a comma. gap is the old text that comes next.
type listWriter struct {
	out, gap, newLine string
	lastComma         int
}

func (w *listWriter) write(before, spelled string) {
	w.out += before + spelled
	w.lastComma = len(w.out)
	w.out += ","
}

// put writes an item in an old one's place.
func (w *listWriter) put(spelled, nextGap string) {
	if w.gap == "" && strings.HasSuffix(w.out, ",") {
		w.gap = " "
	}
	w.write(w.gap, spelled)
	w.gap = nextGap
}

// add writes new items: on lines of their own if the line ends here, after its comment.
func (w *listWriter) add(values []string) {
	for _, value := range values {
		switch stop := lineStop(w.gap, 0); {
		case stop < len(w.gap):
			w.write(w.gap[:stop]+w.newLine, literal(value))
			w.gap = w.gap[stop:]
		case w.out == "[":
			w.write("", literal(value))
		default:
			w.write(" ", literal(value))
		}
	}
}

// skip leaves an old item out, and its line if that holds nothing else.
func (w *listWriter) skip(nextGap string) {
	nextGap = strings.TrimLeft(nextGap, " \t")
	switch {
	case nextGap == "" && !strings.Contains(w.gap, "\n"):
		w.gap = ""
	case nextGap != "" && lineStop(nextGap, 0) == 0:
		w.gap = trimLineEnd(strings.TrimRight(w.gap, " \t")) + nextGap
	default:
		w.gap += nextGap
	}
}
