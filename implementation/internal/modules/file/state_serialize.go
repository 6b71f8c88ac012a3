package file

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/serializer"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type serializeArgs struct {
	target
	writeArgs
	Dataset        any          `arg:"dataset"`
	DatasetPillar  string       `arg:"dataset_pillar"`
	Serializer     string       `arg:"serializer"`
	Formatter      string       `arg:"formatter"`
	SerializerOpts []*value.Map `arg:"serializer_opts"`
	MergeIfExists  bool         `arg:"merge_if_exists"`
	state.Extra
}

func serialize(ctx context.Context, call *state.Call, a serializeArgs) (state.Result, error) {
	path, err := a.absolute()
	if err = cmp.Or(err, call.Refuse("deserializer_opts"), checkOwner(call, a.Owner)); err != nil {
		return state.Result{}, err
	}
	format := strings.ToLower(cmp.Or(a.Serializer, a.Formatter, "yaml"))
	switch {
	case !a.Create && !fsops.IsFile(path):
		return state.Done("File %s is not present and is not set for creation", path), nil
	case a.Serializer != "" && a.Formatter != "":
		return state.Failed("Only one of serializer and formatter are allowed"), nil
	case pyval.Truthy(a.Dataset) && a.DatasetPillar != "":
		return state.Failed("Only one of 'dataset' and 'dataset_pillar' is permitted"), nil
	case a.Dataset == nil && a.DatasetPillar == "":
		return state.Failed("Neither 'dataset' nor 'dataset_pillar' was defined"), nil
	case !serializer.Has(format):
		return state.Failed("The %s serializer is not available; there are yaml, json, toml and configparser.", format), nil
	case a.DatasetPillar != "":
		if a.Dataset, err = lookUp(ctx, call, "Pillar", a.DatasetPillar, ":"); err != nil {
			return state.Result{}, err
		}
	}
	existing, err := a.existingData(path, format)
	if err != nil {
		return state.Failed("Failed to deserialize existing data: %v", err), nil
	}
	var merged *value.Map
	if existing != nil {
		additions, ok := a.Dataset.(*value.Map)
		if !ok {
			return state.Failed("Cannot merge a %s into the dictionary in %s", pyval.TypeName(a.Dataset), path), nil
		}
		merged = pyval.Merge(existing, additions, "recurse", false)
		if pyval.Equal(existing, merged) {
			return state.Done("The file %s is in the correct state", path), nil
		}
		a.Dataset = merged
	}

	file := wanted{writeArgs: a.writeArgs, path: path}
	text, err := a.text(format)
	if err = cmp.Or(err, file.setText(text)); err != nil {
		return state.Result{}, err
	}
	result, err := file.ensure(ctx, call)
	if result.Outcome == state.WouldChange {
		result.Comment = "Dataset will be serialized and stored into " + path
	}
	if merged != nil && result.Changed() && a.ShowChanges {
		result = result.With("diff", dataChanges(existing, merged))
	}
	return result, err
}

// existingData returns what merge_if_exists merges into, or nil.
func (a serializeArgs) existingData(path, format string) (*value.Map, error) {
	if !a.MergeIfExists || !fsops.IsFile(path) {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, err := serializer.DeserializeForeign(format, text, path)
	existing, ok := data.(*value.Map)
	if err == nil && data != nil && !ok {
		err = fmt.Errorf("%s does not hold a dictionary", path)
	}
	return existing, err
}

func (a serializeArgs) text(format string) (string, error) {
	options := value.NewMap("default_flow_style", false, "allow_unicode", a.Encoding != "")
	if format != "yaml" {
		options = nil
	}
	if format == "json" {
		options = value.NewMap("indent", int64(2), "separators", []any{",", ": "}, "sort_keys", true)
	}
	for _, given := range a.SerializerOpts {
		options = pyval.Merge(options, given, "overwrite", false)
	}
	text, err := serializer.Serialize(format, a.Dataset, options)
	return text + "\n", err
}

// dataChanges gives the old and new value of each key that a merge added or changed.
func dataChanges(before, after *value.Map) *value.Map {
	changes := value.NewMap()
	for key, now := range after.All() {
		was, existed := before.Get(key)
		wasMap, _ := was.(*value.Map)
		switch nowMap, _ := now.(*value.Map); {
		case !existed:
			changes.Set(key, value.NewMap("new", now, "old", "<_null_>"))
		case pyval.Equal(was, now):
		case wasMap != nil && nowMap != nil:
			changes.Set(key, dataChanges(wasMap, nowMap))
		default:
			changes.Set(key, value.NewMap("new", now, "old", serializer.Displayable(was)))
		}
	}
	return changes
}
