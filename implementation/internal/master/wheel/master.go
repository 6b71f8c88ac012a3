package wheel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/value"
)

type applyArgs struct {
	Key   string `arg:"key,required"`
	Value any    `arg:"value,required"`
}

type updateConfigArgs struct {
	Name     string `arg:"file_name,required"`
	Contents any    `arg:"yaml_contents,required"`
}

type errorArgs struct {
	Name    string `arg:"name"`
	Message string `arg:"message"`
}

func masterFunctions() []*function.Func[*keys] {
	return []*function.Func[*keys]{
		function.New("config.values", "Return the master's configuration as its files have it now.",
			func(_ context.Context, k *keys, _ function.NoArgs) (*value.Map, error) {
				fresh, err := config.LoadMaster(k.config.ConfFile)
				if err != nil {
					return nil, err
				}
				return fresh.Opts, nil
			}),
		function.New("config.apply", "Set one option in the master's main file, which loses its comments.", applyOption),
		function.New("config.update_config", "Write a file of options into master.d.", updateConfig),
		function.New("minions.connected", "List the minions that are connected.", connectedMinions),
		function.New("error.error", "Fail with an error of the given name, if there is one.",
			func(_ context.Context, _ *keys, a errorArgs) (*value.Map, error) {
				if a.Name != "" {
					return nil, errors.New(a.Name + ": " + a.Message)
				}
				return value.NewMap(), nil
			}),
	}
}

// applyOption keeps the file's other options. Salt's empties the file.
func applyOption(_ context.Context, k *keys, a applyArgs) (any, error) {
	path := k.config.ConfFile
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	document, err := yamldoc.Load(text, path)
	options, isMap := document.(*value.Map)
	if err != nil || !isMap && document != nil {
		return nil, cmp.Or(err, fmt.Errorf("%s must hold a mapping of options", path))
	}
	options = options.Clone()
	options.Set(a.Key, a.Value)
	return nil, writeOptions(path, options)
}

func updateConfig(_ context.Context, k *keys, a updateConfigArgs) (string, error) {
	name := a.Name + ".conf"
	if filepath.Base(name) != name {
		return "Invalid path", nil
	}
	options, isMap := a.Contents.(*value.Map)
	if !isMap {
		return "", function.BadArguments("yaml_contents must be a mapping of options, or the master could not start again")
	}
	folder := "master.d"
	if len(k.config.DefaultInclude) > 0 {
		folder = filepath.Dir(k.config.DefaultInclude[0])
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(filepath.Dir(k.config.ConfFile), folder)
	}
	return "Wrote " + name, writeOptions(filepath.Join(folder, name), options)
}

func writeOptions(path string, options *value.Map) error {
	mode := fs.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return atomicfile.WriteDurably(path, []byte(yamldoc.Dump(options, yamldoc.DumpOptions{Layout: yamldoc.Block})), mode)
}

func connectedMinions(ctx context.Context, k *keys, _ function.NoArgs) ([]any, error) {
	client := localclient.New(k.config)
	defer client.Close()
	connected, err := client.Connected(ctx)
	if err != nil || connected == nil {
		return nil, cmp.Or(err, errors.New("only saltgo's master says who is connected; use the runner manage.present"))
	}
	return pyval.SortedKeys(connected)
}
