package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/utf8text"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/filters"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/syntax"
)

// MaxNestedRenders bounds templates that start other renders through functions such as slsutil.renderer.
const MaxNestedRenders = 20

// compiled is keyed by the text itself, so an edited file is never served stale.
var compiled cache[templateKey, *jinja.Template]

type templateKey struct {
	name, source string
	options      syntax.Options
}

func compile(name, source string, options syntax.Options) (*jinja.Template, error) {
	key := templateKey{name, source, options}
	if template, ok := compiled.get(key); ok {
		return template, nil
	}
	template, err := jinja.Compile(name, source, options)
	if err == nil {
		compiled.put(key, template, len(source))
	}
	return template, err
}

// session is one run of Jinja.
type session struct {
	*Renderer
	ctx      context.Context
	src      Source
	syntax   syntax.Options
	location *object.Dict // tpldir and its kin; nil outside a pipeline
	// latestDir is the folder of the last template that was loaded by its full name.
	latestDir string

	isFileTemplate bool
	own, borrowed  *sharedData // see variables and lent
	given          object.Heap // of the source's Vars
}

type nestingKey struct{}

func (r *Renderer) jinja(ctx context.Context, text string, src Source, inPipeline bool) (string, error) {
	nesting, _ := ctx.Value(nestingKey{}).(int)
	if nesting >= MaxNestedRenders {
		return "", fmt.Errorf("%s: renders start one another past the limit of %d levels", src.name(), MaxNestedRenders)
	}
	s := &session{
		Renderer: r, ctx: context.WithValue(ctx, nestingKey{}, nesting+1), src: src, syntax: r.syntaxOptions(src.SLS != ""),
		latestDir: path.Dir(src.Path), isFileTemplate: !inPipeline,
	}
	if s.borrowed, _ = ctx.Value(lentKey{}).(*sharedData); s.borrowed != nil {
		s.ctx = context.WithValue(s.ctx, lentKey{}, nil)
	}
	if inPipeline || src.SLS != "" {
		s.location = location(src)
	}
	template, err := compile(src.name(), text, s.syntax)
	output := ""
	if err == nil {
		output, err = template.Render(ctx, jinja.Environment{
			Filters: filters.Salt(), Tests: filters.SaltTests(), Vars: s.ownFile(), Global: s.global, Load: s.load,
			Print: object.ForYAML, AllowUndefined: r.settings().AllowUndefined || src.Lenient,
		})
	}
	if err == nil {
		err = s.finish()
	}
	if failure, ok := errors.AsType[*jinja.Error](err); ok {
		return "", describe(failure)
	}
	if strings.HasSuffix(text, "\n") && !s.syntax.KeepTrailingNewline {
		if s.syntax.Newline == "" {
			return output + "\n", err
		}
		output += s.syntax.Newline
	}
	return output, err
}

// describe words a failure as Salt does, since scripts look for these beginnings.
func describe(failure *jinja.Error) *Error {
	beginning := map[object.Kind]string{
		object.General:         "Jinja error: ",
		object.UndefinedUse:    "Jinja variable ",
		object.BadTemplate:     "Jinja syntax error: ",
		object.FunctionFailure: "Problem running salt function in Jinja template: ",
	}[failure.Kind]
	return &Error{
		Problem: beginning + failure.Err.Error(), File: failure.Template.Name, Line: failure.Line,
		text: failure.Template.Source, cause: failure,
	}
}

func (r *Renderer) syntaxOptions(forSLS bool) syntax.Options {
	settings := r.settings()
	env := settings.JinjaEnv
	if forSLS {
		env = settings.JinjaSLSEnv
	}
	return syntax.Options{
		BlockStart: env.BlockStart, BlockEnd: env.BlockEnd, VariableStart: env.VariableStart, VariableEnd: env.VariableEnd,
		CommentStart: env.CommentStart, CommentEnd: env.CommentEnd, LineStatement: env.LineStatement, LineComment: env.LineComment,
		Newline: env.Newline, KeepTrailingNewline: env.KeepTrailingNewline,
		TrimBlocks: env.TrimBlocks || settings.JinjaTrimBlocks, LstripBlocks: env.LstripBlocks || settings.JinjaLstripBlocks,
	}
}

// load resolves a name that starts with ./ or ../ against the importing template's folder. Salt uses the folder of
// whichever template it loaded last, so that is tried too.
func (s *session) load(name string, from *jinja.Template) (*jinja.Template, *object.Dict, error) {
	relative := strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../")
	folders := []string{"."}
	if relative {
		folders = []string{s.latestDir, path.Dir(from.Name)}
	}
	for _, folder := range folders {
		file := path.Join(folder, name)
		if s.Loader == nil || !fs.ValidPath(file) {
			continue
		}
		content, err := s.Loader.Load(s.ctx, file, s.saltenv())
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, nil, err
		}
		shown := name
		if !relative {
			shown, folder = file, path.Dir(file)
			s.latestDir = folder
		}
		text, err := utf8text.Decode(content)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", file, err)
		}
		template, err := compile(file, text, s.syntax)
		return template, object.NewDict("tplfile", shown, "tpldir", folder, "tpldot", joined(folder, ".")), err
	}
	return nil, nil, fs.ErrNotExist
}
