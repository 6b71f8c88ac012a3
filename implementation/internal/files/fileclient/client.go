// Package fileclient fetches salt://, http(s):// and local files into a minion's cache.
package fileclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/digest"
	"github.com/saltsim/saltsim/implementation/value"
)

// Scheme starts the URL of a file on Salt's file server.
const Scheme = "salt://"

// Client reads files from a Server. It holds no connection and is safe for concurrent and nested use.
type Client struct {
	server   Server
	cacheDir string
	answers  *sync.Map // set in a snapshot
}

// New returns a client that keeps its copies under cacheDir, in Salt's layout.
func New(server Server, cacheDir string) *Client {
	return &Client{server: server, cacheDir: cacheDir}
}

// Snapshot returns a client that asks the server about each existing file and each list only once.
// It suits one state run, which then costs a request per distinct file rather than per use.
func (c *Client) Snapshot() *Client {
	return &Client{server: c.server, cacheDir: c.cacheDir, answers: &sync.Map{}}
}

func remember[T any](c *Client, key [3]string, ask func() (T, error)) (T, error) {
	if c.answers == nil {
		return ask()
	}
	if known, ok := c.answers.Load(key); ok {
		answer, _ := known.(T)
		return answer, nil
	}
	answer, err := ask()
	if err == nil {
		c.answers.Store(key, answer)
	}
	return answer, err
}

// ParseURL splits a salt:// URL into its path and environment; ?saltenv= in the URL wins.
func ParseURL(rawURL, saltenv string) (file, env string, err error) {
	file, ok := strings.CutPrefix(rawURL, Scheme)
	if !ok {
		return "", "", fmt.Errorf("Unsupported path: %s", rawURL)
	}
	if before, named, ok := strings.Cut(file, "?saltenv="); ok {
		file, saltenv = before, named
	}
	if saltenv == "" {
		saltenv = "base"
	}
	file = path.Clean(strings.TrimLeft(strings.TrimPrefix(file, "|"), "/"))
	if !filepath.IsLocal(file) || !filepath.IsLocal(saltenv) {
		return "", "", &NotFoundError{URL: rawURL, Saltenv: saltenv}
	}
	return file, saltenv, nil
}

// CachePath returns where CacheFile keeps a URL, whether or not it is there.
func (c *Client) CachePath(rawURL, saltenv string) (string, error) {
	scheme, rest, found := strings.Cut(rawURL, "://")
	switch {
	case !found || scheme == "file":
		local := strings.TrimPrefix(rawURL, "file://")
		if !filepath.IsAbs(local) {
			return "", fmt.Errorf("Path '%s' is not absolute", local)
		}
		return local, nil
	case scheme == "salt":
		file, saltenv, err := ParseURL(rawURL, saltenv)
		return filepath.Join(c.cacheDir, "files", saltenv, file), err
	case scheme == "http" || scheme == "https":
		parsed, err := url.Parse(rawURL)
		if err != nil {
			return "", fmt.Errorf("invalid URL: %w", errors.Unwrap(err))
		}
		name := parsed.Path
		if parsed.RawQuery != "" {
			name += "-" + parsed.RawQuery
		}
		if name == "" || strings.HasSuffix(name, "/") {
			name += "/index"
		}
		inside := filepath.Join(filepath.Clean("/"+saltenv), filepath.Clean("/"+parsed.Host), filepath.Clean("/"+name))
		return filepath.Join(c.cacheDir, "extrn_files", inside), nil
	}
	_, place, _ := strings.Cut(rest, "/")
	return "", fmt.Errorf("the URL scheme '%s' of .../%s is not available in saltgo", scheme, place)
}

// CacheFile returns the path of an up-to-date local copy of a salt://, http(s):// or file:// URL or an
// absolute path. A missing file gives a *NotFoundError. Callers must not change the copy.
func (c *Client) CacheFile(ctx context.Context, url, saltenv string) (string, error) {
	local, err := c.CachePath(url, saltenv)
	switch {
	case err != nil:
	case strings.HasPrefix(url, Scheme):
		err = c.refresh(ctx, url, saltenv, local)
	case strings.HasPrefix(url, "http"):
		err = c.Download(ctx, url, local, HTTPOptions{})
	default:
		if info, statErr := os.Stat(local); statErr != nil || info.IsDir() {
			err = &NotFoundError{URL: url}
		}
	}
	if err != nil {
		return "", err
	}
	return local, nil
}

// Read returns the contents of a file that CacheFile can fetch.
func (c *Client) Read(ctx context.Context, url, saltenv string) ([]byte, error) {
	local, err := c.CacheFile(ctx, url, saltenv)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(local)
}

// fetchAttempts bounds the retries for a file that changes on the server while it is being fetched.
const fetchAttempts = 3

var errChanged = errors.New("the file kept changing while it was fetched")

func (c *Client) refresh(ctx context.Context, url, saltenv, local string) error {
	file, saltenv, err := ParseURL(url, saltenv)
	if err != nil {
		return err
	}
	for range fetchAttempts {
		info, err := c.Stat(ctx, url, saltenv)
		if err != nil {
			return err
		}
		if sum, _ := HashFile(local, info.HashType); sum == info.Hash {
			return nil
		}
		err = c.store(local, func(w io.Writer) error { return c.fetch(ctx, file, saltenv, info, w) })
		if !errors.Is(err, errChanged) {
			return err
		}
		if c.answers != nil {
			c.answers.Delete([3]string{"stat", saltenv, file})
		}
	}
	return fmt.Errorf("%s: %w", url, errChanged)
}

// fetch stops as soon as what it has received has the expected hash, which saves the request for the empty last chunk.
func (c *Client) fetch(ctx context.Context, file, saltenv string, info Info, w io.Writer) error {
	hash, err := digest.New(info.HashType)
	if err != nil {
		return err
	}
	for offset := int64(0); fmt.Sprintf("%x", hash.Sum(nil)) != info.Hash; {
		reply, err := c.server.Request(ctx, "_serve_file", value.NewMap("path", escaped(file), "saltenv", saltenv, "loc", offset))
		if err != nil {
			return err
		}
		chunk, ok := reply.(*value.Map)
		if !ok {
			return fmt.Errorf("the file server could not serve %s: it answered %v", file, reply)
		}
		data := text(chunk.At("data"))
		if data == "" {
			return errChanged
		}
		if _, err := io.WriteString(io.MultiWriter(w, hash), data); err != nil {
			return err
		}
		offset += int64(len(data))
	}
	return nil
}

// store replaces a file atomically, so that a concurrent job never reads half of it.
func (c *Client) store(local string, write func(io.Writer) error) error {
	if err := c.makeRoom(local); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(local), ".fetch-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := errors.Join(write(temp), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), local)
}

// makeRoom creates local's folder. In the cache it first removes what is left from when a file was
// a folder on the server, or the other way round.
func (c *Client) makeRoom(local string) error {
	inCache := func(p string) bool { return strings.HasPrefix(p, filepath.Clean(c.cacheDir)+"/") }
	for p := local; inCache(p); p = filepath.Dir(p) {
		if info, err := os.Stat(p); err == nil {
			if info.IsDir() == (p == local) {
				_ = os.RemoveAll(p) // a failure shows when the file is written
			}
			break
		}
	}
	return os.MkdirAll(filepath.Dir(local), 0o700)
}

// ListUnder returns the paths of all files inside the folder at a salt:// URL, and its environment.
func (c *Client) ListUnder(ctx context.Context, url, saltenv string) (files []string, env string, err error) {
	dir, saltenv, err := ParseURL(url, saltenv)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, saltenv, nil
	} else if err != nil {
		return nil, "", err
	}
	prefix := strings.TrimPrefix(dir+"/", "./")
	files, err = c.List(ctx, saltenv, prefix)
	// Salt's servers drop the prefix's final slash, and so also list "web2/x" for "web/".
	outside := func(file string) bool { return !strings.HasPrefix(file, prefix) || !filepath.IsLocal(file) }
	return slices.DeleteFunc(files, outside), saltenv, err
}

// escaped marks a path whose question marks the server must not take for the start of a query.
func escaped(file string) string {
	if strings.Contains(file, "?") {
		return "|" + file
	}
	return file
}
