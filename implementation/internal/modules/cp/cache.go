package cp

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
)

type cacheArgs struct {
	pathArgs
	SourceHash string `arg:"source_hash"`
	VerifySSL  bool   `arg:"verify_ssl" default:"true"`
	// UseETag is only an optimisation: without it the file is fetched again.
	UseETag bool `arg:"use_etag"`
}

func cacheFile(ctx context.Context, env *execution.Env, a cacheArgs) (any, error) {
	files, saltenv := env.Files(), env.Saltenv(a.Saltenv)
	local, err := files.CachePath(a.Path, saltenv)
	switch {
	case err != nil:
	case hasHash(local, a.SourceHash):
	case !a.VerifySSL && strings.HasPrefix(a.Path, "https://"):
		err = files.Download(ctx, a.Path, local, fileclient.HTTPOptions{SkipVerify: true})
	default:
		local, err = files.CacheFile(ctx, a.Path, saltenv)
	}
	return orMissing(local, err, false)
}

// hasHash reports whether a file has a digest given as "sha256=..." or bare.
func hasHash(path, digest string) bool {
	digest = digest[strings.IndexByte(digest, '=')+1:]
	hashType, known := map[int]string{32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}[len(digest)]
	if !known {
		return false
	}
	sum, _ := fileclient.HashFile(path, hashType)
	return strings.EqualFold(sum, digest)
}

func cacheFiles(ctx context.Context, env *execution.Env, a struct {
	Paths   function.CommaList `arg:"paths,required"`
	Saltenv string             `arg:"saltenv"`
}) ([]any, error) {
	cached := make([]any, len(a.Paths))
	for i, path := range a.Paths {
		var err error
		if cached[i], err = cacheFile(ctx, env, cacheArgs{pathArgs: pathArgs{path, a.Saltenv}, VerifySSL: true}); err != nil {
			return nil, err
		}
	}
	return cached, nil
}

type cacheDirArgs struct {
	pathArgs
	IncludeEmpty bool     `arg:"include_empty"`
	Include      []string `arg:"include_pat"`
	Exclude      []string `arg:"exclude_pat"`
}

func cacheDir(ctx context.Context, env *execution.Env, a cacheDirArgs) ([]string, error) {
	files, saltenv, err := env.Files().ListUnder(ctx, a.Path, env.Saltenv(a.Saltenv))
	if err != nil {
		return nil, err
	}
	cached := []string{}
	for _, file := range files {
		if len(a.Include) > 0 && !matchesAny(file, a.Include) || matchesAny(file, a.Exclude) {
			continue
		}
		local, err := env.Files().CacheFile(ctx, fileclient.Scheme+file, saltenv)
		if err != nil {
			return nil, err
		}
		cached = append(cached, local)
	}
	if !a.IncludeEmpty {
		return cached, nil
	}
	made, err := makeEmptyDirs(ctx, env, a.Path, saltenv, func(dir string) string {
		return filepath.Join(env.Config().CacheDir, "files", saltenv, dir)
	})
	return append(cached, made...), err
}

// matchesAny takes each pattern as a glob or, after E@, as a regular expression.
func matchesAny(file string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		expression, isRegexp := strings.CutPrefix(pattern, "E@")
		if !isRegexp {
			return pyval.Fnmatch(file, pattern)
		}
		compiled, err := pyval.Regexp(expression, 0)
		if err != nil {
			return false
		}
		match, _ := compiled.Search(file)
		return match != nil
	})
}

func makeEmptyDirs(ctx context.Context, env *execution.Env, url, saltenv string, place func(string) string) ([]string, error) {
	root, saltenv, err := fileclient.ParseURL(url, saltenv)
	if err != nil {
		return nil, err
	}
	dirs, err := env.Files().EmptyDirs(ctx, saltenv, root)
	var made []string
	for _, dir := range dirs {
		if strings.HasPrefix(dir, root+"/") && filepath.IsLocal(dir) {
			made = append(made, place(dir))
			err = errors.Join(err, os.MkdirAll(place(dir), 0o777))
		}
	}
	return made, err
}

func cacheMaster(ctx context.Context, env *execution.Env, a envArgs) ([]string, error) {
	return cacheDir(ctx, env, cacheDirArgs{pathArgs: pathArgs{fileclient.Scheme, a.Saltenv}})
}

func localCopyPath(env *execution.Env, path string) string {
	return filepath.Join(env.Config().CacheDir, "localfiles", filepath.Clean("/"+path))
}

func cacheLocalFile(_ context.Context, env *execution.Env, a struct {
	Path string `arg:"path,required"`
}) (any, error) {
	if !hostinfo.Exists(a.Path) {
		return "", nil
	}
	return copyOut(a.Path, localCopyPath(env, a.Path), true)
}

func cacheDest(_ context.Context, env *execution.Env, a struct {
	URL     string `arg:"url,required"`
	Saltenv string `arg:"saltenv"`
}) (string, error) {
	return env.Files().CachePath(a.URL, env.Saltenv(a.Saltenv))
}

func isCached(_ context.Context, env *execution.Env, a pathArgs) (string, error) {
	url := a.Path
	if !strings.Contains(url, "://") {
		url = fileclient.Scheme + url
	}
	served, _ := env.Files().CachePath(url, env.Saltenv(a.Saltenv))
	for _, local := range []string{served, localCopyPath(env, a.Path)} {
		if hostinfo.Exists(local) {
			return local, nil
		}
	}
	return "", nil
}
