package workspace

import (
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/deskrig/deskrig/internal/base/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLayoutOutlivesTheStore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "layout.json")
	saved := Workspace{Dir: "/项目", Tabs: []Tab{{ID: "1", Name: "<b>", Cols: 2, Rows: 1, Sessions: []string{"a"}, Widths: []float64{0.5, 1.5}}}}
	store := NewStore(path)
	must(t, store.Add("/gone"))
	must(t, store.Save(saved))
	must(t, store.Add(saved.Dir))
	must(t, store.Remove("/gone"))
	got, err := NewStore(path).Layout()
	if err != nil || !reflect.DeepEqual(got.Workspaces, []Workspace{saved}) {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	store := NewStore(filepath.Join(t.TempDir(), "layout.json"))
	var edits sync.WaitGroup
	for i := range 20 {
		edits.Go(func() { _ = store.Add(strconv.Itoa(i)) })
	}
	edits.Wait()
	if got, _ := store.Layout(); len(got.Workspaces) != 20 {
		t.Fatalf("%d of 20 were kept", len(got.Workspaces))
	}
}

func TestAConversationIsListedOnce(t *testing.T) {
	store := NewStore(filepath.Join(t.TempDir(), "layout.json"))
	for _, c := range []Conversation{{Session: "s1", ID: "old"}, {Session: "s1", ID: "a"}, {Session: "s2", ID: "b"}, {Session: "s3", ID: "a"}} {
		must(t, store.Remember(c))
	}
	got, _ := store.Layout()
	if want := []Conversation{{Session: "s3", ID: "a"}, {Session: "s2", ID: "b"}}; !reflect.DeepEqual(got.Conversations, want) {
		t.Fatalf("got %+v", got.Conversations)
	}
}

func TestAFileThatCannotBeReadIsNotOverwritten(t *testing.T) {
	for text, cause := range map[string]string{`{"version":2,"data":[]}`: "newer Deskrig", `{"version":1,"da`: "damaged"} {
		path := filepath.Join(t.TempDir(), "layout.json")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		err := NewStore(path).Add("/project")
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), cause) || string(after) != text {
			t.Errorf("%s became %s, with %v", text, after, err)
		}
	}
}

func TestAGridPastItsLimitIsRefused(t *testing.T) {
	store := NewStore(filepath.Join(t.TempDir(), "layout.json"))
	must(t, store.Save(Workspace{Dir: "/p", Tabs: []Tab{{ID: "1", Sessions: make([]string, 36)}}}))
	if err := store.Save(Workspace{Dir: "/p", Tabs: []Tab{{ID: "1", Sessions: make([]string, 37)}}}); !fault.Is(err, fault.TooLarge) {
		t.Fatalf("got %v", err)
	}
}
