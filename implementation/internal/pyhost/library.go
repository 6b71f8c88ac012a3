package pyhost

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/value"
)

// Kind is a kind of extension: its folder's name without the underscore.
type Kind string

// The kinds that Salt's loader has and we run.
const (
	Modules   Kind = "modules"
	States    Kind = "states"
	Grains    Kind = "grains"
	Beacons   Kind = "beacons"
	Returners Kind = "returners"
	Engines   Kind = "engines"
	Runners   Kind = "runners"
	Pillar    Kind = "pillar"
	Renderers Kind = "renderers"
)

// Source says where extensions of one kind are. Folders that do not exist are skipped.
type Source struct {
	Kind Kind `salt:"kind"`
	// Dirs hold NAME.py files and NAME/ packages. The first with a name wins.
	Dirs []string `salt:"dirs"`
	// UtilsDirs hold the synced _utils, for import and for __utils__.
	UtilsDirs []string `salt:"utils_dirs"`
	// Disabled names the files that must not be imported.
	Disabled []string
}

// Function describes one Python function.
type Function struct {
	// Name is "module.function", after __virtualname__ and __func_alias__.
	Name, Doc, Outputter string
	Signature            function.Signature

	module string // the name of its file
}

// Library is the extensions of one Load.
type Library struct {
	// Functions are in the order of their files' names, then of their own.
	Functions []Function
	// Failures says, by module name, why an extension did not load.
	Failures map[string]string

	host       *Host
	source     Source
	generation int64
}

// description is a function as the child reports it.
type description struct {
	Name      string `salt:"name"`
	Doc       string `salt:"doc"`
	Outputter string `salt:"outputter"`
	VarArgs   string `salt:"varargs"`
	Keywords  string `salt:"keywords"`
	Params    []struct {
		Name        string `salt:"name"`
		Required    bool   `salt:"required"`
		KeywordOnly bool   `salt:"keyword_only"`
		Default     any    `salt:"default"`
	} `salt:"params"`
}

// Load imports the extensions afresh and runs their __virtual__ in scope. With
// no Python file to load it starts no process. One that fails to import, or
// kills the interpreter, is listed in Failures; the error is for when Python
// cannot be run at all. The library is never nil, and then lists every file as failed.
func (h *Host) Load(ctx context.Context, source Source, scope Scope) (*Library, error) {
	library := &Library{host: h, source: source, generation: h.generations.Add(1), Failures: map[string]string{}}
	names, err := moduleNames(source.Dirs)
	for _, name := range source.Disabled {
		library.Failures[name] = function.Disabled
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(source.Disabled, name) })
	if source.Kind == Renderers { // the host's own, which need no process until one is called
		for _, name := range []string{"py", "pyobjects"} {
			if !slices.Contains(names, name) {
				library.Functions = append(library.Functions, Function{Name: name + ".render", module: name})
			}
		}
	}
	if err != nil || len(names) == 0 {
		return library, err
	}
	h.mu.Lock()
	h.scopes[source.Kind] = scope
	h.mu.Unlock()
	for i, name := range names {
		err := library.load(ctx, name, scope)
		var crash *function.CrashError
		if errors.As(err, &crash) {
			library.Failures[name] = fmt.Sprintf("%v\n%s", crash.Cause, crash.Trace)
			h.config.Logger.Error("An extension failed to load", "kind", source.Kind, "module", name, "error", err)
		} else if err != nil {
			for _, name := range names[i:] {
				library.Failures[name] = err.Error()
			}
			return library, err
		}
	}
	return library, nil
}

func (l *Library) load(ctx context.Context, name string, scope Scope) error {
	answer, err := l.ask(ctx, message{Type: "load", Module: name}, scope)
	if err != nil {
		return err
	}
	var loaded struct {
		Name      string        `salt:"name"`
		Declined  string        `salt:"declined"`
		Functions []description `salt:"functions"`
	}
	if err := value.Decode(answer, &loaded); err != nil {
		return &function.CrashError{Cause: err}
	}
	if loaded.Declined != "" {
		l.Failures[loaded.Name] = loaded.Declined
	}
	for _, d := range loaded.Functions {
		signature := function.Signature{VarArgs: d.VarArgs, Keywords: d.Keywords}
		for _, p := range d.Params {
			signature.Params = append(signature.Params,
				function.Param{Name: p.Name, Required: p.Required, KeywordOnly: p.KeywordOnly, Default: p.Default})
		}
		if l.find(d.Name) == nil {
			l.Functions = append(l.Functions,
				Function{Name: d.Name, Doc: d.Doc, Outputter: d.Outputter, Signature: signature, module: name})
		}
	}
	return nil
}

func moduleNames(dirs []string) (names []string, err error) {
	for _, dir := range dirs {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			name, isModule := strings.CutSuffix(entry.Name(), ".py")
			if !isModule {
				_, err := os.Stat(filepath.Join(dir, name, "__init__.py"))
				isModule = err == nil
			}
			if isModule && name != "" && name[0] != '_' && !strings.Contains(name, ".") && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

func (l *Library) find(name string) *Function {
	if i := slices.IndexFunc(l.Functions, func(f Function) bool { return f.Name == name }); i >= 0 {
		return &l.Functions[i]
	}
	return nil
}

// Has reports whether the library has a function.
func (l *Library) Has(name string) bool { return l.find(name) != nil }

// Call runs a function. When ctx ends, Call returns at once and the function is
// interrupted at its next Python instruction. Errors are those of package function.
func (l *Library) Call(ctx context.Context, name string, args function.Args, scope Scope) (any, error) {
	f := l.find(name)
	if f == nil {
		module, _, _ := strings.Cut(name, ".")
		return nil, &function.NotAvailableError{Name: name, Reason: l.Failures[module]}
	}
	call := message{Type: "call", Module: f.module, Name: name, Args: args.Positional, Keywords: args.Keywords}
	return l.ask(ctx, call, scope)
}

// ask sends a load or a call. Each names its source, so a restarted child can import what it lacks.
func (l *Library) ask(ctx context.Context, m message, scope Scope) (any, error) {
	running, err := l.host.running()
	if err != nil {
		return nil, err
	}
	m.Source, m.Generation, m.Job, m.Globals = &l.source, l.generation, scope.Job, l.globals(scope)
	answer, err := running.ask(ctx, m, scope)
	if err != nil {
		return nil, err
	}
	if answer.Retcode != nil && scope.SetRetcode != nil {
		scope.SetRetcode(int(*answer.Retcode))
	}
	return answer.Value, answer.Error.asError()
}

func (l *Library) globals(scope Scope) *value.Map {
	globals := value.NewMap()
	if scope.Globals != nil {
		globals = scope.Globals.Clone()
	}
	if l.source.Kind == States {
		for key, v := range scope.data("opts").All() {
			if name, _ := key.(string); strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__") {
				globals.Set(name, v)
			}
		}
	}
	return globals
}

// Funcs adapts a library to a registry. scope gives the dunders for a call in an environment.
func Funcs[E any](library *Library, scope func(E) Scope) []*function.Func[E] {
	funcs := make([]*function.Func[E], len(library.Functions))
	for i, f := range library.Functions {
		call := func(ctx context.Context, env E, args function.Args) (any, error) {
			return library.Call(ctx, f.Name, args, scope(env))
		}
		funcs[i] = function.Dynamic(f.Name, f.Doc, f.Signature, call).WithOutputter(f.Outputter)
	}
	return funcs
}
