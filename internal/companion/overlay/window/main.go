//go:build purego && (darwin || windows || (linux && gtk3))

package window

import (
	"encoding/json"
	"fmt"
	"image"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/wailsapp/wails/v3/pkg/application"
	"github.com/wailsapp/wails/v3/pkg/events"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/store"
	"github.com/deskrig/deskrig/internal/companion/overlay"
	"github.com/deskrig/deskrig/internal/companion/overlay/place"
	"github.com/deskrig/deskrig/internal/companion/overlay/site"
)

// Main is the whole program. With nothing on its standard input, it only checks
// that it could run.
func Main() {
	if len(os.Args) != 2 || os.Args[1] != overlay.Protocol {
		fail(fault.New(fault.Unavailable,
			"Only a deskrig of the same version starts this program, at `deskrig companion`. %s", overlay.Install))
	}
	system, err := openSystem()
	if err != nil {
		fail(err)
	}
	var launch overlay.Launch
	if json.NewDecoder(os.Stdin).Decode(&launch) != nil {
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	if err := run(launch, system); err != nil {
		fail(err)
	}
}

func fail(err error) {
	fmt.Fprintf(os.Stderr, "\n%s%v\n", overlay.Complaint, err)
	os.Exit(1)
}

func run(launch overlay.Launch, system *system) error {
	w := &window{launch: launch, system: system,
		spot: store.Value[*image.Point]{Path: filepath.Join(launch.Folder, "place.json"), Version: 1}}
	address, err := site.Serve(launch, w.serve)
	if err != nil {
		return err
	}
	w.app = application.New(application.Options{
		Name:   "Deskrig",
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
		// GTK runs one process for each id on a desktop, and each daemon has its own overlay.
		Linux: application.LinuxOptions{ProgramName: overlay.Program,
			ApplicationID: fmt.Sprintf("dev.deskrig.companion.p%d", os.Getpid())},
		Mac:     application.MacOptions{ActivationPolicy: application.ActivationPolicyAccessory},
		Windows: application.WindowsOptions{WndClass: overlay.Program, WebviewUserDataPath: filepath.Join(launch.Folder, "webview")},
	})
	// WebKitGTK's plain renderer leaves old pixels on a transparent page, and its
	// accelerated one leaves the window blank where there is no compositor.
	renderer := application.WebviewGpuPolicyAlways
	if system.isOpaque() {
		renderer = application.WebviewGpuPolicyNever
	}
	w.view = w.app.Window.NewWithOptions(application.WebviewWindowOptions{
		URL: address, Width: place.Width, Height: place.Height,
		Hidden: true, Frameless: true, AlwaysOnTop: true, DisableResize: true,
		BackgroundType: application.BackgroundTypeTransparent,
		Linux:          application.LinuxWindow{WebviewGpuPolicy: renderer},
		Windows:        application.WindowsWindow{HiddenOnTaskbar: true, DisableFramelessWindowDecorations: true},
		Mac: application.MacWindow{
			Backdrop: application.MacBackdropTransparent, DisableShadow: true, WindowClass: application.MacWindowClassPanel,
			PanelPreferences:   application.MacPanelPreferences{FloatingPanel: true, NonActivating: true, BecomesKeyOnlyIfNeeded: true},
			CollectionBehavior: application.MacWindowCollectionBehaviorCanJoinAllSpaces | application.MacWindowCollectionBehaviorFullScreenAuxiliary,
		},
	})
	w.view.OnWindowEvent(events.Common.WindowClosing, func(*application.WindowEvent) { os.Exit(0) })
	return w.app.Run()
}
