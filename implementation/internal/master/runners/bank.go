package runners

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/value"
)

// A bank is a directory of Salt's general cache under cachedir. Each key in it is a file, KEY.p, of msgpack.
const bankSuffix = ".p"

type bankArgs struct {
	Bank string `arg:"bank,required"`
}

type fetchArgs struct {
	bankArgs
	Key string `arg:"key,required"`
}

type storeArgs struct {
	fetchArgs
	Data any `arg:"data,required"`
}

type flushArgs struct {
	bankArgs
	Key string `arg:"key"`
}

func bankRunners() []*runner {
	return []*runner{
		function.New("cache.store", "Store data under a key in a bank of the master's cache.",
			func(_ context.Context, e *env, a storeArgs) (any, error) {
				return e.inCache(a.Bank, a.Key, func(cache *os.Root, path string) (any, error) { return nil, storeKey(cache, path, a.Data) })
			}),
		function.New("cache.fetch", "Return the data under a key in a bank, or {}.",
			func(_ context.Context, e *env, a fetchArgs) (any, error) { return e.inCache(a.Bank, a.Key, fetchKey) }),
		function.New("cache.list", "List the keys and the banks in a bank.",
			func(_ context.Context, e *env, a bankArgs) (any, error) { return e.inCache(a.Bank, "", listBank) }),
		function.New("cache.flush", "Remove a key, or a whole bank, and say whether it was there.",
			func(_ context.Context, e *env, a flushArgs) (any, error) {
				return e.inCache(a.Bank, a.Key, func(cache *os.Root, path string) (any, error) {
					_, absent := cache.Lstat(path)
					return absent == nil, cache.RemoveAll(path)
				})
			}),
	}
}

// inCache gives use the path of a bank, or of a key if there is one, which cannot lead out of cachedir.
func (e *env) inCache(bank, key string, use func(cache *os.Root, path string) (any, error)) (any, error) {
	path := filepath.Clean(bank)
	if key != "" {
		path = filepath.Join(bank, key+bankSuffix)
	}
	if !filepath.IsLocal(bank) || filepath.Clean(bank) == "." || strings.Contains(key, "/") {
		return nil, function.BadArguments("%q is not a name inside the cache", path)
	}
	cache, err := os.OpenRoot(e.config.CacheDir)
	if err != nil {
		return nil, err
	}
	defer cache.Close()
	return use(cache, path)
}

func storeKey(cache *os.Root, path string, data any) error {
	packed, err := value.Pack(data, value.Modern)
	if err != nil {
		return err
	}
	if err := cache.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(cache.Name(), path), packed, 0o600)
}

func fetchKey(cache *os.Root, path string) (any, error) {
	packed, err := cache.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return value.NewMap(), nil
	} else if err != nil {
		return nil, err
	}
	return value.Unpack(packed)
}

func listBank(cache *os.Root, path string) (any, error) {
	entries, err := fs.ReadDir(cache.FS(), path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names := []any{}
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), bankSuffix))
	}
	return names, nil
}
