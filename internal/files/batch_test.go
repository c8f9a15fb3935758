package files

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Most of the edits are independent. The rest match what another wrote, overlap one, or fail.
func randomEdits(random *rand.Rand, text string) (edits []Edit) {
	for range 3 * leastBatch {
		start := random.IntN(len(text) - 40)
		if len(edits) > 0 && random.IntN(60) == 0 {
			start = min(len(text)-40, max(0, strings.Index(text, edits[random.IntN(len(edits))].New)-random.IntN(8)))
		}
		edit := Edit{Old: text[start : start+12+random.IntN(12)], All: random.IntN(20) == 0}
		switch elsewhere := random.IntN(len(text) - 40); random.IntN(30) {
		case 0:
		case 1:
			edit.New = text[elsewhere : elsewhere+40]
		default:
			edit.New = edit.Old[:random.IntN(4)] + fmt.Sprint(random.Uint32(), "\n"[:random.IntN(2)])
		}
		edits = append(edits, edit)
		text = strings.ReplaceAll(text, edit.Old, edit.New)
	}
	return edits
}

func TestABatchGivesWhatItsEditsGiveOneByOne(t *testing.T) {
	batched := 0
	for seed := range uint64(42) {
		random := rand.New(rand.NewPCG(seed, 1))
		var text strings.Builder
		for range 2000 << (seed % 3) {
			fmt.Fprintf(&text, "%d %d\n", random.Uint32(), random.Uint32())
		}
		req := Edits{List: randomEdits(random, text.String()), Limit: 1 << 20}
		raw := []byte(withLineEnd(text.String(), []string{"\n", "\r\n"}[seed%2]))
		got, result, err := applyAll(t.Context(), req, raw)

		want := raw
		var wantErr error
		for _, edit := range req.List {
			var doc *document
			if doc, _, wantErr = applyAll(t.Context(), Edits{List: []Edit{edit}}, want); wantErr != nil {
				break
			}
			want = doc.raw
		}
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("seed %d: got %v, want %v", seed, err, wantErr)
		}
		if err == nil && (!bytes.Equal(got.raw, want) || patch(t, text.String(), result.Diff) != string(got.text)) {
			t.Fatalf("seed %d: the text or its diff differs", seed)
		}
		f, _, _ := formatOf(raw, "")
		doc := &document{format: f}
		doc.set(raw)
		made, _ := doc.applyBatch(req.List)
		batched += made
	}
	if batched < 42*leastBatch {
		t.Errorf("only %d edits were made in batches", batched)
	}
}
