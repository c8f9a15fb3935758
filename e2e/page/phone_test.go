//go:build linux

package page_test

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/page/browser"
)

// nginxConfig is the manual's, on loopback. Its blanks are the folder, the two ports, and more headers.
const nginxConfig = `daemon off; master_process off; pid %[1]s/nginx.pid; events {}
http {
	access_log off;
	client_body_temp_path %[1]s; proxy_temp_path %[1]s; fastcgi_temp_path %[1]s; uwsgi_temp_path %[1]s; scgi_temp_path %[1]s;
	server {
		listen %[2]s ssl;
		ssl_certificate %[1]s/cert.pem;
		ssl_certificate_key %[1]s/key.pem;
		location / {
			proxy_pass http://%[3]s;
			proxy_http_version 1.1;
			proxy_set_header Upgrade $http_upgrade;
			proxy_set_header Connection upgrade;
			%[4]s
		}
	}
}`

const manualsHeaders = "proxy_set_header X-Forwarded-For $remote_addr;"

// behindNginx puts a real nginx with TLS before the rig's daemon, and returns its address.
func behindNginx(rig *e2e.Rig, headers string) (public string) {
	t := rig.T
	dir := filepath.Join(rig.Root, "nginx")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	e2e.Must(t, err)
	address := free.Addr().String()
	config := rig.Write(filepath.Join(dir, "nginx.conf"), fmt.Sprintf(nginxConfig, dir, address, rig.Listen().HTTP, headers))
	made := e2e.Run(t, rig.Program(e2e.Need(t, "openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
		"-subj", "/CN=desk.localhost", "-keyout", dir+"/key.pem", "-out", dir+"/cert.pem"))
	if made.Code != 0 {
		t.Fatal(made.Stderr)
	}
	nginx := rig.Program(e2e.Need(t, "/usr/sbin/nginx"), "-c", config, "-e", dir+"/error.log")
	e2e.Must(t, free.Close())
	e2e.Must(t, nginx.Start())
	t.Cleanup(func() {
		_ = nginx.Process.Kill()
		_ = nginx.Wait()
	})
	e2e.Eventually(t, "nginx listens", func() bool {
		_, err := os.Stat(dir + "/nginx.pid")
		return err == nil
	})
	public = "https://" + strings.Replace(address, "127.0.0.1", "desk.localhost", 1)
	rig.Config("[policy]\nask_commands = ['touch']\n[bridge]\nport = 0\n[http]\nport = 0\npublic_url = '" + public + "'\n")
	return public
}

// scan reads a QR code as a camera would.
func scan(rig *e2e.Rig, picture []byte) string {
	path := rig.Write(filepath.Join(rig.Root, "code.png"), string(picture))
	return strings.TrimSpace(e2e.Run(rig.T, rig.Program(e2e.Need(rig.T, "zbarimg"), "--quiet", "--raw", "--nodbus", path)).Stdout)
}

// pictureOf draws lines of half blocks as a terminal does.
func pictureOf(t *testing.T, blocks string) []byte {
	const square = 4
	lines := strings.Split(blocks, "\n")
	picture := image.NewGray(image.Rect(0, 0, square*len([]rune(lines[0])), 2*square*(len(lines)-1)))
	for y := range picture.Rect.Dy() {
		line, dark := []rune(lines[y/square/2]), []string{"▀█", "▄█"}[y/square%2]
		for x := range picture.Rect.Dx() {
			if !strings.ContainsRune(dark, line[x/square]) {
				picture.Set(x, y, color.White)
			}
		}
	}
	var encoded bytes.Buffer
	e2e.Must(t, png.Encode(&encoded, picture))
	return encoded.Bytes()
}

func TestAPhonePairsWorksAndIsRevokedThroughNginx(t *testing.T) {
	t.Parallel()
	agent := e2e.NewAgent(t, "--client", "builder", "--tools", "default,companion")
	if got := agent.CLI("open", "--phone"); got.Code == 0 || !strings.Contains(got.Stderr, "public_url") {
		t.Fatalf("without public_url, it gave %+v", got)
	}
	public := behindNginx(agent.Rig, manualsHeaders)
	address, code, _ := strings.Cut(agent.MustCLI("open", "--phone"), "\n")
	if scanned := scan(agent.Rig, pictureOf(t, code)); scanned != address || !strings.HasPrefix(address, public+"/#pair=") {
		t.Fatalf("the address is %s, and its code reads %s", address, scanned)
	}
	phone := browser.Visit(t, address)
	phone.AsPhone()

	phone.Press(".launcher", "New terminal")
	run(phone, "seq 200; echo phone-$((1+1)); sleep 600")
	phone.Want(screen, "phone-2")
	if !browser.Firefox() {
		phone.Press(".keybar", "^C")
		phone.Want(".pane .dot[title=Idle]", "")
		phone.Screenshot("phone-terminal")
		phone.Swipe(browser.Point{X: 200, Y: 200}, browser.Point{X: 200, Y: 600})
		phone.WantNo(screen, "phone-2")
	}

	outside := agent.Write(filepath.Join(agent.Home, "notes.txt"), "red\nblue\n")
	approved := inBackground(agent, "file_edit", e2e.Args{"path": outside, "edits": []e2e.Args{{"old": "blue", "new": "green"}}})
	phone.Want(".question .added", "+green")
	phone.Screenshot("phone-question")
	phone.Press(".question", "Allow once")
	approved().WantOK()

	show(phone, "tasks")
	phone.Click(".composer textarea")
	phone.Type("ship it")
	phone.Press(".composer", "Send")
	agent.Call("companion_socket_connect_and_wait", nil).WantField("task_received", true)
	agent.Call("notify", e2e.Args{"title": "Build", "message": "It is <b>out</b>."}).WantOK()
	phone.Want(".toast", "builder · Build: It is <b>out</b>.")

	agent.KillDaemon()
	phone.Want(".offline", "cannot be reached")
	agent.MustCLI("daemon", "start")
	phone.Want(".shell[data-link=online]", "")

	desk := browser.Open(agent.Rig)
	show(desk, "settings")
	desk.Want("[data-device=proxied]", "Through "+public)
	desk.Press("[data-device=proxied]", "Unpair")
	desk.Press("dialog", "Unpair")
	phone.Want(".gate", "deskrig open --phone")
	desk.WantCount("[data-device]", 1)

	desk.Press(".section", "Pair a phone")
	desk.Want(".qr", "")
	desk.Until(`() => document.getAnimations().length === 0`)
	desk.Screenshot("pair-a-phone")
	phone.Go(scan(agent.Rig, desk.Picture()))
	phone.Want(".shell[data-link=online]", "")
}

func TestWhatComesThroughNginxIsNeverLocal(t *testing.T) {
	t.Parallel()
	browser.ChromiumOnly(t, "it needs no browser")
	for _, headers := range []string{manualsHeaders, manualsHeaders + "proxy_set_header Host $http_host;", "proxy_set_header Host $host;"} {
		rig := e2e.NewRig(t)
		public := behindNginx(rig, headers)
		local := rig.Status().HTTP
		token := rig.Token("laptop")
		client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
		post := func(path, host, origin, address string) int {
			_, code, _ := strings.Cut(address, "#pair=")
			code, _, _ = strings.Cut(code, "&")
			target := strings.Replace(public, "desk.localhost", "127.0.0.1", 1) + path
			request, err := http.NewRequest("POST", target, strings.NewReader(`{"code":"`+code+`"}`))
			e2e.Must(t, err)
			request.Host = host
			request.Header.Set("Authorization", "Bearer "+token)
			if origin != "" {
				request.Header.Set("Origin", origin)
			}
			response, err := client.Do(request)
			e2e.Must(t, err)
			defer response.Body.Close()
			return response.StatusCode
		}
		host := strings.TrimPrefix(public, "https://")
		got := []int{
			post("/page/pair", host, public, rig.MustCLI("open", "--phone", "--print")),
			post("/page/pair", host, public, browser.Address(rig)),
			post("/page/pair", local, "http://"+local, browser.Address(rig)),
			post("/mcp", host, "", ""),
			post("/mcp", local, "", ""),
			post("/overlay/page/pair", host, public, ""),
		}
		if want := []int{200, 401, 403, 403, 403, 403}; !slices.Equal(got, want) {
			t.Errorf("with %s the statuses are %v, not %v", headers, got, want)
		}
	}
}
