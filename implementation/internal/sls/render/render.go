// Package render turns SLS files into data and file templates into text, through Salt's renderer pipelines.
//
//	r := render.For(env)
//	data, err := r.Data(ctx, render.Source{Path: "web/init.sls", Content: raw, Saltenv: "base", SLS: "web"})
//	text, err := r.Text(ctx, "jinja", render.Source{Path: "web/site.conf", Content: raw, Saltenv: "base", Vars: vars})
package render

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/utf8text"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// DefaultPipeline renders a file that has no #! line, unless the option "renderer" names another.
const DefaultPipeline = "jinja|yaml"

// Loader reads the files that templates import and include.
type Loader interface {
	// Load reads a path below an environment's root. A missing file gives an error that matches fs.ErrNotExist.
	Load(ctx context.Context, path, saltenv string) ([]byte, error)
}

// Functions is what templates reach as salt[...].
type Functions interface {
	// Has reports whether a function ("test.ping") or a module ("test") exists.
	Has(name string) bool
	// Call runs a function. It may change the maps in args, and the template then sees the change.
	Call(ctx context.Context, name string, args function.Args) (any, error)
}

// Options is the configuration of the daemon that renders.
type Options interface {
	// Settings returns the options that the renderers act on.
	Settings() *config.JobOptions
	// Opts returns all of them. It is called only for a template that uses opts.
	Opts() *value.Map
}

// Renderer holds what every template of one minion sees. Any field may be nil.
// It is safe for concurrent use, and never changes the maps that it is given.
type Renderer struct {
	Loader         Loader
	Functions      Functions
	Options        Options
	Grains, Pillar *value.Map
	// Documents, if set, avoids parsing the same YAML again.
	Documents *DocumentCache
	// Edits, if set, carries what an SLS file changes in the variables grains, pillar and opts over to the next.
	Edits *execution.Edits
}

// Source is one file to render.
type Source struct {
	// Path is where the file lies below its root, such as "web/init.sls". It names the file in errors and,
	// for an SLS, gives tpldir, slspath and their kin.
	Path string
	// LocalPath is the copy on this machine, if there is one (tplpath).
	LocalPath string
	Content   []byte
	Saltenv   string
	// SLS is the dotted name of a state or pillar file; empty for other files.
	SLS string
	// Pipeline replaces the configured one for a file without a #! line.
	Pipeline string
	// Vars are more template variables. They win over the standard ones.
	Vars *value.Map
	// Aliases are variables that stand for the standard one that they name. A map stands for itself and the
	// function traverse. Lenient lets undefined values pass. Both are for the ext_pillar stack.
	Aliases map[string]any
	Lenient bool
}

// Data renders a file through its pipeline. An empty file gives an empty map, and a pipeline that ends in jinja
// gives a string. The caller owns the result. Errors name the file and the line.
func (r *Renderer) Data(ctx context.Context, src Source) (any, error) {
	text, err := utf8text.Decode(src.Content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", src.name(), err)
	}
	if strings.TrimSpace(text) == "" {
		return value.NewMap(), nil
	}
	var result any = text
	for _, renderer := range r.pipeline(text, src.Pipeline) {
		if renderer == "gpg" {
			if result, err = r.gpg(ctx, result, src); err != nil {
				return nil, err
			}
			continue
		}
		if renderer != "jinja" && renderer != "yaml" && renderer != "json" {
			if result, err = r.python(ctx, renderer, result, src, src.Vars); err != nil {
				return nil, err
			}
			continue
		}
		input, ok := result.(string)
		if !ok {
			return nil, fmt.Errorf("%s: the renderer '%s' needs text, but follows one that gives data", src.name(), renderer)
		}
		if result, err = r.runRenderer(ctx, renderer, input, src); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// Text renders a file template with the engine that a state's template argument names. A binary file is
// returned as it is.
func (r *Renderer) Text(ctx context.Context, engine string, src Source) (string, error) {
	if engine == "py" {
		return r.pythonTemplate(ctx, src)
	}
	if engine != "jinja" {
		return "", fmt.Errorf("Specified template format %s is not supported: only jinja and py are available", engine)
	}
	if bytes.IndexByte(src.Content, 0) >= 0 {
		return string(src.Content), nil
	}
	return r.jinja(ctx, string(src.Content), src, false)
}

func (r *Renderer) runRenderer(ctx context.Context, renderer, input string, src Source) (any, error) {
	switch renderer {
	case "jinja":
		return r.jinja(ctx, input, src, true)
	case "yaml":
		return r.yaml(input, src)
	}
	return parseJSON(input, src)
}

func (r *Renderer) pipeline(text, fallback string) []string {
	spec, settings := fallback, r.settings()
	if strings.HasPrefix(text, "#!") && !strings.HasPrefix(text, "#!/") {
		spec = text[2:strings.IndexAny(text+"\n", "\r\n")]
	} else if spec == "" {
		spec = settings.Renderer
	}
	switch spec = strings.TrimSpace(spec); spec {
	case "", "yaml_jinja":
		spec = DefaultPipeline
	case "json_jinja":
		spec = "jinja|json"
	}
	allowed, denied := settings.RendererWhitelist, settings.RendererBlacklist
	renderers := strings.Split(spec, "|")
	for i := range renderers {
		renderers[i] = strings.TrimSpace(renderers[i])
	}
	return slices.DeleteFunc(renderers, func(renderer string) bool {
		return slices.Contains(denied, renderer) || len(allowed) > 0 && !slices.Contains(allowed, renderer)
	})
}

func (r *Renderer) settings() *config.JobOptions {
	if r.Options == nil {
		return &config.JobOptions{}
	}
	return r.Options.Settings()
}

func (s Source) name() string {
	switch {
	case s.Path != "":
		return s.Path
	case s.LocalPath != "":
		return s.LocalPath
	}
	return ":string:"
}
