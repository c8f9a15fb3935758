package daemon

import (
	"log/slog"
	"os"

	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/deskrig/deskrig/internal/base/config"
	"github.com/deskrig/deskrig/internal/base/secret"
)

// openLog opens daemon.log, of which two files of 10 MB are kept.
func openLog(life *lifetime, home config.Home) *slog.Logger {
	file := &lumberjack.Logger{Filename: home.Path("daemon.log"), MaxSize: 10, MaxBackups: 1}
	life.onStop(func() { file.Close() })
	var level slog.Level
	asked := os.Getenv("DESKRIG_LOG")
	unknown := asked != "" && level.UnmarshalText([]byte(asked)) != nil
	log := slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: level, ReplaceAttr: redact}))
	if unknown {
		log.Warn("DESKRIG_LOG should be debug, info, warn or error", "value", asked)
	}
	return log
}

func redact(_ []string, attr slog.Attr) slog.Attr {
	if kind := attr.Value.Kind(); attr.Key != slog.LevelKey && (kind == slog.KindString || kind == slog.KindAny) {
		attr.Value = slog.StringValue(secret.Text(attr.Value.String()))
	}
	return attr
}
