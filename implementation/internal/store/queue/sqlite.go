package queue

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// sqliteHelper uses Python's sqlite3. An SQLite in Go would add megabytes to every minion, for one runner.
//
//go:embed sqlite.py
var sqliteHelper string

// sqlite has a file for each queue in its folder.
type sqlite struct{ dir string }

func (s sqlite) Queues(context.Context) ([]any, error) {
	entries, err := os.ReadDir(s.dir)
	names := []any{}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".db"); ok {
			names = append(names, name)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return names, err
}

func (s sqlite) ask(ctx context.Context, verb, queue string, argument any) (any, error) {
	if err := os.MkdirAll(s.dir, 0o750); err != nil {
		return nil, err
	}
	input, err := pyval.JSON(argument, pyval.JSONOptions{})
	if err != nil {
		return nil, err
	}
	helper := exec.CommandContext(ctx, "python3", "-I", "-c", sqliteHelper, filepath.Join(s.dir, queue+".db"), queue, verb)
	helper.Stdin = strings.NewReader(input)
	printed, err := helper.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		complaint := bytes.TrimSpace(failed.Stderr)
		return nil, fmt.Errorf("queue %s: %s", queue, complaint[bytes.LastIndexByte(complaint, '\n')+1:])
	} else if err != nil {
		return nil, fmt.Errorf("the sqlite back end needs python3: %w", err)
	}
	return value.ParseJSON(printed)
}

// asTexts writes a mapping as Salt does, in JSON with single quotes. Quotes within texts are escaped, so that it reads back.
func asTexts(items []any) ([]any, error) {
	texts := make([]any, len(items))
	for i, item := range items {
		texts[i] = pyval.Str(item)
		if _, isMap := item.(*value.Map); isMap {
			text, err := pyval.JSON(item, pyval.JSONOptions{})
			if err != nil {
				return nil, err
			}
			texts[i] = strings.NewReplacer(`\\`, `\\`, `\"`, `\u0022`, `'`, `\u0027`, `"`, `'`).Replace(text)
		}
	}
	return texts, nil
}

// ParseItem reads a mapping that a back end has returned.
func ParseItem(item any) (any, error) {
	if text, isText := item.(string); isText {
		return value.ParseJSON([]byte(strings.ReplaceAll(text, `'`, `"`)))
	}
	return item, nil
}

func (s sqlite) Insert(ctx context.Context, queue string, items []any, several bool) (any, error) {
	texts, err := asTexts(items)
	if err != nil {
		return nil, err
	}
	conflict, err := s.ask(ctx, "insert", queue, texts)
	switch {
	case conflict == nil:
		return err == nil, err
	case several:
		return "One or more items already exists in this queue. sqlite error: " + pyval.Str(conflict), nil
	}
	return "Item already exists in this queue. sqlite error: " + pyval.Str(conflict), nil
}

func (s sqlite) Delete(ctx context.Context, queue string, items []any) error {
	texts, err := asTexts(items)
	if err == nil {
		_, err = s.ask(ctx, "delete", queue, texts)
	}
	return err
}

func (s sqlite) Items(ctx context.Context, queue string) ([]any, error) {
	answer, err := s.ask(ctx, "list", queue, int64(-1))
	items, _ := answer.([]any)
	return items, err
}

func (s sqlite) Pop(ctx context.Context, queue string, count int) ([]any, error) {
	answer, err := s.ask(ctx, "pop", queue, int64(count))
	items, _ := answer.([]any)
	return items, err
}
