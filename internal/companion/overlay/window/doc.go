// Package window is the overlay's native side: one transparent window with a
// webview, the talk key and the tray icon. It alone imports Wails, and needs the
// build tags purego and, on Linux, gtk3. It knows nothing of tasks or tools: the
// page tells it which parts take clicks and what the menu holds.
package window
