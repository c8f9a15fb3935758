//go:build unix

package journal

import (
	"bytes"
	"slices"
	"testing"
)

// pair returns a journal, and a way to see it as the next daemon would.
func pair(t testing.TB) (j *Journal, next func() *Journal) {
	j, file, err := New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	t.Cleanup(j.Close)
	return j, func() *Journal {
		other, err := Open(file)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(other.Close)
		return other
	}
}

// Each step is a record, a commit or a restart, and a kill may come after any.
func FuzzAKillLeavesTheLastCommit(f *testing.F) {
	f.Add([]byte{0, 3, 1, 6, 2, 9, 12, 1, 2, 2, 15, 1, 3})
	f.Fuzz(func(t *testing.T, steps []byte) {
		j, next := pair(t)
		var added, committed []string
		for _, step := range steps[:min(len(steps), 40)] {
			switch step % 3 {
			case 0:
				content := bytes.Repeat([]byte{step}, int(step))
				j.Add(step, content)
				added = append(added, string(step)+string(content))
			case 1:
				j.Commit()
				committed = slices.Clone(added)
			case 2:
				j.Restart()
				added = nil
			}
			var found []string
			for kind, content := range next().Records() {
				found = append(found, string(kind)+string(content))
			}
			if !slices.Equal(found, committed) {
				t.Fatalf("got %q, want %q", found, committed)
			}
		}
	})
}

func TestOutputIsFoundEvenIfTheKillCameRightAfterTheRead(t *testing.T) {
	j, next := pair(t)
	j.Fill(copy(j.Space(), "a long piece that was committed"))
	j.Recycle()
	j.Fill(copy(j.Space(), "one"))
	handled := j.Filled()
	j.Fill(copy(j.Space(), "two\x00"))
	copy(j.Space(), "th\x00ree")
	for range 5 {
		if got := string(next().Unsaved(handled)); got != "two\x00th\x00ree" {
			t.Fatalf("got %q", got)
		}
	}
	if got := next().Unsaved(handled); got != nil {
		t.Errorf("a sixth daemon was given %q, which five did not survive", got)
	}
}

func TestAStateThatDoesNotFitLeavesNoOlderOne(t *testing.T) {
	j, next := pair(t)
	j.Add('a', nil)
	j.Commit()
	j.Add('b', make([]byte, areaSize))
	j.Commit()
	for kind := range next().Records() {
		t.Errorf("%c is left", kind)
	}
	if !j.Long(0) {
		t.Error("it does not ask to be started again")
	}
}
