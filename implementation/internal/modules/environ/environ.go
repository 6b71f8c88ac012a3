// Package environ reads the minion's environment variables.
package environ

import (
	"os"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/lookup"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the environ.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		execution.Plain("environ.get", "Return an environment variable, or the default.", environGet),
		execution.Plain("environ.item", "Return several environment variables.", environItem),
		execution.Plain("environ.has_value", "Return whether an environment variable is set, optionally to a given value.", environHasValue),
		execution.Getter("environ.items", "Return the whole environment.", func(*execution.Env) *value.Map { return Environment() }),
	}
}

// Environment returns this process's environment variables.
func Environment() *value.Map {
	variables := value.NewMap()
	for _, pair := range os.Environ() {
		name, setting, _ := strings.Cut(pair, "=")
		variables.Set(name, setting)
	}
	return variables
}

type defaultArg struct {
	Default any `arg:"default" default:""`
}

func (a defaultArg) variable(name string) any {
	if setting, ok := os.LookupEnv(name); ok {
		return setting
	}
	return a.Default
}

func environGet(a struct {
	lookup.KeyArg
	defaultArg
}) (any, error) {
	return a.variable(a.Key), nil
}

func environItem(a struct {
	Names []string `arg:"keys,required"`
	defaultArg
}) (*value.Map, error) {
	variables := value.NewMap()
	for _, name := range a.Names {
		variables.Set(name, a.variable(name))
	}
	return variables, nil
}

func environHasValue(a struct {
	lookup.KeyArg
	Value *string `arg:"value"`
}) (bool, error) {
	setting, ok := os.LookupEnv(a.Key)
	return ok && (a.Value == nil || *a.Value == setting), nil
}
