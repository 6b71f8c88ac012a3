package state_test

import (
	"context"
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// oneFile serves the same text as every file.
type oneFile []byte

func (oneFile) Envs(context.Context) ([]string, error)         { return []string{"base"}, nil }
func (oneFile) List(context.Context, string) ([]string, error) { return []string{"s.sls"}, nil }
func (f oneFile) Read(_ context.Context, _, path string) ([]byte, bool, error) {
	return f, path == "s.sls" || path == "top.sls", nil
}

// FuzzCompile holds that whatever an SLS or top file says, it compiles to callable chunks or gives errors.
func FuzzCompile(f *testing.F) {
	f.Add("include: [s, .t, base: s]\nexclude: [id: a, sls: x]\nextend: {a: {test: [name: n]}}\na: test.nop")
	f.Add("a: {test.nop: [names: [x, y: [order: 1]], use: [b], prereq_in: [test: b], watch_in: {test: b}]}\nb: {test: [nop, order: last]}")
	f.Add("base: {'*': [match: glob, s, base: s, subfilter: {'*': [s]}]}\ninclude: [s]")
	f.Fuzz(func(t *testing.T, text string) {
		tree := state.Tree{Source: oneFile(text), Render: func(_ context.Context, file state.File) (any, error) {
			return yamldoc.Load(file.Text, file.Path)
		}}
		_, _ = tree.Top(t.Context(), state.TopOptions{Match: func(string, string) (bool, error) { return true, nil }})
		high, err := tree.Load(t.Context(), state.Selection{Env: "base", Names: []string{"s"}})
		var chunks []*state.Chunk
		if err == nil {
			chunks, err = high.Compile()
		}
		if err != nil && (err.Error() == "" || len(chunks) > 0) {
			t.Fatalf("%d chunks came with the error %q", len(chunks), err)
		}
		for _, chunk := range chunks {
			if !chunk.Low.Has("order") || !chunk.Low.Has("fun") {
				t.Fatalf("%s has no order or no function", chunk.Tag())
			}
		}
	})
}
