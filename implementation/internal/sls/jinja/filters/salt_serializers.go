package filters

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/serializer"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/value"
)

func serializerFilters() Table {
	return Table{
		"yaml":        func(v any, c *call) any { return toYAML(v, c.ArgOr("flow_style", true)) },
		"json":        toJSON,
		"tojson":      toScriptJSON,
		"python":      func(v any, _ *call) any { return object.Markup(object.Pretty(v)) },
		"xml":         toXML,
		"json_query":  queryJSON,
		"load_yaml":   loader("yaml"),
		"load_json":   loader("json"),
		"load_text":   func(v any, c *call) any { c.Varargs(); return object.Str(v) },
		"yaml_dquote": func(v any, _ *call) any { return yamldoc.DoubleQuoted(object.Str(v)) },
		"yaml_squote": func(v any, _ *call) any { return yamldoc.SingleQuoted(object.Str(v)) },
		"yaml_encode": yamlScalar,
		"dict_to_sls_yaml_params": func(v any, c *call) any {
			params := mapped(object.DictOf(v).Pairs(), func(pair any) any { return object.NewDict(object.Items(pair)...) })
			return toYAML(object.Tuple(params), c.ArgOr("flow_style", false))
		},
	}
}

func toYAML(v, flowStyle any) any {
	options := yamldoc.DumpOptions{Layout: yamldoc.LayoutFor(flowStyle), Anchors: true}
	// Salt writes a null for what it cannot represent, and formulas count on that for missing keys.
	exporter := object.Exporter{Sorted: true, Foreign: func(any) any { return nil }}
	exporter.Share()
	text := strings.TrimSpace(yamldoc.Dump(exporter.Export(v), options))
	return object.Markup(strings.TrimSuffix(text, "\n..."))
}

func jsonLayout(indent any) pyval.JSONOptions {
	if indent == nil {
		return pyval.JSONOptions{}
	}
	return pyval.JSONOptions{Multiline: true, Indent: object.Int(indent)}
}

func jsonText(v any, options pyval.JSONOptions) string {
	return object.Must(pyval.JSON(new(object.Exporter).Export(v), options))
}

func toJSON(v any, c *call) any {
	sorted := object.Truth(c.ArgOr("sort_keys", true))
	options := jsonLayout(c.ArgOr("indent", nil))
	options.SortKeys = sorted
	return object.Markup(jsonText(v, options))
}

func toScriptJSON(v any, c *call) any {
	options := jsonLayout(c.ArgOr("indent", nil))
	options.SortKeys, options.ASCII = c.Flag("sort_keys"), object.Truth(c.ArgOr("ensure_ascii", true))
	if given := c.ArgOr("separators", nil); given != nil {
		options.ItemSeparator, options.KeySeparator = object.Text(object.Item(given, int64(0))), object.Text(object.Item(given, int64(1)))
	}
	return scriptSafeJSON(v, options)
}

func scriptSafeJSON(v any, options pyval.JSONOptions) string {
	return strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`).Replace(jsonText(v, options))
}

func yamlScalar(v any, _ *call) any {
	if text, ok := object.AsText(v); ok {
		return yamldoc.DoubleQuoted(text)
	}
	if object.Iterable(v) {
		object.Raise("yaml_encode() only works with YAML scalar data; failed for %s", object.TypeName(v))
	}
	return yamldoc.ScalarText(new(object.Exporter).Export(v))
}

// loader makes load_yaml or load_json. The import tags pass the name of the file as an argument.
func loader(format string) object.Filter {
	return func(v any, c *call) any {
		text, ok := object.AsText(v)
		if raw, isBytes := v.(object.Bytes); isBytes {
			text = string(raw)
		} else if object.TypeName(v) == "TemplateModule" {
			text = object.Str(v)
		} else if !ok {
			object.Defined(v)
			object.Raise("Unable to load %s from a value of type %s", format, object.TypeName(v))
		}
		data, err := serializer.Deserialize(format, []byte(text), c.TextOr("filename", ""))
		if err != nil {
			panic(&object.Error{Kind: object.BadTemplate, Err: fmt.Errorf("Encountered error loading %s: %w", format, err)})
		}
		return object.FromSalt(data, false)
	}
}

// toXML writes a dict with one key as a document. Scalars in a dict are attributes, and lists repeat an element.
func toXML(v any, _ *call) any {
	root, ok := new(object.Exporter).Export(v).(*value.Map)
	if !ok || root.Len() == 0 {
		object.Raise("Value is not a dict with a root element. Cannot render as XML")
	}
	var out strings.Builder
	out.WriteString(`<?xml version="1.0" ?>` + "\n")
	name := root.Keys()[root.Len()-1]
	writeElement(&out, pyval.Str(name), root.At(name), "")
	return object.Markup(out.String())
}

func writeElement(out *strings.Builder, name string, v any, margin string) {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;").Replace
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			writeElement(out, name, item, margin)
		}
	case *value.Map:
		out.WriteString(margin + "<" + name)
		children := slices.DeleteFunc(v.Keys(), func(key any) bool {
			kind := pyval.TypeName(v.At(key))
			if kind != "dict" && kind != "list" {
				fmt.Fprintf(out, ` %s="%s"`, pyval.Str(key), escape(pyval.Str(v.At(key))))
			}
			return kind != "dict" && kind != "list"
		})
		if len(children) == 0 {
			out.WriteString("/>\n")
			return
		}
		out.WriteString(">\n")
		for _, key := range children {
			writeElement(out, pyval.Str(key), v.At(key), margin+" ")
		}
		out.WriteString(margin + "</" + name + ">\n")
	default:
		fmt.Fprintf(out, "%s<%s>%s</%[2]s>\n", margin, name, escape(pyval.Str(v)))
	}
}
