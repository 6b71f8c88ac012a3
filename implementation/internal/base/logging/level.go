package logging

import (
	"fmt"
	"log/slog"
	"math"
	"strings"
)

// The levels that Salt has and slog lacks.
const (
	LevelGarbage  = slog.LevelDebug - 8
	LevelTrace    = slog.LevelDebug - 4
	LevelProfile  = slog.LevelDebug + 2
	LevelCritical = slog.LevelError + 4
	LevelQuiet    = slog.Level(math.MaxInt32)
)

// LevelNames lists, for help and error texts, what ParseLevel accepts.
const LevelNames = "all, garbage, trace, debug, profile, info, warning, error, critical, quiet"

var levels = []struct {
	name  string
	level slog.Level
}{
	{"GARBAGE", LevelGarbage},
	{"TRACE", LevelTrace},
	{"DEBUG", slog.LevelDebug},
	{"PROFILE", LevelProfile},
	{"INFO", slog.LevelInfo},
	{"WARNING", slog.LevelWarn},
	{"ERROR", slog.LevelError},
	{"CRITICAL", LevelCritical},
	{"QUIET", LevelQuiet},
}

// ParseLevel returns the level that Salt's configuration means by name.
func ParseLevel(name string) (slog.Level, error) {
	upper := strings.ToUpper(name)
	switch upper {
	case "ALL":
		return LevelGarbage, nil
	case "WARN":
		return slog.LevelWarn, nil
	}
	for _, known := range levels {
		if known.name == upper {
			return known.level, nil
		}
	}
	return 0, fmt.Errorf("%q is not a log level; choose one of %s", name, LevelNames)
}

func levelName(level slog.Level) string {
	name := levels[0].name
	for _, known := range levels {
		if level >= known.level {
			name = known.name
		}
	}
	return name
}
