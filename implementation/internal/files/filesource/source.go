// Package filesource resolves the source, source_hash and template arguments of states.
package filesource

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/value"
)

// Options is the arguments that say how a remote source is verified.
type Options struct {
	SourceHash     string `arg:"source_hash" default:""`
	SourceHashName string `arg:"source_hash_name"`
	SkipVerify     bool   `arg:"skip_verify"`
	VerifySSL      bool   `arg:"verify_ssl" default:"true"`
	// UseETag waives source_hash. The file is then downloaded on every run.
	UseETag bool `arg:"use_etag"`
}

// Source is one file: a salt://, http(s):// or file:// URL, or an absolute path.
type Source struct {
	Options
	URL string

	files   *fileclient.Client
	saltenv string
}

// ErrNoneFound says that no source of a list exists.
var ErrNoneFound = errors.New("none of the specified sources were found")

// Choose reads a source argument. Of a list, whose entries may be "URL: hash", it takes the first that exists.
func Choose(ctx context.Context, files *fileclient.Client, saltenv string, declared any, options Options) (Source, error) {
	source := Source{Options: options, URL: pyval.Str(declared), files: files, saltenv: saltenv}
	candidates, isList := declared.([]any)
	if !isList {
		return source, nil
	}
	for _, candidate := range candidates {
		source.URL, source.SourceHash = pyval.Str(candidate), options.SourceHash
		if pair, ok := candidate.(*value.Map); ok {
			for location, hash := range pair.All() {
				source.URL = pyval.Str(location)
				if hash != nil {
					source.SourceHash = pyval.Str(hash)
				}
			}
		}
		if found, err := source.exists(ctx); found || err != nil {
			return source, err
		}
	}
	return source, ErrNoneFound
}

func (s Source) exists(ctx context.Context) (bool, error) {
	switch {
	case s.Remote():
		cached, err := s.files.CachePath(s.URL, s.saltenv)
		return err == nil && s.download(ctx, cached) == nil, nil
	case !s.Served():
		return fsops.Exists(s.localPath()), nil
	}
	// Salt looks for a list's entries among the names that the server lists, so a//b and ./a are not there.
	written, _, _ := strings.Cut(strings.TrimPrefix(s.URL, fileclient.Scheme), "?saltenv=")
	if written = strings.TrimSuffix(strings.TrimPrefix(written, "/"), "/"); written != path.Clean(written) {
		return false, nil
	}
	_, err := s.files.Stat(ctx, s.URL, s.saltenv)
	if errors.Is(err, fs.ErrNotExist) {
		return s.IsDir(ctx)
	}
	return err == nil, err
}

// IsDir reports whether the source is a folder on the file server.
func (s Source) IsDir(ctx context.Context) (bool, error) {
	dir, saltenv, err := fileclient.ParseURL(s.URL, s.saltenv)
	if err != nil {
		return false, nil
	}
	dirs, err := s.files.Dirs(ctx, saltenv, dir)
	return slices.Contains(dirs, dir), err
}

// Served reports whether the source is on Salt's file server.
func (s Source) Served() bool { return strings.HasPrefix(s.URL, fileclient.Scheme) }

// Remote reports whether the source is on some other machine's server.
func (s Source) Remote() bool {
	return strings.Contains(s.URL, "://") && !s.Served() && !strings.HasPrefix(s.URL, "file://")
}

func (s Source) localPath() string { return strings.TrimPrefix(s.URL, "file://") }

// String returns the URL without its credentials.
func (s Source) String() string {
	if parsed, err := url.Parse(s.URL); s.Remote() && err == nil && parsed.User != nil {
		parsed.User = nil
		return strings.Replace(parsed.String(), "://", "://<redacted>@", 1)
	}
	return s.URL
}

// Fetch returns a verified local copy, which the caller must not change. destination is the file being
// managed: its name helps to find its line in a file of hashes, and if it has the hash it is the copy.
func (s Source) Fetch(ctx context.Context, destination string) (string, error) {
	if s.Served() {
		local, err := s.files.CacheFile(ctx, s.URL, s.saltenv)
		if errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("Source file %s not found in saltenv '%s'", s.URL, s.saltenv)
		}
		return local, err
	}
	local := s.localPath()
	if !s.Remote() && !fsops.Exists(local) {
		return "", fmt.Errorf("Local file source %s does not exist", local)
	}
	want, err := s.Expected(ctx, destination)
	if err != nil {
		return "", err
	}
	if s.Remote() {
		if want.Matches(destination) {
			return destination, nil
		}
		if local, err = s.fetchRemote(ctx, want); err != nil {
			return "", err
		}
	}
	if want.Sum == "" {
		return local, nil
	}
	got, err := fileclient.HashFile(local, want.Type)
	if err == nil && got != want.Sum {
		err = fmt.Errorf("Specified %s checksum for %s (%s) does not match actual checksum (%s)", want.Type, s, want.Sum, got)
	}
	return local, err
}

func (s Source) fetchRemote(ctx context.Context, want Hash) (string, error) {
	cached, err := s.files.CachePath(s.URL, s.saltenv)
	switch {
	case err != nil:
		return "", err
	case want.Sum == "" && !s.SkipVerify && !s.UseETag:
		return "", fmt.Errorf("Unable to verify upstream hash of source file %s, please set source_hash or set "+
			"skip_verify to True", s)
	case want.Matches(cached), s.SkipVerify && !s.UseETag && fsops.IsFile(cached):
		return cached, nil
	}
	if err := s.download(ctx, cached); err != nil {
		return "", fmt.Errorf("Failed to cache %s: %w", s, err)
	}
	return cached, nil
}

func (s Source) download(ctx context.Context, to string) error {
	return s.files.Download(ctx, s.URL, to, fileclient.HTTPOptions{SkipVerify: !s.VerifySSL})
}

// Mode returns the source's own mode, or none if it is remote.
func (s Source) Mode(ctx context.Context) (fsops.Mode, error) {
	if s.Remote() {
		return "", nil
	}
	if !s.Served() {
		meta, err := fsops.Stat(s.localPath(), true)
		return meta.Mode, err
	}
	info, err := s.files.Stat(ctx, s.URL, s.saltenv)
	if err != nil || info.Mode == 0 {
		return "", err
	}
	return fsops.ModeOf(info.Mode), nil
}

// Forget removes the cached copy, for keep_source: False.
func (s Source) Forget() {
	if cached, err := s.files.CachePath(s.URL, s.saltenv); err == nil && (s.Served() || s.Remote()) {
		_ = os.Remove(cached) // there may be none
	}
}
