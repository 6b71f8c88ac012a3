package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/files/filesource"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// sourceArgs is the arguments that file.recurse hands on to file.managed.
type sourceArgs struct {
	Source     any    `arg:"source"`
	KeepSource bool   `arg:"keep_source" default:"true"`
	Template   string `arg:"template"`
	Replace    bool   `arg:"replace" default:"true"`
	filesource.Variables
	// Other arguments become variables of the template.
	state.Extra
}

type managedArgs struct {
	target
	sourceArgs
	writeArgs
	filesource.Options
	Contents        any    `arg:"contents"`
	ContentsPillar  any    `arg:"contents_pillar"`
	ContentsGrains  any    `arg:"contents_grains"`
	ContentsNewline bool   `arg:"contents_newline" default:"true"`
	Delimiter       string `arg:"contents_delimiter" default:":"`
	AllowEmpty      bool   `arg:"allow_empty" default:"true"`
}

func managed(ctx context.Context, call *state.Call, a managedArgs) (state.Result, error) {
	result, err := a.manage(ctx, call)
	if a.Keywords.Has("file_mode") {
		result.Warnings = []string{"The 'file_mode' argument will be ignored.  Please use 'mode' instead to set file permissions."}
	}
	return result, err
}

func (a managedArgs) manage(ctx context.Context, call *state.Call) (state.Result, error) {
	contents, err := a.inlineContents(ctx, call)
	if err = errors.Join(err, call.Refuse("attrs", "selinux", "signature", "source_hash_sig")); err != nil {
		return state.Result{}, err
	}
	if !a.Create && !fsops.IsFile(string(a.Name)) {
		return state.Done("File %s is not present and is not set for creation", a.Name), nil
	}
	if err := checkOwner(call, a.Owner); err != nil {
		return state.Result{}, err
	}
	file, fromSource := wanted{writeArgs: a.writeArgs}, pyval.Truthy(a.Source)
	if file.path, err = a.absolute(); err != nil {
		return state.Result{}, err
	}
	if fsops.IsDir(file.path) {
		return state.Failed("Specified target %s is a directory", file.path), nil
	}
	if file.Mode == fsops.KeepMode {
		file.Mode = ""
	}
	if (!a.Replace || !fromSource && contents == nil) && fsops.Exists(file.path) {
		return file.ensurePermissions(ctx, call)
	}
	variables, err := a.variables(call)
	switch {
	case err != nil:
	case contents != nil:
		err = a.useContents(ctx, call, &file, contents, variables)
	case fromSource:
		var source filesource.Source
		if source, err = filesource.Choose(ctx, call.Files(), call.FileEnv, a.Source, a.Options); err != nil {
			return state.Failed("Unable to manage file: %v", err), nil
		}
		if !a.KeepSource {
			defer source.Forget()
		}
		err = a.useSource(ctx, call, &file, source, variables)
	}
	if err != nil {
		return state.Result{}, err
	}
	return file.ensure(ctx, call)
}

// ensurePermissions manages an existing file whose content is not ours.
func (w wanted) ensurePermissions(ctx context.Context, call *state.Call) (state.Result, error) {
	perms := w.With(w.Mode)
	if !call.Test {
		changes, err := setPerms(ctx, call, w.path, perms, w.FollowLinks)
		if err == nil && changes.Len() == 0 {
			return state.Done("File %s exists with proper permissions. No changes made.", w.path), nil
		}
		return state.Result{Changes: changes}, err
	}
	current, err := fsops.Stat(w.path, w.FollowLinks)
	result := state.Done("File %s not updated", w.path).WithAll(perms.Diff(current))
	if result.Changed() {
		result.Outcome = state.WouldChange
		if result.Changes.Has("mode") {
			result.Comment = fmt.Sprintf("File %s will be updated with permissions %s from its current state of %s",
				w.path, w.Mode, current.Mode)
		}
	}
	return result, err
}

func (a managedArgs) variables(call *state.Call) (*value.Map, error) {
	provided := a.Keywords.Clone()
	for name, v := range value.NewMap("name", string(a.Name), "source", a.Source, "user", a.User, "group", a.Group, "mode", nil).All() {
		provided.Set(name, v)
	}
	if a.Mode != "" {
		provided.Set("mode", string(a.Mode))
	}
	if collected := accumulatorsOf(call).variable(string(a.Name)); collected.Len() > 0 {
		provided.Set("accumulator", collected)
	}
	return a.Over(provided)
}

// inlineContents returns what contents, contents_pillar or contents_grains gives, or nil.
func (a managedArgs) inlineContents(ctx context.Context, call *state.Call) (contents any, err error) {
	const three = "'contents', 'contents_pillar', or 'contents_grains'"
	given, origin := 0, ""
	if a.Contents != nil {
		given, contents, origin = given+1, a.Contents, "'contents'"
	}
	if a.ContentsPillar != nil {
		given, origin = given+1, "contents_pillar "+pyval.Str(a.ContentsPillar)
		contents, err = lookUp(ctx, call, "Pillar", a.ContentsPillar, a.Delimiter)
	}
	if a.ContentsGrains != nil {
		given, origin = given+1, "contents_grains "+pyval.Str(a.ContentsGrains)
		contents, err = lookUp(ctx, call, "Grain", a.ContentsGrains, a.Delimiter)
	}
	switch {
	case given > 0 && pyval.Truthy(a.Source):
		return nil, errors.New("'source' cannot be used in combination with " + three)
	case given > 0 && a.Mode == fsops.KeepMode:
		return nil, errors.New("Mode preservation cannot be used in combination with " + three)
	case given > 1:
		return nil, errors.New("Only one of 'contents', 'contents_pillar', and 'contents_grains' is permitted")
	case contents != nil && !a.AllowEmpty && !pyval.Truthy(contents):
		return nil, fmt.Errorf("%s value would result in empty contents. Set allow_empty to True to allow the "+
			"managed file to be empty.", origin)
	}
	return contents, err
}

// lookUp finds one key, or joins the values of a list of keys by lines.
func lookUp(ctx context.Context, call *state.Call, title string, keys any, delimiter string) (any, error) {
	list, isList := keys.([]any)
	if !isList {
		getter := map[string]string{"Pillar": "pillar.get", "Grain": "grains.get"}[title]
		found, ok, err := statecall.Find(ctx, call, getter, pyval.Str(keys), delimiter)
		if !ok {
			return nil, cmp.Or(err, fmt.Errorf("%s %s does not exist", title, pyval.Str(keys)))
		}
		return found, nil
	}
	parts := make([]string, len(list))
	for i, key := range list {
		found, err := lookUp(ctx, call, title, key, delimiter)
		if err != nil {
			return nil, err
		}
		parts[i] = textOf(found)
	}
	return strings.Join(parts, "\n"), nil
}

func textOf(v any) string {
	if raw, ok := v.([]byte); ok {
		return string(raw)
	}
	return pyval.Str(v)
}

// textsOf reads an argument that is one text or a list of them.
func textsOf(v any) []string {
	list, ok := v.([]any)
	if !ok {
		list = []any{v}
	}
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = textOf(item)
	}
	return texts
}

func (a managedArgs) useContents(ctx context.Context, call *state.Call, file *wanted, contents any, variables *value.Map) error {
	if raw, ok := contents.([]byte); ok && !utf8.Valid(raw) {
		if a.Template != "" {
			return errors.New("The contents are binary data, which cannot be a template")
		}
		file.text = new(string(raw))
		return nil
	}
	parts := textsOf(contents)
	if len(parts) == 0 {
		return errors.New("Contents specified by contents/contents_pillar/contents_grains is not a string or list of " +
			"strings, and is not binary data. SLS is likely malformed.")
	}
	var lines strings.Builder
	for _, part := range parts {
		for _, line := range textedit.BareLines(part) {
			lines.WriteString(line + "\n")
		}
	}
	text := lines.String()
	if !a.ContentsNewline {
		text = strings.TrimRight(text, "\n")
	}
	if a.Template != "" {
		var err error
		template := render.Source{Content: []byte(text), Saltenv: call.FileEnv, Vars: variables}
		if text, err = render.For(call.Env).Text(ctx, a.Template, template); err != nil {
			return err
		}
	}
	return file.setText(text)
}

func (a managedArgs) useSource(ctx context.Context, call *state.Call, file *wanted, source filesource.Source, variables *value.Map) error {
	local, err := source.Fetch(ctx, file.path)
	if err == nil && a.Mode == fsops.KeepMode {
		file.Mode, err = source.Mode(ctx)
	}
	file.source = source.String()
	if err != nil || a.Template == "" {
		file.local = local
		return err
	}
	if _, isList := variables.At("source").([]any); isList {
		variables.Set("source", source.URL)
	}
	text, err := source.Render(ctx, call.Env, a.Template, local, variables)
	if err != nil {
		return fmt.Errorf("Unable to manage file: %w", err)
	}
	return file.setText(text)
}
