package tool

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deskrig/deskrig/internal/base/fault"
)

type pair struct {
	Old string `json:"old" required:"true"`
}

type sample struct {
	Name  string            `json:"name" required:"true"`
	Port  int               `json:"port,omitempty" min:"0" max:"65535"`
	Wait  *int              `json:"wait,omitempty"`
	Tail  int               `json:"tail,omitempty" min:"1"`
	Sort  string            `json:"sort,omitempty" enum:"name,size"`
	Force bool              `json:"force,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	Edits []pair            `json:"edits,omitempty"`
}

func bind(text string) (sample, error) {
	var got sample
	args, err := ParseArgs([]byte(text))
	if err == nil {
		_, err = SchemaFor[sample]().Bind(args, &got)
	}
	return got, err
}

func TestValuesThatComeAsJSONTextAreRead(t *testing.T) {
	got, err := bind(`{"name":"2","port":"80","force":"true","wait":"null","env":"{\"A\":\"1\"}","edits":["{\"old\":\"[1]\"}"]}`)
	want := sample{Name: "2", Port: 80, Force: true, Env: map[string]string{"A": "1"}, Edits: []pair{{"[1]"}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFillersWithoutMeaningCountAsLeftOut(t *testing.T) {
	got, err := bind(`{"name":"","sort":"","tail":0,"port":"","edits":"","wait":0}`)
	if want := (sample{Wait: new(0)}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOtherToolsNamesLeadToOurs(t *testing.T) {
	schema := SchemaFor[struct {
		Command string `json:"command"`
		Cwd     string `json:"cwd"`
		Path    string `json:"path"`
		Timeout int    `json:"timeout"`
		DryRun  bool   `json:"dry_run"`
		Edits   []pair `json:"edits"`
	}]()
	for given, want := range map[string]string{
		"cmd": `"command"`, "file_path": `"path"`, "filePath": `"path"`, "old_string": `"old", in an item of "edits"`,
		"working_directory": `"cwd"`, "timeout_ms": `"timeout"`, "dryRun": `"dry_run"`, "comand": `"command"`,
	} {
		if got := schema.suggest(given); !strings.Contains(got, want) {
			t.Errorf("%s: %s", given, got)
		}
	}
}

func TestTooManyMembersAreRefused(t *testing.T) {
	list := func(n int) string { return "[" + strings.Repeat("0,", n-1) + "0]" }
	full := list(MaxMembers)
	for text, refused := range map[string]bool{
		`{"a":` + full + `}`: false, `{"a":` + list(MaxMembers+1) + `}`: true, `{"a":[` + strings.Repeat(full+",", 5) + `0]}`: true,
	} {
		if _, err := ParseArgs([]byte(text)); fault.Is(err, fault.TooLarge) != refused {
			t.Errorf("%d bytes gave %v", len(text), err)
		}
	}
}

func TestWrongArgumentsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		``:                                     `"name" is required`,
		`{"name":null}`:                        `"name" is required`,
		`[]`:                                   `one JSON object`,
		`{"name":"a"} x`:                       `one JSON object`,
		`{"name":5}`:                           `"name" must be a string`,
		`{"Name":"a"}`:                         `Did you mean "name"`,
		`{"name":"a","port":65536}`:            `at most 65535`,
		`{"name":"a","port":1.5}`:              `must be an integer`,
		`{"name":"a","wait":1e300}`:            `at most`,
		`{"name":"a","sort":"age"}`:            `name, size`,
		`{"name":"a","env":{"A":1}}`:           `"env.A" must be a string`,
		`{"name":"a","edits":[{"old":""},{}]}`: `"edits[1].old" is required`,
		`{"name":"a","edits":[null]}`:          `"edits[0]" must be an object`,
		`{"name":` + strings.Repeat("[", 20_000_000): `one JSON object`,
	} {
		if _, err := bind(args); !fault.Is(err, fault.InvalidArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", args, err, want)
		}
	}
}

func TestWholeFloatsAndNullsAreAccepted(t *testing.T) {
	got, err := bind(` { "name" : "a" , "port" : 8e1 , "wait" : null } `)
	if err != nil || got.Port != 80 || got.Wait != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestArgumentsArriveAsSent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := sample{
			Name:  rapid.String().Draw(t, "name"),
			Port:  rapid.IntRange(0, 65535).Draw(t, "port"),
			Wait:  rapid.Ptr(rapid.IntRange(-maxExact, maxExact), true).Draw(t, "wait"),
			Force: rapid.Bool().Draw(t, "force"),
			Env:   rapid.MapOfN(rapid.String(), rapid.String(), 1, 4).Draw(t, "env"),
			Edits: []pair{{rapid.String().Draw(t, "old")}},
		}
		args, _ := json.Marshal(want)
		if got, err := bind(string(args)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s gave %+v, %v", args, got, err)
		}
	})
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"name":"a","port":1,"env":{"a":"b"},"edits":[{"old":"\u00e9"}]}`)
	f.Fuzz(func(t *testing.T, args string) {
		if _, err := bind(args); err != nil && !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("%q gave %v", args, err)
		}
	})
}

type output struct {
	Content
	A string `json:"a,omitzero"`
}

func TestAReplyIsOneLineAndItsBody(t *testing.T) {
	for want, reply := range map[string]Reply{
		`{"ok":true}`: ReplyOf[output](nil, nil),
		`{"ok":true,"a":"<&>","undo_id":"u"}` + "\nbody": ReplyOf(&output{Content{UndoID: "u", Body: "body"}, "<&>"}, nil),
		`{"ok":false,"error":{"code":"BUSY","message":"Wait.\nThen."}}` + "\nbody": ReplyOf(
			&output{Content{Body: "body"}, "a"}, fault.New(fault.Busy, "Wait.\nThen.")),
	} {
		if reply.Text() != want {
			t.Errorf("got %s, want %s", reply.Text(), want)
		}
		received := Received(reply.Head(), reply.Error != nil)
		received.Body = reply.Body
		passedOn := received.Text()
		if err := received.Decode(&output{}); err != nil || passedOn != want || received.Text() != want {
			t.Errorf("over a link %s became %s, and decoded %s, %v", want, passedOn, received.Text(), err)
		}
	}
}
