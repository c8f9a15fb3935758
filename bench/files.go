package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/deskrig/deskrig/e2e"
)

// fileServers is Deskrig and the peers that have file tools.
type fileServers struct {
	*bench
	rig *e2e.Rig

	// The peers are nil with -no-peers.
	ours, fs, dc, wcgw *server
	thread             string
}

func filesRows(b *bench) {
	b.part(func(b *bench) {
		rig := e2e.NewRig(b)
		s := &fileServers{bench: b, rig: rig, ours: b.deskrig(rig), fs: b.peer(filesystem, rig, rig.Dir), dc: b.peer(desktopCommander, rig), wcgw: b.peer(wcgw, rig)}
		if b.peers {
			s.thread = wcgwThread(s.wcgw, rig.Dir)
		}
		s.readRows()
		s.writeRows()
		s.manyEditsRows()
		s.listRow()
	})
	b.part(searchRows)
	scaleRows(b)
}

func (s *fileServers) readRows() {
	small := numberedLines(4096)
	path := s.rig.Write("small.txt", small)
	s.row("Read 4 KB", 1000, []use{
		{s.ours, "file_read", always(args{"path": path}, small)},
		{s.fs, "read_text_file", always(args{"path": path}, small)},
		{s.dc, "read_file", always(args{"path": path}, strings.TrimSpace(small))},
		{s.wcgw, "ReadFiles", always(args{"file_paths": []string{path}, "thread_id": s.thread}, small[len(small)-lineLength:])},
		{s.echo(), "read", always(args{"path": path}, small)},
	})

	text := numberedLines(200 << 20)
	log, end := s.rig.Write("large.log", text), strings.Clone(strings.TrimSpace(text[len(text)-98*lineLength:]))
	s.row("Last 100 lines of 200 MB", 1000, []use{
		{s.ours, "file_read", always(args{"path": log, "tail": 100}, end)},
		{s.fs, "read_text_file", always(args{"path": log, "tail": 100}, end)},
		{s.dc, "read_file", always(args{"path": log, "offset": -100}, end)},
	})
	s.must(os.Remove(log))
}

func (s *fileServers) writeRows() {
	// No content comes twice, so history has to store each.
	small := numberedLines(4096)
	fresh := func(i int) string { return fmt.Sprintf("%06d%s%06d", i, small[12:], i) }
	ours, fs, dc, wc, bare := s.rig.Path("ours.txt"), s.rig.Path("fs.txt"), s.rig.Path("dc.txt"), s.rig.Path("wcgw.txt"), s.rig.Path("bare.txt")
	wcgwChange := func(share int, text string) args {
		return args{"file_path": wc, "percentage_to_change": share, "text_or_search_replace_blocks": text, "thread_id": s.thread}
	}
	s.row("Write 4 KB", 1000, []use{
		{s.ours, "file_write", func(i int) (args, string) { return args{"path": ours, "content": fresh(i)}, "undo_id" }},
		{s.fs, "write_file", func(i int) (args, string) { return args{"path": fs, "content": fresh(i)}, "Success" }},
		{s.dc, "write_file", func(i int) (args, string) { return args{"path": dc, "content": fresh(i), "mode": "rewrite"}, "Success" }},
		{s.wcgw, "FileWriteOrEdit", func(i int) (args, string) { return wcgwChange(100, fresh(i)), "Success" }},
	}, contender{floor, func(i int) error {
		return errors.Join(os.WriteFile(bare+".tmp", []byte(fresh(i)), 0o644), os.Rename(bare+".tmp", bare))
	}})

	// Each edit changes the length, so all that follows it moves.
	marker := func(i int) string { return fmt.Sprintf("marker %d%s;", i, strings.Repeat("-", i)) }
	for _, path := range []string{ours, fs, dc, wc} {
		s.rig.Write(path, numberedLines(1<<19)+marker(0)+"\n"+numberedLines(1<<19))
	}
	s.row("Edit in 1 MB", 100, []use{
		{s.ours, "file_edit", func(i int) (args, string) {
			return args{"path": ours, "edits": []args{{"old": marker(i), "new": marker(i + 1)}}}, "+" + marker(i+1)
		}},
		{s.fs, "edit_file", func(i int) (args, string) {
			return args{"path": fs, "edits": []args{{"oldText": marker(i), "newText": marker(i + 1)}}}, "+" + marker(i+1)
		}},
		{s.dc, "edit_block", func(i int) (args, string) {
			return args{"file_path": dc, "old_string": marker(i), "new_string": marker(i + 1)}, marker(i + 1)
		}},
		{s.wcgw, "FileWriteOrEdit", func(i int) (args, string) {
			return wcgwChange(1, "<<<<<<< SEARCH\n"+marker(i)+"\n=======\n"+marker(i+1)+"\n>>>>>>> REPLACE"), "edited successfully"
		}},
	})
}

// manyEditsRows shows how the time grows with ten times the edits in ten times the text.
func (s *fileServers) manyEditsRows() {
	for _, megabytes := range []int{1, 10} {
		lines := strings.SplitAfter(s.corpus(megabytes*1_000_000), "\n")
		count := 100 * megabytes
		call := func(edit, version int) string { return fmt.Sprintf("step(%d, %d)", edit, version) }
		for edit := range count {
			lines[edit*len(lines)/count] += "\t" + call(edit, 0) + "\n"
		}
		ours, fs := s.rig.Write("ours.go", strings.Join(lines, "")), s.rig.Write("fs.go", strings.Join(lines, ""))
		edits := func(path, old, fresh string) func(int) (args, string) {
			return func(i int) (args, string) {
				var list []args
				for edit := range count {
					list = append(list, args{old: call(edit, i), fresh: call(edit, i+1)})
				}
				return args{"path": path, "edits": list}, call(0, i+1)
			}
		}
		s.row(fmt.Sprintf("%d edits in %d MB", count, megabytes), 10, []use{
			{s.ours, "file_edit", edits(ours, "old", "new")},
			{s.fs, "edit_file", edits(fs, "oldText", "newText")},
		})
	}
}

func (s *fileServers) listRow() {
	for i := range 5000 {
		s.rig.Write(fmt.Sprintf("many/file-%04d.txt", i), "")
	}
	many := s.rig.Path("many")
	s.row("List 5,000 files", 200, []use{
		{s.ours, "dir_list", always(args{"path": many, "limit": 1 << 20}, "file-4998.txt\nfile-4999.txt")},
		{s.fs, "list_directory", always(args{"path": many}, "file-4999.txt")},
		{s.dc, "list_directory", always(args{"path": many, "depth": 1}, "file-4999.txt")},
	}, contender{floor, func(int) error { return readNames(many) }})
}

const lineLength = 64

func numberedLines(size int) string {
	var text strings.Builder
	text.Grow(size)
	for i := range size / lineLength {
		fmt.Fprintf(&text, "%09d the quick brown fox jumps over the lazy dog, and back\n", i)
	}
	return text.String()
}

func readNames(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	_, err = dir.Readdirnames(-1)
	return err
}

// searchRows takes ripgrep as the floor, and its count as the right answer.
func searchRows(b *bench) {
	rig := e2e.NewRig(b)
	ours, tree, rg := b.deskrig(rig), b.goSource(), e2e.Need(b, "rg")
	// The peer brings ripgrep in an install script, and otherwise takes it from PATH.
	dc := b.peer(desktopCommander, rig)
	for _, row := range []struct{ name, pattern string }{
		{"Search Go's source tree", "ErrUnexpectedEOF"},
		{"Search Go's source tree, with no literal", `[A-Z]{4}[a-z]{6}[0-9]{2}`},
	} {
		ripgrep := func() (int, error) {
			out, err := exec.Command(rg, "--no-config", "--hidden", "--line-number", row.pattern, tree).Output()
			return strings.Count(string(out), "\n"), err
		}
		lines, err := ripgrep()
		b.must(err)
		contenders := []contender{
			{us, func(int) error {
				return ours.expect("file_search", args{"path": tree, "pattern": row.pattern, "limit": 1 << 20}, fmt.Sprintf(`"matches":%d,`, lines))
			}},
			{floor, func(int) error { _, err := ripgrep(); return err }},
		}
		if dc != nil {
			contenders = append(contenders, contender{dc.name, func(int) error { return commanderSearch(dc, tree, row.pattern) }})
		}
		b.compare(row.name, 20, contenders...)
	}
}

// commanderSearch polls for a single result until the search is done, and then
// takes them all. Polling more often, or for more, slows the peer down.
func commanderSearch(dc *server, tree, pattern string) error {
	text, err := dc.call("start_search", args{"path": tree, "pattern": pattern, "searchType": "content", "ignoreCase": false, "contextLines": 0, "includeHidden": true})
	session := regexp.MustCompile(`search_\w+`).FindString(text)
	for err == nil && !strings.Contains(text, "COMPLETED") {
		time.Sleep(10 * time.Millisecond)
		text, err = dc.call("get_more_search_results", args{"sessionId": session, "length": 1})
	}
	if err == nil {
		text, err = dc.call("get_more_search_results", args{"sessionId": session, "length": 10000})
	}
	if err == nil && !strings.Contains(text, tree) {
		err = fmt.Errorf("no results in %.200q", text)
	}
	return err
}

// scaleRows reports the most memory that the daemon takes for very large inputs.
func scaleRows(b *bench) {
	peak := func(operation string, prepare func(*e2e.Rig), work func(*server) []error) {
		b.part(func(b *bench) {
			rig := e2e.NewRig(b)
			prepare(rig)
			ours, began := b.deskrig(rig), time.Now()
			for _, err := range work(ours) {
				b.must(err)
			}
			note := fmt.Sprintf("the daemon's peak; %.1f s in all", time.Since(began).Seconds())
			b.report(operation, "MB", note, once(us, b.memory(rig.Status().PID, "VmHWM")))
		})
	}
	blocks, count := b.samples(2000), b.samples(200_000)
	block := numberedLines(1 << 20)
	peak(fmt.Sprintf("Search, read the end of and append to %d MiB", blocks), func(rig *e2e.Rig) {
		file, err := os.Create(rig.Path("huge.log"))
		b.must(err)
		for range blocks {
			_, err = file.WriteString(block)
			b.must(err)
		}
		b.must(file.Close())
	}, func(s *server) []error {
		lines := blocks * len(block) / lineLength
		return []error{
			s.expect("file_search", args{"pattern": "fox"}, fmt.Sprintf(`"matches":%d,`, lines)),
			s.expect("file_read", args{"path": "huge.log", "line": lines}, block[len(block)-lineLength:]),
			s.expect("file_write", args{"path": "huge.log", "content": "more\n", "append": true}),
			s.expect("file_read", args{"path": "huge.log", "tail": 1, "numbers": true}, fmt.Sprintf("%d\tmore", lines+1)),
			s.expect("undo", nil),
		}
	})
	peak(fmt.Sprintf("Search, list, delete and restore %d files", count), func(rig *e2e.Rig) {
		for i := range count {
			rig.Write(fmt.Sprintf("tree/%03d/%06d.txt", i/1000, i), "a needle\n")
		}
	}, func(s *server) []error {
		search := func() error {
			return s.expect("file_search", args{"pattern": "needle"}, fmt.Sprintf(`"matches":%d,`, count))
		}
		errs := []error{search(), s.expect("dir_list", args{"path": "tree", "depth": 2}, fmt.Sprintf(`"total":%d,`, count+count/1000))}
		plan, err := s.call("file_delete", args{"path": "tree"})
		id := regexp.MustCompile(`plan_\w{10}`).FindString(plan)
		return append(errs, err, s.expect("file_delete", args{"plan_id": id}, fmt.Sprintf(`"deleted":%d,`, count)), s.expect("undo", nil), search())
	})
}
