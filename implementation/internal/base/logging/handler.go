// Package logging writes slog records in Salt's log formats, to the console, a file or syslog.
package logging

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// A Sink is one destination of log lines.
type Sink struct {
	Writer io.Writer
	Level  slog.Level
	Layout Layout
}

// NewHandler returns a handler that writes each record to every sink whose level it reaches.
// Attributes follow the message as key=value.
func NewHandler(sinks ...Sink) slog.Handler {
	lowest := LevelQuiet
	for _, sink := range sinks {
		lowest = min(lowest, sink.Level)
	}
	return &handler{sinks: sinks, lowest: lowest, writing: new(sync.Mutex)}
}

type handler struct {
	sinks   []Sink
	lowest  slog.Level
	writing *sync.Mutex
	attrs   string
	group   string
}

func (h *handler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.lowest }

func (h *handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	derived := *h
	for _, attr := range attrs {
		derived.attrs += formatAttr(h.group, attr)
	}
	return &derived
}

func (h *handler) WithGroup(name string) slog.Handler {
	derived := *h
	derived.group += name + "."
	return &derived
}

func (h *handler) Handle(_ context.Context, record slog.Record) error {
	message := record.Message + h.attrs
	record.Attrs(func(attr slog.Attr) bool {
		message += formatAttr(h.group, attr)
		return true
	})
	h.writing.Lock()
	defer h.writing.Unlock()
	var failures error
	for _, sink := range h.sinks {
		if record.Level >= sink.Level {
			_, err := io.WriteString(sink.Writer, sink.Layout.line(record, message))
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// formatAttr quotes anything unusual, so that text from a peer cannot forge a log line.
func formatAttr(group string, attr slog.Attr) string {
	resolved := attr.Value.Resolve()
	if resolved.Kind() == slog.KindGroup {
		var members strings.Builder
		for _, member := range resolved.Group() {
			members.WriteString(formatAttr(group+attr.Key+".", member))
		}
		return members.String()
	}
	text := resolved.String()
	if err, ok := resolved.Any().(error); ok {
		text = loggable(err)
	}
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || r == '"' || !unicode.IsPrint(r) }) {
		text = strconv.Quote(text)
	}
	return " " + group + attr.Key + "=" + text
}
