package daemon

import (
	"log/slog"
	"os"

	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/deskrig/deskrig/internal/base/secret"
)

// wireLog opens daemon.log, of which two files of 10 MB are kept.
func (d *Daemon) wireLog() {
	file := &lumberjack.Logger{Filename: d.home.Path("daemon.log"), MaxSize: 10, MaxBackups: 1}
	d.onStop(func() { file.Close() })
	var level slog.Level
	asked := os.Getenv("DESKRIG_LOG")
	unknown := asked != "" && level.UnmarshalText([]byte(asked)) != nil
	d.log = slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: level, ReplaceAttr: redact}))
	if unknown {
		d.log.Warn("DESKRIG_LOG should be debug, info, warn or error", "value", asked)
	}
}

func redact(_ []string, attr slog.Attr) slog.Attr {
	if kind := attr.Value.Kind(); attr.Key != slog.LevelKey && (kind == slog.KindString || kind == slog.KindAny) {
		attr.Value = slog.StringValue(secret.Text(attr.Value.String()))
	}
	return attr
}
