package fileclient

import (
	"context"
	"fmt"
	"io/fs"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
)

// Server answers the fileserver commands of Salt's protocol: a master, or the local file roots.
type Server interface {
	Request(ctx context.Context, cmd string, load *value.Map) (any, error)
}

// Info describes a served file.
type Info struct {
	HashType string
	Hash     string // hexadecimal
	Mode     uint32 // st_mode on the server; 0 if its back end has none
	Size     int64
	Modified time.Time
}

// NotFoundError reports a file that its source does not have. It matches fs.ErrNotExist.
type NotFoundError struct {
	URL, Saltenv string
}

func (e *NotFoundError) Error() string {
	if e.Saltenv == "" {
		return e.URL + " was not found"
	}
	return fmt.Sprintf("%s was not found in saltenv '%s'", e.URL, e.Saltenv)
}

func (e *NotFoundError) Unwrap() error { return fs.ErrNotExist }

// Envs lists the server's environments.
func (c *Client) Envs(ctx context.Context) ([]string, error) {
	return c.names(ctx, "_file_envs", "", "")
}

// List returns the paths of an environment's files that start with prefix, sorted.
func (c *Client) List(ctx context.Context, saltenv, prefix string) ([]string, error) {
	return c.names(ctx, "_file_list", saltenv, prefix)
}

// Dirs is List for folders.
func (c *Client) Dirs(ctx context.Context, saltenv, prefix string) ([]string, error) {
	return c.names(ctx, "_dir_list", saltenv, prefix)
}

// EmptyDirs is List for empty folders.
func (c *Client) EmptyDirs(ctx context.Context, saltenv, prefix string) ([]string, error) {
	return c.names(ctx, "_file_list_emptydirs", saltenv, prefix)
}

// Symlinks maps the paths of symbolic links that start with prefix to their targets.
func (c *Client) Symlinks(ctx context.Context, saltenv, prefix string) (map[string]string, error) {
	reply, err := c.server.Request(ctx, "_symlink_list", value.NewMap("saltenv", saltenv, "prefix", prefix))
	if err != nil {
		return nil, err
	}
	links := map[string]string{}
	if table, ok := reply.(*value.Map); ok {
		for link, target := range table.All() {
			links[text(link)] = text(target)
		}
	}
	return links, nil
}

func (c *Client) names(ctx context.Context, cmd, saltenv, prefix string) ([]string, error) {
	reply, err := remember(c, [3]string{cmd, saltenv, prefix}, func() (any, error) {
		return c.server.Request(ctx, cmd, value.NewMap("saltenv", saltenv, "prefix", prefix))
	})
	if err != nil {
		return nil, err
	}
	items, ok := reply.([]any)
	if !ok {
		return nil, fmt.Errorf("the file server answered %s with %v instead of a list", cmd, reply)
	}
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = text(item)
	}
	return names, nil
}

// Stat describes the file at a salt:// URL.
func (c *Client) Stat(ctx context.Context, url, saltenv string) (Info, error) {
	path, saltenv, err := ParseURL(url, saltenv)
	if err != nil {
		return Info{}, err
	}
	return remember(c, [3]string{"stat", saltenv, path}, func() (Info, error) {
		reply, err := c.server.Request(ctx, "_file_hash_and_stat", value.NewMap("path", escaped(path), "saltenv", saltenv))
		if err != nil {
			return Info{}, err
		}
		pair, _ := reply.([]any)
		if len(pair) != 2 {
			return Info{}, fmt.Errorf("the file server could not describe %s: it answered %v", url, reply)
		}
		hash, ok := pair[0].(*value.Map)
		if !ok || !hash.Has("hsum") {
			return Info{}, &NotFoundError{URL: url, Saltenv: saltenv}
		}
		info := Info{HashType: text(hash.At("hash_type")), Hash: text(hash.At("hsum"))}
		if stat, _ := pair[1].([]any); len(stat) > 0 {
			field := func(i int) (n int64) {
				if i < len(stat) {
					n, _ = stat[i].(int64)
				}
				return n
			}
			info.Mode, info.Size, info.Modified = uint32(field(0)), field(6), time.Unix(field(8), 0)
		}
		return info, nil
	})
}

func text(v any) string {
	if raw, ok := v.([]byte); ok {
		return string(raw)
	}
	s, _ := v.(string)
	return s
}
