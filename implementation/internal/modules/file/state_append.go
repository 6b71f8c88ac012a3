package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/files/filesource"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// textSources is the arguments that take the text of an edit from templates.
type textSources struct {
	Source       any      `arg:"source"`
	SourceHash   string   `arg:"source_hash"`
	Sources      []any    `arg:"sources"`
	SourceHashes []string `arg:"source_hashes"`
	Template     *string  `arg:"template" default:"\"jinja\""`
	filesource.Variables
}

func (s textSources) read(ctx context.Context, call *state.Call) (texts []string, err error) {
	if s.Source != nil && len(s.Sources) > 0 {
		return nil, errors.New("source and sources are mutually exclusive")
	}
	if s.Source != nil {
		s.Sources, s.SourceHashes = []any{s.Source}, []string{s.SourceHash}
	}
	for i, declared := range s.Sources {
		options := filesource.Options{VerifySSL: true, UseETag: true}
		if i < len(s.SourceHashes) {
			options.SourceHash = s.SourceHashes[i]
		}
		source, err := filesource.Choose(ctx, call.Files(), call.FileEnv, declared, options)
		var text string
		if err == nil {
			text, err = s.readOne(ctx, call, source)
		}
		if err != nil {
			return nil, fmt.Errorf("Failed to load template file %s: %w", source, err)
		}
		texts = append(texts, text)
	}
	return texts, nil
}

func (s textSources) readOne(ctx context.Context, call *state.Call, source filesource.Source) (string, error) {
	local, err := source.Fetch(ctx, "")
	if err != nil {
		return "", err
	}
	if s.Template == nil {
		return fsops.Read(local)
	}
	variables, err := s.Over(value.NewMap())
	if err != nil {
		return "", err
	}
	// Salt offers them under this name as well.
	variables.Set("context", variables.Clone())
	return source.Render(ctx, call.Env, *s.Template, local, variables)
}

type additionArgs struct {
	target
	Text     any  `arg:"text"`
	MakeDirs bool `arg:"makedirs"`
	textSources
}

// addition is how file.append and file.prepend differ.
type addition struct {
	verb    string
	writer  string // the execution function with which Salt adds the lines
	present func(text, chunk string) (bool, error)
	join    func(text, lines string) string
	diff    func(before, after string) string
}

func (a additionArgs) add(ctx context.Context, call *state.Call, how addition) (state.Result, error) {
	chunks, err := a.read(ctx, call)
	if err != nil {
		return state.Result{}, err
	}
	if chunks == nil && a.Text == nil {
		return state.Failed("No text found to add: give text or a source"), nil
	} else if chunks == nil {
		chunks = textsOf(a.Text)
	}
	path, err := a.existing()
	if err != nil {
		touched := state.Settle(touchState(ctx, call, touchArgs{target: a.target, MakeDirs: a.MakeDirs}))
		if call.Test {
			return touched, nil
		} else if touched.Outcome == state.Failure {
			return state.Result{}, err
		}
	}
	before, err := fsops.ReadText(path)
	if err != nil {
		return state.Result{}, err
	}
	var lines []string
	for _, chunk := range chunks {
		if present, err := how.present(before, chunk); err != nil {
			return state.Result{}, err
		} else if !present {
			lines = append(lines, textedit.BareLines(chunk)...)
		}
	}
	if len(lines) == 0 {
		return state.Done("File %s is in correct state", path), nil
	}
	after := how.join(before, strings.Join(lines, "\n")+"\n")
	if call.Test {
		return state.Pending("File %s is set to be updated", path).With("diff", how.diff(before, after)), nil
	}
	if call.Functions().IsExtension(how.writer) {
		err = statecall.Do(ctx, call, how.writer, function.Positional(path).With("args", lines))
	} else {
		err = fsops.WriteText(path, after) // in one step, which the built-in file.append does not do
	}
	if err != nil {
		return state.Result{}, err
	}
	return state.Done("%s %d lines", how.verb, len(lines)).With("diff", how.diff(before, after)), nil
}

type appendArgs struct {
	additionArgs
	IgnoreWhitespace bool `arg:"ignore_whitespace" default:"true"`
}

func appendText(ctx context.Context, call *state.Call, a appendArgs) (state.Result, error) {
	how := addition{
		verb: "Appended", writer: "file.append", present: textedit.HasLines,
		join: func(text, lines string) string { return textedit.Terminate(text, "\n") + lines },
		// This diff alone has blank lines after its headers, and no final newline.
		diff: func(before, after string) string {
			return strings.Join(textedit.DiffLines(textedit.BareLines(before), textedit.BareLines(after), "", ""), "\n")
		},
	}
	if !a.IgnoreWhitespace {
		how.present = func(text, chunk string) (bool, error) { return strings.Contains(text, chunk), nil }
	}
	return a.add(ctx, call, how)
}

type prependArgs struct {
	additionArgs
	Header bool `arg:"header"`
}

func prependText(ctx context.Context, call *state.Call, a prependArgs) (state.Result, error) {
	how := addition{
		verb: "Prepended", writer: "file.prepend", present: textedit.HasLines, diff: textedit.Diff,
		join: func(text, lines string) string { return lines + text },
	}
	if a.Header {
		if a.Text != nil {
			a.Text = strings.Join(textsOf(a.Text), "\n")
		}
		how.present = func(text, chunk string) (bool, error) {
			lines, header := textedit.BareLines(text), textedit.BareLines(chunk)
			return slices.Equal(lines[:min(len(lines), len(header))], header), nil
		}
	}
	return a.add(ctx, call, how)
}
