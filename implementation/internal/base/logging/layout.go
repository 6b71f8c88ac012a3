package logging

import (
	"fmt"
	"log/slog"
	"os"
	"path"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

// A Layout says how a line looks, in the notation of Python's logging module,
// as the log_fmt_* and log_datefmt_* options do.
type Layout struct {
	Line string
	Date string
}

// Salt's default layouts.
var (
	ConsoleLayout = Layout{Line: "[%(levelname)-8s] %(message)s", Date: "%H:%M:%S"}
	FileLayout    = Layout{
		Line: "%(asctime)s,%(msecs)03d [%(name)-17s:%(lineno)-4d][%(levelname)-8s][%(process)d] %(message)s",
		Date: "%Y-%m-%d %H:%M:%S",
	}
)

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%\((\w+)\)([-0-9.]*)[sdf]`)
})

func (l Layout) line(record slog.Record, message string) string {
	return placeholder().ReplaceAllStringFunc(l.Line, func(match string) string {
		parts := placeholder().FindStringSubmatch(match)
		return fmt.Sprintf("%"+parts[2]+"v", l.field(parts[1], record, message))
	}) + "\n"
}

func (l Layout) field(name string, record slog.Record, message string) any {
	switch name {
	case "message", "colormsg":
		return message
	case "levelname":
		return levelName(record.Level)
	case "colorlevel", "bracketlevel":
		return fmt.Sprintf("[%-8s]", levelName(record.Level))
	case "asctime":
		return object.Strftime(record.Time, l.Date)
	case "msecs":
		return record.Time.Nanosecond() / int(time.Millisecond)
	case "process":
		return os.Getpid()
	case "colorprocess", "bracketprocess":
		return fmt.Sprintf("[%d]", os.Getpid())
	case "name", "module":
		return loggerName(logCallFrame(record))
	case "colorname", "bracketname":
		return fmt.Sprintf("[%-17s]", loggerName(logCallFrame(record)))
	case "lineno":
		return logCallFrame(record).Line
	}
	return ""
}

func logCallFrame(record slog.Record) runtime.Frame {
	frame, _ := runtime.CallersFrames([]uintptr{record.PC}).Next()
	return frame
}

func loggerName(frame runtime.Frame) string {
	pkg, _, _ := strings.Cut(path.Base(frame.Function), ".")
	return "salt." + pkg
}
