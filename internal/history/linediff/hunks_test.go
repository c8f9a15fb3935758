package linediff

import (
	"bytes"
	"slices"
	"testing"
)

// asLines makes each byte a line, so that the fuzzer finds texts with many equal ones.
func asLines(text []byte) (lines []byte) {
	for _, char := range text {
		lines = append(lines, char, '\n')
	}
	return lines
}

func FuzzEachHunkStandsByItself(f *testing.F) {
	f.Add([]byte("abcdefghijklmnopqrstuvwxyz"), []byte("aBcdefghijkmnopqrstuvwxyz!"))
	f.Add([]byte("}}}}}}}}}}x}}}}}}}}}"), []byte("}}}}}}}}}}}x}}}}}}}}"))
	f.Add([]byte(""), []byte("a"))
	f.Fuzz(func(t *testing.T, old, fresh []byte) {
		old, fresh = asLines(old), asLines(fresh)
		c := Compare(old, fresh)
		for i, hunk := range c.Hunks {
			others := slices.Delete(slices.Clone(c.Hunks), i, i+1)
			var edits []Edit
			for _, other := range others {
				edits = append(edits, other.Edits...)
			}
			if got, want := c.Without(hunk), Apply(c.Old, edits); !bytes.Equal(got, want) {
				t.Fatalf("without hunk %d it is %q; want %q", i, got, want)
			}
		}
		if slices.Contains(c.Undone(fresh), true) {
			t.Fatal("a hunk is undone in the new text")
		}
	})
}

func TestUndoneGoesByEachHunksOwnLines(t *testing.T) {
	c := Compare(asLines([]byte("abcdefghijklmnopqrstuvwxyz")), asLines([]byte("aBcdefghijkmnopqrstuvwx+yz")))
	for later, want := range map[string][]bool{
		"aBcdefghijkmnopqrstuvwx+yz":  {false, false, false},
		"abcdefghijklmnopqrstuvwxyz":  {true, true, true},
		"aBcdefghijklmnopqrstuvwx+yz": {false, true, false},
		"12abCdefghijkmnopqrstuvwxyz": {true, false, true},
		"a?cdefghijk?mnopqrstuvwx?yz": {false, false, false},
	} {
		if got := c.Undone(asLines([]byte(later))); !slices.Equal(got, want) {
			t.Errorf("in %s, %v are undone; want %v", later, got, want)
		}
	}
}
