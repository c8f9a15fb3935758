package tool

import (
	"context"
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
	Sort  string            `json:"sort,omitempty" enum:"name,size"`
	Force bool              `json:"force,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	Edits []pair            `json:"edits,omitempty"`
}

func bind(args string) (sample, error) {
	var got sample
	call, err := Define(Spec[sample]{Run: func(_ context.Context, _ *Caller, in *sample) (Result, error) {
		got = *in
		return Result{}, nil
	}}).Bind([]byte(args))
	if err == nil {
		_, err = call.Run(context.Background(), nil)
	}
	return got, err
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

func TestRender(t *testing.T) {
	for want, reply := range map[string]Reply{
		`{"ok":true,"b":1}`: Render(Fields(struct {
			A []int `json:"a,omitzero"`
			B int   `json:"b"`
		}{B: 1}), nil),
		`{"ok":true}`: Render(Fields(struct{}{}), nil),
		`{"ok":true,"a":"<&>","undo_id":"u"}` + "\nbody":                Render(Result{Fields: map[string]string{"a": "<&>"}, UndoID: "u", Body: "body"}, nil),
		`{"ok":false,"error":{"code":"BUSY","message":"Wait.\nThen."}}`: Failure(fault.New(fault.Busy, "Wait.\nThen.")),
	} {
		if reply.Text() != want {
			t.Errorf("got %s, want %s", reply.Text(), want)
		}
	}
}
