package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deskrig/deskrig/e2e"
)

// Where an agent would take either a server's own tools or the shell, both ways
// are rows. Desktop Commander's agent searches with grep, which takes it fewer
// calls and bytes than start_search.
func jobs() []job {
	return slices.Concat(
		[]job{failingTest(), debugging()}, stacks(), []job{undescribedStack(), oneOfFourFails()},
		renames(), []job{longLog()}, desktopJobs())
}

// Through tail the output comes at once. Otherwise Desktop Commander may take a
// line of progress for a prompt, and need more calls.
const runTests = ".venv/bin/python -B -m pytest -q | tail -n 40"

// furnishToolz makes the project a real library, with its 180 tests.
func furnishToolz(t *tally) {
	for _, name := range []string{"toolz", "tlz"} {
		found, _ := filepath.Glob(filepath.Join(toolz.dir(), "lib", "*", "site-packages", name))
		if len(found) != 1 {
			t.Fatal("toolz is not installed.")
		}
		t.must(os.CopyFS(t.rig.Path(name), os.DirFS(found[0])))
	}
	t.must(t.rig.Program("sh", "-c", "rm -r $(find . -name __pycache__)").Run())
	t.must(os.Symlink(pytest.dir(), t.rig.Path(".venv")))
}

func failingTest() job {
	const file, right, wrong, find = "toolz/itertoolz.py", "islice(it, i), 0)", "islice(it, i + 1), 0)", "def sliding_window"
	return job{
		name: "Fix a failing test",
		furnish: func(t *tally) {
			furnishToolz(t)
			t.rig.Write(file, strings.Replace(t.rig.Read(file), right, wrong, 1))
		},
		ours: func(t *tally) {
			t.shell(runTests, "1 failed")
			t.do("file_search", args{"pattern": find}, file)
			t.do("file_read", args{"path": file, "line": t.number(`py:(\d+)`), "lines": 30}, wrong)
			t.do("file_edit", args{"path": file, "edits": []args{{"old": wrong, "new": right}}}, right)
			t.shell(runTests, "180 passed")
		},
		peer: func(t *tally) {
			t.shell(runTests, "1 failed")
			t.shell("grep -rn '"+find+"' toolz", file)
			t.do("read_file", args{"path": t.rig.Path(file), "offset": t.number(`py:(\d+)`) - 1, "length": 30}, wrong)
			t.do("edit_block", args{"file_path": t.rig.Path(file), "old_string": wrong, "new_string": right}, right)
			t.shell(runTests, "180 passed")
		},
		steps:   3,
		payload: runTests + "; grep -A29 '" + find + "' " + file + "; sed -i 's/" + wrong + "/" + right + "/' " + file + "; " + runTests,
	}
}

const report = `import collections, csv
from decimal import Decimal

def amount(row):
    return Decimal(row["price"]) * int(row["quantity"])

def by_region(rows):
    totals = collections.Counter()
    for row in rows:
        totals[row["region"]] += amount(row)
    return totals

rows = list(csv.DictReader(open("orders.csv", encoding="utf-8")))
print(by_region(rows))
`

func debugging() job {
	const start = "python3 -q -i report.py"
	lines := [][2]string{
		{"import pdb; pdb.pm()", "amount()"},
		{"p row", "'price': '1,"},
		{"q", ""},
		{`bad = [r for r in rows if not r["price"].replace(".", "").isdigit()]; len(bad), bad[:5]`, "'price': '1,"},
		{`by_region({**r, "price": r["price"].replace(",", "")} for r in rows)`, "Counter({"},
	}
	payload := start + " <<'END'\n"
	for _, line := range lines {
		payload += line[0] + "\n"
	}
	return job{
		name: "Debug in a REPL",
		furnish: func(t *tally) {
			t.rig.Write("report.py", report)
			t.rig.Write("orders.csv", "id,customer,region,price,quantity\n"+generated(250_000,
				func(text *strings.Builder, random *rand.Rand) {
					price := fmt.Sprintf("%d.%02d", random.IntN(1000), random.IntN(100))
					if random.IntN(400) == 0 {
						price = fmt.Sprintf(`"1,%03d.00"`, random.IntN(1000))
					}
					fmt.Fprintf(text, "A%06d,customer-%d,%s,%s,%d", random.IntN(1e6), random.IntN(900),
						[]string{"north", "south", "华东", "west"}[random.IntN(4)], price, 1+random.IntN(9))
				}))
		},
		ours: func(t *tally) {
			t.do("session_create", args{"name": "py", "command": start}, "InvalidOperation")
			for _, line := range lines {
				t.do("session_send_input", args{"session_id": "py", "text": line[0] + "\n"}, line[1])
			}
		},
		peer: func(t *tally) {
			pid := t.launch(start, 5000, "InvalidOperation")
			for _, line := range lines {
				t.do("interact_with_process", args{"pid": pid, "input": line[0], "timeout_ms": 1000}, line[1])
			}
		},
		steps:   4,
		payload: payload + "END",
	}
}

// stacks brings up the guestbook example: Redis, a migration, an API and a site.
// The agent is told the commands; each must be known ready before the next.
func stacks() []job {
	var db, api, web int
	redis := func() string { return fmt.Sprintf("redis-server --bind 127.0.0.1 --port %d --save ''", db) }
	furnish := func(t *tally) {
		ports := unusedPorts(t.bench, 3)
		db, api, web = ports[0], ports[1], ports[2]
		free := strings.NewReplacer("6390", strconv.Itoa(db), "3090", strconv.Itoa(api), "8090", strconv.Itoa(web))
		files, _ := filepath.Glob(filepath.Join(e2e.Checkout(), "examples", "guestbook", "*"))
		for _, file := range files {
			t.rig.Write(filepath.Base(file), free.Replace(t.rig.Read(file)))
		}
		t.rig.Env = append(t.rig.Env, fmt.Sprint("REDIS_PORT=", db), fmt.Sprint("API_PORT=", api), fmt.Sprint("WEB_PORT=", web))
	}
	// The proof that it is up is not counted.
	works := func(t *tally) {
		calls, bytes := t.calls, t.bytes
		t.shell("node smoke.mjs", "The guestbook works.")
		t.calls, t.bytes = calls, bytes
	}
	peer := func(t *tally) {
		t.launch(redis(), 1000, "Ready to accept connections")
		t.shell("sh migrate.sh up", "migrated up")
		t.launch("node api.mjs", 1000, "API on port")
		t.launch("node web.mjs", 1000, "Guestbook on")
		works(t)
	}
	const payload = "printf '%s ready\\n' db migrate api web"
	return []job{{"Bring up a stack", furnish, func(t *tally) {
		t.do("workflow_run", args{}, `"status":"ready"`)
		works(t)
	}, peer, 1, payload}, {"Bring up a stack that no file describes", furnish, func(t *tally) {
		t.do("process_start", args{"name": "db", "command": redis(), "port": db}, `"status":"ready"`)
		t.shell("sh migrate.sh up", "migrated up")
		t.do("process_start", args{"name": "api", "command": "node api.mjs", "port": api}, `"status":"ready"`)
		t.do("process_start", args{"name": "web", "command": "node web.mjs", "port": web}, `"status":"ready"`)
		works(t)
	}, peer, 1, payload}}
}

// renames finds a name's uses, renames it in each file, and runs the tests.
func renames() []job {
	const old, fresh = "partition_all", "batched"
	const find, rename = "grep -rn " + old + " toolz", "grep -rl " + old + " toolz | xargs sed -i s/" + old + "/" + fresh + "/g && " + runTests
	// uses counts the name in each file, from the latest reply.
	uses := func(t *tally) (files []string, counts map[string]int) {
		counts, file := map[string]int{}, ""
		for line := range strings.Lines(t.last) {
			file = cmp.Or(regexp.MustCompile(`^toolz/[\w/]+\.py`).FindString(line), file)
			if n := strings.Count(line, old); n > 0 {
				counts[file] += n
			}
		}
		return slices.Sorted(maps.Keys(counts)), counts
	}
	renamed := func(t *tally) {
		if left := e2e.Run(t, t.rig.Program("sh", "-c", find)); left.Code != 1 {
			t.Fatalf("%s left %.300s", t.server.name, left.Stdout)
		}
	}
	bySed := func(t *tally) {
		t.shell(find, "toolz/itertoolz.py")
		t.shell(rename, "180 passed")
		renamed(t)
	}
	return []job{{"Find and edit", furnishToolz, func(t *tally) {
		t.do("file_search", args{"pattern": old}, "toolz/itertoolz.py")
		files, _ := uses(t)
		var edits []args
		for _, file := range files {
			edits = append(edits, args{"path": file, "old": old, "new": fresh, "all": true})
		}
		t.do("file_edit", args{"path": files[0], "edits": edits}, "undo_id")
		t.shell(runTests, "180 passed")
		renamed(t)
	}, func(t *tally) {
		t.shell(find, "toolz/itertoolz.py")
		files, counts := uses(t)
		for _, file := range files {
			t.do("edit_block", args{"file_path": t.rig.Path(file), "old_string": old, "new_string": fresh,
				"expected_replacements": counts[file]}, fresh)
		}
		t.shell(runTests, "180 passed")
		renamed(t)
	}, 2, find + "; " + rename}, {"Find and edit, with grep and sed", furnishToolz, bySed, bySed, 2, find + "; " + rename}}
}

// longLog starts from "requests are failing". In 50 MB, the errors at the end
// lead to the first of them, and that to a change of settings long before.
func longLog() job {
	const (
		kinds = `grep -E '^\S+ (WARN|ERROR)' app.log | cut -d' ' -f2- | sed -E 's/[0-9a-f]*[0-9][0-9a-f]*/N/g' | sort | uniq -c | sort -rn | head`
		first = "grep -n -m1 -B5 -A5 PoolTimeout app.log"
		cause = `grep -E 'INFO.*pool' app.log | tail -n 20`
	)
	return job{
		name:    "Read a long log",
		furnish: func(t *tally) { t.rig.Write("app.log", troubledLog(50e6)) },
		ours: func(t *tally) {
			t.do("file_read", args{"path": "app.log", "tail": 40}, "/api/")
			t.shell(kinds, "PoolTimeout")
			t.shell(first, "pool.py")
			t.do("log_query", args{"path": "app.log", "regex": "INFO.*pool", "lines": 20}, "pool.size=50 -> 5")
		},
		peer: func(t *tally) {
			t.do("read_file", args{"path": t.rig.Path("app.log"), "offset": -40}, "/api/")
			t.shell(kinds, "PoolTimeout")
			t.shell(first, "pool.py")
			t.shell(cause, "pool.size=50 -> 5")
		},
		steps:   3,
		payload: "tail -n 40 app.log; " + kinds + "; " + first + "; " + cause,
	}
}
