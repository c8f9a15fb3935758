package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

var portless = peer{name: "portless", pkg: "portless", version: "0.15.6", script: "dist/cli.js"}

// viteApp has the dependencies of Vite's own React and TypeScript template.
var viteApp = map[string]string{
	"package.json": `{"name": "site", "private": true, "type": "module", "scripts": {"dev": "vite"},
		"dependencies": {"react": "19.3.1", "react-dom": "19.3.1"},
		"devDependencies": {"@types/node": "26.6.12", "@types/react": "19.3.4", "@types/react-dom": "19.3.0",
			"@vitejs/plugin-react": "6.4.0", "oxlint": "1.100.0", "typescript": "7.0.2", "vite": "8.4.6"}}`,
	"vite.config.js": "import react from '@vitejs/plugin-react'\nexport default { plugins: [react()] }\n",
	"index.html":     `<div id="root"></div><script type="module" src="/main.jsx"></script>`,
	"main.jsx":       "import { createRoot } from 'react-dom/client'\ncreateRoot(document.getElementById('root')).render(<h1>Site</h1>)\n",
	".gitignore":     "node_modules\n",
}

func viteDir(parts ...string) string {
	return e2e.Tools(append([]string{"peers", "vite-app"}, parts...)...)
}

// installViteApp also fetches Node 24, which portless needs, and fills a cache for npm.
func installViteApp() error {
	if _, err := os.Stat(viteDir("installed")); err == nil {
		return nil
	}
	if err := os.MkdirAll(viteDir("app"), 0o755); err != nil {
		return err
	}
	for name, text := range viteApp {
		if err := os.WriteFile(viteDir("app", name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	for _, words := range [][]string{
		{"micromamba", "create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix", viteDir("node"),
			"nodejs=24"},
		// With each package's address in the lockfile, npm ci asks the registry nothing.
		{"npm", "--prefix", viteDir("app"), "--cache", viteDir("cache"), "install", "--no-audit",
			"--omit-lockfile-registry-resolved=false"},
	} {
		if out, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", words, err, out)
		}
	}
	return os.WriteFile(viteDir("installed"), nil, 0o644)
}

// furnishVite puts the app, installed, into a folder of the project. npm works offline.
func furnishVite(b *bench, rig *e2e.Rig, folder string) {
	registry, err := exec.Command("npm", "config", "get", "registry").Output()
	b.must(err)
	rig.Env = rig.Env.WithAll(map[string]string{
		"PATH":             viteDir("node", "bin") + string(filepath.ListSeparator) + rig.Env.Get("PATH"),
		"npm_config_cache": viteDir("cache"), "npm_config_registry": strings.TrimSpace(string(registry)),
		"npm_config_offline": "true", "npm_config_update_notifier": "false",
	})
	b.must(rig.Program("cp", "-a", viteDir("app")+"/.", rig.Path(folder)).Run())
}

// worktreeRows times from no worktree to the first page of its dev server.
func worktreeRows(b *bench) {
	rig := e2e.NewRig(b)
	furnishVite(b, rig, ".")
	proxyPort := strconv.Itoa(unusedPorts(b, 1)[0])
	rig.Env = rig.Env.WithAll(map[string]string{"PORTLESS_SYNC_HOSTS": "0", "PORTLESS_HTTPS": "0", "PORTLESS_PORT": proxyPort})
	shell := func(script string) string {
		out := e2e.Run(b, rig.Program("sh", "-ec", script))
		if out.Code != 0 {
			b.Fatalf("%s: %s%s", script, out.Stdout, out.Stderr)
		}
		return out.Stdout
	}
	shell("git init -q && git add -A && git -c user.name=bench -c user.email=bench@localhost commit -qm app")
	rig.MustCLI("daemon", "start")
	peerScript := filepath.Join(portless.dir(), "node_modules", portless.pkg, portless.script)
	if b.peers {
		startGroup(b, rig.Program("node", peerScript, "proxy", "start", "--no-tls", "--foreground", "-p", proxyPort))
		e2e.Eventually(b, "the proxy listens", func() bool { return pageOf("http://127.0.0.1:"+proxyPort, "") != "" })
	}
	const want = "/@vite/client"
	untilItAnswers := func(url, host string) {
		for deadline := time.Now().Add(e2e.Patience); !strings.Contains(pageOf(url, host), want); time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				b.Fatalf("%s does not answer", url)
			}
		}
	}
	ours, peer, least := figure{name: us}, figure{name: "git, npm ci, portless"}, figure{name: floor}
	timed := func(f *figure, work func()) {
		began := time.Now()
		work()
		f.samples = append(f.samples, milliseconds(time.Since(began)))
	}
	for i := range b.samples(10) {
		timed(&ours, func() {
			out := shell(fmt.Sprintf(`cd "$(deskrig worktree add ours%d)" && deskrig up`, i))
			untilItAnswers(regexp.MustCompile(`http://localhost:\d+`).FindString(out), "")
		})
		shell(fmt.Sprintf("deskrig worktree remove ours%d", i))

		var stop func()
		port := strconv.Itoa(unusedPorts(b, 1)[0])
		timed(&least, func() {
			stop = startGroup(b, rig.Program("node", "node_modules/.bin/vite", "--port", port))
			untilItAnswers("http://localhost:"+port, "")
		})
		stop()
		shell("rm -rf node_modules/.vite")
		if !b.peers {
			continue
		}
		name := fmt.Sprint("peer", i)
		timed(&peer, func() {
			shell(fmt.Sprintf("git worktree add -q ../%s && cd ../%[1]s && npm ci --no-audit --no-fund", name))
			app := rig.Program("node", peerScript, name, "vite")
			app.Dir = rig.Path("../" + name)
			stop = startGroup(b, app)
			untilItAnswers("http://127.0.0.1:"+proxyPort, name+".localhost")
		})
		stop()
		shell("git worktree remove --force ../" + name)
	}
	b.report("`worktree add` to a Vite app that answers", "ms", "npm's cache is warm; the floor is Vite's own start",
		measured(ours, peer, least)...)
}

// startGroup starts a program, and returns what ends it with its children.
func startGroup(b *bench, cmd *exec.Cmd) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	grouped := spawn.Env(cmd.Env).Command(ctx, cmd.Path, cmd.Args[1:]...)
	grouped.Dir = cmd.Dir
	b.must(grouped.Start())
	stop = sync.OnceFunc(func() {
		// portless gives its app a group of its own, and ends that when it is asked to end.
		_ = grouped.Process.Signal(syscall.SIGTERM)
		late := time.AfterFunc(5*time.Second, cancel)
		_ = grouped.Wait()
		late.Stop()
		cancel()
	})
	b.Cleanup(stop)
	return stop
}

// pageOf returns "" if nothing answers.
func pageOf(url, host string) string {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return ""
	}
	request.Host, request.Close = cmp.Or(host, request.Host), true
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return string(page)
}

// undescribedStack is a front end and an API, each with only its package.json. The peer's
// agent is told their commands.
func undescribedStack() job {
	var api, web int
	return job{
		name: "Bring up a stack that has only package.json files",
		furnish: func(t *tally) {
			ports := unusedPorts(t.bench, 2)
			api, web = ports[0], ports[1]
			furnishVite(t.bench, t.rig, "frontend")
			t.rig.Write("frontend/vite.config.js", fmt.Sprintf("export default { server: { port: %d } }\n", web))
			t.rig.Write("api/package.json", `{"scripts": {"dev": "node api.js"}}`)
			t.rig.Write("api/api.js", fmt.Sprintf(`require("http").createServer((_, out) => out.end("api"))
				.listen(process.env.PORT || %d, "127.0.0.1", () => console.log("API is listening"))`, api))
		},
		ours: func(t *tally) {
			t.do("workflow_run", args{}, `"ok":true,"status":"ready"`)
			if pageOf(fmt.Sprint("http://localhost:", api), "") != "api" || pageOf(fmt.Sprint("http://localhost:", web), "") == "" {
				t.Fatal("The stack does not answer.")
			}
		},
		peer: func(t *tally) {
			t.launch("cd api && npm run dev", 1000, "API is listening")
			t.launch("cd frontend && npm run dev", 1000, "ready in")
		},
		steps:   1,
		payload: "printf '%s ready\\n' api frontend",
	}
}

// oneOfFourFails has four busy services, of which one has died with a stack trace. The
// peer's agent reads each one's output; it finds the cause in the third.
func oneOfFourFails() job {
	names := []string{"web", "mail", "orders", "search"}
	const cause = "KeyError: 'currency'"
	command := func(name string) string { return "python3 -u service.py " + name }
	// uncounted is what happened before the job.
	uncounted := func(t *tally, start func(name string)) {
		for _, name := range names {
			start(name)
		}
		t.rig.Write("order", "")
		e2e.Eventually(t, "it has died", func() bool { _, err := os.Stat(t.rig.Path("died")); return err == nil })
		time.Sleep(200 * time.Millisecond) // for its exit to be seen, which no uncounted call may ask about
		t.calls, t.bytes = 0, 0
	}
	return job{
		name: "Find why one of four services failed",
		furnish: func(t *tally) {
			t.rig.Write("service.py", `import atexit, os, sys, time
def total(order):
    return order["amount"], order["currency"]
print("started")
while not os.path.exists("order"): time.sleep(0.01)
for i in range(40): print(f"INFO {sys.argv[1]} GET /items/{i} 200 {i % 9}ms")
if sys.argv[1] == "orders":
    atexit.register(lambda: open("died", "w").close())
    total({"amount": 3})
time.sleep(600)
`)
		},
		ours: func(t *tally) {
			uncounted(t, func(name string) {
				t.do("process_start", args{"name": name, "command": command(name), "ready_log": "started"}, "ready")
			})
			t.do("log_query", args{"keyword": "error"}, cause)
			if !strings.Contains(t.last, "in total") {
				t.Fatalf("The trace is not whole: %s", t.last)
			}
		},
		peer: func(t *tally) {
			var pids []int
			uncounted(t, func(name string) { pids = append(pids, t.launch(command(name), 1000, "started")) })
			for _, pid := range pids {
				if t.try("read_process_output", args{"pid": pid, "offset": -20, "timeout_ms": 100}, cause) {
					return
				}
			}
			t.Fatal("The cause was not found.")
		},
		steps:   1,
		payload: "touch order; " + command("orders") + " 2>&1 >/dev/null",
	}
}
