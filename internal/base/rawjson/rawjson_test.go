package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
)

// rebuild decodes with this package what encoding/json would.
func rebuild(t *testing.T, text []byte) (value any) {
	switch text[0] {
	case '"':
		value, ok := Unquote(text)
		if !ok {
			t.Fatalf("%q was not unquoted", text)
		}
		return value
	case '[', '{':
		parts, err := Split(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		items, members := []any{}, map[string]any{}
		for _, part := range parts {
			items = append(items, rebuild(t, part))
		}
		if text[0] == '[' {
			return items
		}
		for i := 0; i < len(items); i += 2 {
			members[items[i].(string)] = items[i+1]
		}
		return members
	}
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("the part %q: %v", text, err)
	}
	return value
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{}`, `[ ]`, `{"a" : [1, {"b:,":"]}"}], "":null}`, `["\\", "\\\"", "\"\\\\"]`, `"\n\t\r\b\f\/\u00e9"`,
		`"\ud83d\ude00 \ud83d \ude00\ud83d\n\ud83d\u0041"`, "\"\xff\xe4\\n\xb8\"", `{"a":"`, `["\`, `"\u12"`, `[1]]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		_, _ = Split(text)
		_, _ = Unquote(text)
		var want any
		if json.Unmarshal(text, &want) != nil {
			return
		}
		if got := rebuild(t, bytes.TrimSpace(text)); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q is %#v, not %#v", text, want, got)
		}
	})
}

func TestMembersAreBounded(t *testing.T) {
	list := func(n int) []byte { return []byte("[" + strings.Repeat("0,", n-1) + "0]") }
	if parts, err := Split(list(MaxMembers)); len(parts) != MaxMembers {
		t.Errorf("got %d parts, %v", len(parts), err)
	}
	if _, err := Split(list(MaxMembers + 1)); !errors.Is(err, ErrTooMany) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyNestingIsDeep(t *testing.T) {
	deep := strings.Repeat("[", maxNesting)
	for text, want := range map[string]bool{deep: false, deep + "{": true, `["\"` + deep + `"]`: false, `["\\",` + deep: true, strings.Repeat("[],", 2*maxNesting): false} {
		if TooDeep([]byte(text)) != want {
			t.Errorf("%.20s: want %v", text, want)
		}
	}
}
