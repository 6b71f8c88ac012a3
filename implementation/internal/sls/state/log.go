package state

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// log notes how a state ended. Command lines often hold passwords, so none gets into the log:
// neither in a comment, nor as an ID, nor where another state's comment quotes one.
func (r *run) log(ctx context.Context, chunk *Chunk, result *value.Map) {
	level := slog.LevelInfo
	if result.At("result") == false {
		level = slog.LevelError
	}
	if !slog.Default().Enabled(ctx, level) {
		return
	}
	if r.withoutCommands == nil {
		r.withoutCommands = commandRemover(r.index.chunks)
	}
	message, id := r.withoutCommands.Replace(strings.TrimSpace(textAt(result, "comment"))), r.withoutCommands.Replace(chunk.ID)
	details := []any{"changed", hasChanges(result)}
	// Such a state's own comment is left out whole, since a slot or the command's output may have shaped it.
	if runsCommand(chunk) {
		message = map[slog.Level]string{slog.LevelInfo: "A command's state succeeded", slog.LevelError: "A command's state failed"}[level]
		details = append(details, "sls", chunk.SLS, "number", result.At("__run_num__"))
		if changes, _ := result.At("changes").(*value.Map); changes.Has("retcode") {
			details = append(details, "retcode", changes.At("retcode"))
		}
		if chunk.Module == "cmd" && strings.HasSuffix(chunk.ID, chunk.Name) {
			id = redacted
		}
	}
	slog.Log(ctx, level, message, append([]any{"state", chunk.FullName(), "id", id}, details...)...)
}

const redacted = "REDACTED"

// runsCommand reports whether a state is a cmd state, or a module state that calls a cmd function.
func runsCommand(chunk *Chunk) bool {
	isCommand := func(name any) bool { return strings.HasPrefix(pyval.Str(name), "cmd.") }
	return chunk.Module == "cmd" || chunk.Module == "module" && (isCommand(chunk.Name) || slices.ContainsFunc(chunk.Low.Keys(), isCommand))
}

// commandRemover replaces the command lines of a run's states and guards.
func commandRemover(chunks []*Chunk) *strings.Replacer {
	var lines []string
	for _, chunk := range chunks {
		if chunk.Module == "cmd" {
			lines = append(lines, chunk.Name)
		}
		for _, guard := range []string{"unless", "onlyif", "check_cmd"} {
			lines = appendTexts(lines, chunk.Low.At(guard))
		}
	}
	// The longest go first, since one line may start with another.
	slices.SortFunc(lines, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, line := range lines {
		// A lone word has no arguments to hide, and would be found in any sentence.
		if line = strings.TrimSpace(line); strings.ContainsAny(line, " \t\n=") {
			pairs = append(pairs, line, redacted)
		}
	}
	return strings.NewReplacer(pairs...)
}

func appendTexts(texts []string, v any) []string {
	switch v := v.(type) {
	case string:
		return append(texts, v)
	case []any:
		for _, item := range v {
			texts = appendTexts(texts, item)
		}
	case *value.Map:
		for _, item := range v.All() {
			texts = appendTexts(texts, item)
		}
	}
	return texts
}
