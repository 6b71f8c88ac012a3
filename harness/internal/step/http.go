package step

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/saltapi"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// HTTP is any request to salt-api.
type HTTP struct {
	scenario.Place
	needsNothing
	Path    string                   `yaml:"path,required" doc:"It starts with a slash."`
	Method  string                   `yaml:"method" default:"POST" oneof:"GET HEAD POST PUT DELETE OPTIONS"`
	Body    *scenario.Data           `yaml:"body" doc:"Sent as JSON."`
	Form    map[string]scenario.Data `yaml:"form" doc:"Sent as a form, in place of a body. A list gives its key once for each item."`
	Text    *string                  `yaml:"text" doc:"Sent as it is, in place of a body."`
	Headers map[string]string        `yaml:"headers" doc:"Further headers, or others than the usual ones."`
	Token   *bool                    `yaml:"token" default:"true" doc:"Sends the site's session token."`
}

// About implements document.Kind.
func (*HTTP) About() document.About {
	return document.About{Name: "http", Doc: "Makes any request of salt-api. The result is the body as JSON, or else as text."}
}

// Traits implements scenario.Action.
func (*HTTP) Traits() scenario.Traits {
	return scenario.Traits{IsCommand: true, HasResults: true, IsHTTP: true, Unit: "request"}
}

// Validate implements scenario.Action.
func (c *HTTP) Validate(v *scenario.Validator, step *scenario.Step) {
	requireAPI(v, step)
	if c.Path != "" && c.Path[0] != '/' {
		v.Problem(c.Line, "path: %q must start with /", c.Path)
	}
	if c.Body != nil && (c.Form != nil || c.Text != nil) || c.Form != nil && c.Text != nil {
		v.Problem(c.Line, "http: give only one of body, form and text")
	}
}

// Play implements engine.Action.
func (c *HTTP) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

var sessionToken = regexp.MustCompile(`"token": ?"[^"]*"`)

func (c *HTTP) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	request := saltapi.Request{Method: c.Method, URL: c.Path, Header: map[string]string{}}
	switch {
	case c.Body != nil:
		request.Body = c.Body.JSON()
	case c.Text != nil:
		request.Body = []byte(*c.Text)
	case c.Form != nil:
		request.Body, request.Header["Content-Type"] = []byte(c.form(p.Site.Master()).Encode()), "application/x-www-form-urlencoded"
	}
	for name, text := range c.Headers {
		request.Header[http.CanonicalHeaderKey(name)] = text
	}
	output, err := p.Site.Request(ctx, s.Deadline, request, *c.Token)
	var body json.RawMessage
	if output.Status != 0 {
		body = jsonOrText(sessionToken.ReplaceAll(output.Stdout, []byte(`"token": "..."`)))
	}
	return operation(c.Method+" "+c.Path, output, body), err
}

func (c *HTTP) form(master *site.Daemon) url.Values {
	form := url.Values{}
	for key, data := range c.Form {
		items, isList := data.Value.([]any)
		if !isList {
			items = []any{data.Value}
		}
		for _, item := range items {
			text, isText := item.(string)
			if !isText {
				text = oneLine(item)
			}
			form.Add(key, master.Expand(text))
		}
	}
	return form
}
