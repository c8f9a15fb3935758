package splice

import "testing"

func TestAnItemIsAppendedAndRemovedWithoutATrace(t *testing.T) {
	for before, want := range map[string]string{
		`{"a":[]}`:                                `{"a":[9]}`,
		"{\"a\": [ // none\n]}":                   "{\"a\": [9 // none\n]}",
		`{"a":[1, 2 /* two */]}`:                  `{"a":[1, 2,9 /* two */]}`,
		`{"a":[1,]}`:                              `{"a":[1,9,]}`,
		"{\"a\": [\n  1 // one\n]}":               "{\"a\": [\n  1, // one\n  9\n]}",
		"{\"a\": [\r\n\t{\r\n\t}, // one\r\n  ]}": "{\"a\": [\r\n\t{\r\n\t}, // one\r\n\t9,\r\n  ]}",
		"\uFEFF{\"a\": [\n 1\n /* last\n */ ]\n}": "\uFEFF{\"a\": [\n 1,9\n /* last\n */ ]\n}",
	} {
		doc, err := Parse(JSON{}, before)
		if err != nil {
			t.Fatal(err)
		}
		items, _ := doc.Get("a")
		doc, err = doc.Append([]string{"a"}, 9)
		if err != nil || doc.String() != want {
			t.Errorf("%q became %q (%v), want %q", before, doc, err, want)
			continue
		}
		doc, err = doc.RemoveItem([]string{"a"}, len(items.([]any)))
		if err != nil || doc.String() != before {
			t.Errorf("%q came back as %q (%v)", before, doc, err)
		}
	}
}
