package agent

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
)

// Damage is done to the paths that match a glob. Undo gives their number, and mends nothing.
type Damage struct {
	ID, Glob string
	// How is remove, empty, halve or garble.
	How string
}

// rubbish is no text, no PEM and no msgpack, which never uses its first byte.
var rubbish = bytes.Repeat([]byte("\xc1\x00\xff"), 64)

// Damage does it.
func (a *Agent) Damage(damage Damage, _ *None) error {
	tops, err := a.matching(damage.Glob)
	reached := 0
	for _, top := range tops {
		if damage.How == "remove" {
			reached, err = reached+1, errors.Join(err, os.RemoveAll(top))
			continue
		}
		err = errors.Join(err, walk(top, func(path string, entry fs.DirEntry) error {
			if !entry.Type().IsRegular() {
				return nil
			}
			reached++
			return spoil(path, damage.How)
		}))
	}
	a.remember(damage.ID, func() int { return reached })
	return err
}

func spoil(path, how string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	// Keys are read-only.
	if err = os.Chmod(path, info.Mode()|0o200); err != nil {
		return err
	}
	switch how {
	case "empty":
		err = os.Truncate(path, 0)
	case "halve":
		err = os.Truncate(path, info.Size()/2)
	default:
		err = os.WriteFile(path, rubbish, 0)
	}
	return errors.Join(err, os.Chmod(path, info.Mode()))
}

// Damage spoils or removes files.
func (c *Client) Damage(ctx context.Context, damage Damage) error {
	return do(ctx, c, "Damage", damage)
}
