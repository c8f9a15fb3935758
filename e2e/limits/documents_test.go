//go:build linux && limits

package limits

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

func notebookOf(t *testing.T, source string) string {
	text, err := json.Marshal(e2e.Args{"nbformat": 4, "cells": []e2e.Args{{"cell_type": "markdown", "source": source}}})
	e2e.Must(t, err)
	return string(text)
}

func TestDocumentSize(t *testing.T) {
	l := try(t, "Files", "A document: 256 MiB")
	agent := l.Agent()
	read := func(size int) *e2e.Result {
		notebook := notebookOf(t, "hello")
		l.Write("a.ipynb", notebook+strings.Repeat(" ", size-len(notebook)))
		return agent.Call("file_read", e2e.Args{"path": "a.ipynb"})
	}
	l.at(func() { read(256 << 20).WantInBody("hello") })
	l.past("`TOO_LARGE`", func() { read(256<<20 + 1).WantError("TOO_LARGE") })
}

func TestDocumentText(t *testing.T) {
	l := try(t, "Files", "A document's text: 16 MiB")
	agent := l.Agent()
	const line = "a line of thirty-two bytes each\n"
	readEnd := func(lines int) *e2e.Result {
		l.Write("a.ipynb", notebookOf(t, strings.Repeat(line, lines)+"the end"))
		return agent.Call("file_read", e2e.Args{"path": "a.ipynb", "tail": 1}).WantOK()
	}
	l.at(func() { readEnd(16<<20/len(line) - 2).WantInBody("the end") })
	l.past("The text so far, with a hint", func() {
		if got := readEnd(16 << 20 / len(line)); strings.Contains(got.Body, "the end") || got.Str("hint") == "" {
			t.Errorf("got %s", got.Text)
		}
	})
}
