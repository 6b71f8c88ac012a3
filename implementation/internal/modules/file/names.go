package file

import (
	"path"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
)

// naming returns the functions that work on a path's text, by the rules of Python's os.path.
func naming() []*execution.Func {
	ofText := func(name, doc string, fn func(string) string) *execution.Func {
		return local(name, doc, func(a struct {
			Path string `arg:"path,required"`
		}) (string, error) {
			return fn(a.Path), nil
		})
	}
	return []*execution.Func{
		ofText("file.basename", "Return what follows the last slash of a path.", baseName).AsLookup(),
		ofText("file.dirname", "Return what precedes the last slash of a path.", dirName).AsLookup(),
		ofText("file.normpath", "Return a path without doubled slashes, . and ..", path.Clean).AsLookup(),
		local("file.join", "Join parts into a path. An absolute part discards those before it.", join).AsLookup(),
		local("file.pardir", "Return the name of the parent directory.", func(function.NoArgs) (string, error) { return "..", nil }).AsLookup(),
	}
}

func baseName(text string) string {
	_, name := path.Split(text)
	return name
}

func dirName(text string) string {
	dir, _ := path.Split(text)
	if trimmed := strings.TrimRight(dir, "/"); trimmed != "" {
		return trimmed
	}
	return dir
}

func join(a struct {
	Parts []string `arg:"*args"`
}) (joined string, _ error) {
	for _, part := range a.Parts {
		if joined == "" || path.IsAbs(part) {
			joined = part
		} else {
			joined = strings.TrimSuffix(joined, "/") + "/" + part
		}
	}
	return joined, nil
}
