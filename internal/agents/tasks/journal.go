package tasks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/store"
)

const journalHeader = `{"format":1}` + "\n"

// slack is how far the journal may grow past twice its compact size.
const slack = 4 << 20

// journal keeps the tasks in a file: a header, then a task's whole state on a
// line at each change. The last line for an id counts. Without a path it keeps
// nothing.
type journal struct {
	path          string
	file          *os.File
	size, compact int
}

// load returns the tasks in the order in which they came. A line that a crash
// cut short was never acknowledged, and is left out.
func (j *journal) load() ([]*Task, error) {
	data, err := os.ReadFile(j.path)
	if j.path == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	data, known := bytes.CutPrefix(data, []byte(journalHeader))
	if err != nil || !known {
		return nil, fault.New(fault.Unavailable, "The tasks in %s cannot be read (%v). Upgrade Deskrig, or move that file away.", j.path, cmp.Or(err, errors.New("unknown format")))
	}
	var tasks []*Task
	byID := map[string]*Task{}
	for line := range bytes.Lines(data) {
		task := new(Task)
		if json.Unmarshal(line, task) != nil || task.ID == "" {
			continue
		}
		if earlier := byID[task.ID]; earlier != nil {
			*earlier = *task
		} else {
			byID[task.ID], tasks = task, append(tasks, task)
		}
	}
	return tasks, nil
}

// record adds a task's new state. All is every task as it was before.
func (j *journal) record(task *Task, all []*Task) error {
	if j.path == "" {
		return nil
	}
	line, err := json.Marshal(task)
	if err == nil && (j.file == nil || j.size > 2*j.compact+slack) {
		err = j.rewrite(all)
	}
	if err == nil {
		j.size += len(line) + 1
		_, err = j.file.Write(append(line, '\n'))
	}
	if err != nil {
		j.close() // the next record starts from a whole file
		return fault.New(fault.Unavailable, "The task cannot be stored (%w), so nothing changed. Free some disk space and try again.", err)
	}
	return nil
}

func (j *journal) rewrite(tasks []*Task) (err error) {
	j.close()
	data := bytes.NewBufferString(journalHeader)
	for _, task := range tasks {
		if err := json.NewEncoder(data).Encode(task); err != nil {
			return err
		}
	}
	if err := store.Replace(j.path, data.Bytes()); err != nil {
		return err
	}
	j.size, j.compact = data.Len(), data.Len()
	j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

func (j *journal) close() {
	if j.file != nil {
		j.file.Close()
		j.file = nil
	}
}
