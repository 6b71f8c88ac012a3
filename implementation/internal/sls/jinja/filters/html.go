package filters

import (
	"html"
	"net/url"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

func htmlFilters() Table {
	escape := func(v any, _ *call) any { return object.Escape(v) }
	return Table{
		"escape":      escape,
		"e":           escape,
		"forceescape": func(v any, _ *call) any { return object.Escape(object.Str(v)) },
		"safe":        func(v any, _ *call) any { return object.Markup(object.Str(v)) },
		"striptags":   stripTags,
		"urlencode":   urlEncode,
		"urlize":      urlize,
		"xmlattr":     xmlAttributes,
		"tojson": func(v any, c *call) any {
			options := jsonLayout(c.ArgOr("indent", nil))
			options.SortKeys, options.ASCII = true, true
			return object.Markup(scriptSafeJSON(v, options))
		},
	}
}

func substitute(text, pattern, replacement string) string {
	result, _, err := object.Must(pyval.Regexp(pattern, pyval.DotAll)).Sub(text, replacement, 0)
	return object.Must(result, err)
}

func stripTags(v any, _ *call) any {
	text := substitute(substitute(object.Str(v), `<!--.*?-->`, ""), `<.*?>`, "")
	return html.UnescapeString(strings.Join(strings.Fields(text), " "))
}

func urlEncode(v any, _ *call) any {
	if _, isText := object.AsText(v); isText || !object.Iterable(v) {
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(object.Str(v)))
	}
	if dict, ok := v.(*object.Dict); ok {
		v = object.Tuple(dict.Pairs())
	}
	var fields []string
	for _, item := range object.Items(v) {
		pair := object.Items(item)
		if len(pair) != 2 {
			object.Raise("urlencode needs pairs, got %d values", len(pair))
		}
		fields = append(fields, url.QueryEscape(object.Str(pair[0]))+"="+url.QueryEscape(object.Str(pair[1])))
	}
	return object.Join("&", fields...)
}

func xmlAttributes(v any, c *call) any {
	var fields []string
	for key, item := range object.DictOf(v).All() {
		if item == nil || object.IsUndefined(item) {
			continue
		}
		if strings.ContainsAny(object.Text(key), " \t\n\r\f\v/>=") {
			object.Raise("Invalid character in attribute name: %s", object.Repr(key))
		}
		fields = append(fields, string(object.Escape(key)+`="`+object.Escape(item)+`"`))
	}
	text := object.Join(" ", fields...)
	if object.Truth(c.ArgOr("autospace", true)) && text != "" {
		text = " " + text
	}
	return safeIfEscaping(text, c)
}

func safeIfEscaping(text string, c *call) any {
	if c.Engine.Autoescape() {
		return object.Markup(text)
	}
	return text
}

// urlize links the words that are web or mail addresses.
func urlize(v any, c *call) any {
	limit, relations := c.IntOr("trim_url_limit", -1), []any{"noopener"}
	if c.Flag("nofollow") {
		relations = append(relations, "nofollow")
	}
	target := c.TextOr("target", "")
	relations = append(relations, object.Strings(strings.Fields(c.TextOr("rel", ""))).Items...)
	relations = object.Sort(object.Items(object.NewSet(relations)), nil, false)
	attributes := ` rel="` + object.Str(object.Escape(strings.Join(object.Texts(object.Tuple(relations)), " "))) + `"`
	if target != "" {
		attributes += ` target="` + object.Str(object.Escape(target)) + `"`
	}
	const address = `(?<!\S)(?:[(]|&lt;)*((https?://|www\.)[\w%-]\S*?|(?:mailto:)?([^\s@:]+@\w[\w.-]*\.\w+))(?=(?:[).,]|&gt;)*(?!\S))`
	text := object.Str(object.Escape(v))
	var out strings.Builder
	done := 0
	for _, m := range object.Must(object.Must(pyval.Regexp(address, pyval.IgnoreCase)).FindAll(text, 0)) {
		link := object.Text(m.Groups[1])
		out.WriteString(text[done : m.End-len(link)])
		done = m.End
		if mail, ok := m.Groups[3].(string); ok {
			out.WriteString(`<a href="mailto:` + mail + `">` + mail + "</a>")
			continue
		}
		label := link
		if limit >= 0 && object.Len(link) > limit {
			label = object.Text(object.Slice(link, nil, int64(limit), nil)) + "..."
		}
		if strings.EqualFold(object.Text(m.Groups[2]), "www.") {
			link = "https://" + link
		}
		out.WriteString(`<a href="` + link + `"` + attributes + ">" + label + "</a>")
		object.CheckText(out.Len())
	}
	return safeIfEscaping(out.String()+text[done:], c)
}
