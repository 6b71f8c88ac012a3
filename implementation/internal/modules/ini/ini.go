// Package ini edits files of sections and options, keeping their comments.
package ini

import (
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

type pathArg struct {
	Path string `arg:"file_name,required"`
}

type sectionArgs struct {
	pathArg
	Section string `arg:"section,required"`
	fileArgs
}

type optionArgs struct {
	pathArg
	Section string `arg:"section,required"`
	Option  string `arg:"option,required"`
	fileArgs
}

var editing sync.Mutex

// with runs work on a file and, unless it is a test, saves what it changed.
func with[R any](a fileArgs, path string, test bool, work func(*document) (R, error)) (result R, err error) {
	editing.Lock()
	defer editing.Unlock()
	d, err := a.open(path)
	if err == nil {
		result, err = work(d)
	}
	if err == nil && !test {
		err = d.save()
	}
	return result, err
}

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		execution.Plain("ini.get_ini", "Return a file's sections and options.", func(a struct {
			pathArg
			fileArgs
		}) (any, error) {
			return with(a.fileArgs, a.Path, true, func(d *document) (any, error) { return options(d.root), nil })
		}),
		execution.Plain("ini.get_section", "Return a section's options.", func(a sectionArgs) (any, error) {
			return with(a.fileArgs, a.Path, true, func(d *document) (any, error) { return options(d.section(a.Section)), nil })
		}),
		execution.Plain("ini.get_option", "Return an option, or None.", func(a optionArgs) (any, error) {
			return with(a.fileArgs, a.Path, true, func(d *document) (any, error) { return options(d.section(a.Section).At(a.Option)), nil })
		}),
		execution.Plain("ini.remove_section", "Remove a section, and return its options.", func(a sectionArgs) (any, error) {
			return with(a.fileArgs, a.Path, false, func(d *document) (any, error) { return d.remove(d.root, a.Section), nil })
		}),
		execution.Plain("ini.remove_option", "Remove an option, and return its value.", func(a optionArgs) (any, error) {
			return with(a.fileArgs, a.Path, false, func(d *document) (any, error) { return d.remove(d.section(a.Section), a.Option), nil })
		}),
		execution.Plain("ini.set_option", "Set options, and return what changed.", func(a struct {
			pathArg
			Sections *value.Map `arg:"sections"`
			fileArgs
		}) (*value.Map, error) {
			return with(a.fileArgs, a.Path, false, func(d *document) (*value.Map, error) { return d.update(d.root, a.Sections) })
		}),
	}
}
