package api

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/utf8text"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	jsonType = "application/json"
	yamlType = "application/x-yaml"
)

// exchange is one HTTP request and its reply.
type exchange struct {
	*http.Request
	writer        http.ResponseWriter
	status        int
	maxBodyBytes  int64
	limits        *limits
	allowEviction func()
	// token is the Salt token of the request's session, on endpoints that need one.
	token string
}

// statusError is an error with the HTTP status that it calls for.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return e.message }

func refuse(status int, format string, args ...any) error {
	return &statusError{status: status, message: fmt.Sprintf(format, args...)}
}

func statusOf(err error) int {
	var own *statusError
	var refusal *localclient.RefusedError
	switch {
	case errors.As(err, &own):
		return own.status
	case errors.As(err, &refusal) && strings.Contains(refusal.Name, "Auth"):
		return http.StatusUnauthorized
	case refusal != nil:
		return http.StatusBadRequest
	case errors.Is(err, localclient.ErrMasterDown), errors.Is(err, localclient.ErrNoReply),
		errors.Is(err, localclient.ErrClosed), errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable
	case errors.Is(err, context.DeadlineExceeded):
		return http.StatusGatewayTimeout
	}
	return http.StatusInternalServerError
}

func (x *exchange) reply(document any, err error) {
	if err != nil {
		if x.status = statusOf(err); x.status == http.StatusInternalServerError {
			slog.Error("An API request failed", "path", x.URL.Path, "error", err)
		}
		document = value.NewMap("status", x.status, "return", err.Error())
	}
	if document == nil {
		return
	}
	if wantsYAML(x.Header.Get("Accept")) {
		x.send(yamlType, []byte(yamldoc.Dump(document, yamldoc.DumpOptions{SortKeys: true})))
		return
	}
	x.send(jsonType, toJSON(document))
}

func (x *exchange) send(contentType string, body []byte) {
	x.writer.Header().Set("Content-Type", contentType)
	x.writer.Header().Set("Cache-Control", "no-store")
	x.limitWriting()
	x.writer.WriteHeader(x.status)
	_, _ = x.writer.Write(body) // a client that left needs no answer
}

// limitWriting keeps a client that reads nothing from holding its handler.
func (x *exchange) limitWriting() {
	_ = http.NewResponseController(x.writer).SetWriteDeadline(time.Now().Add(transferTimeout))
}

// toJSON spaces its output as Python does, since scripts grep it. Bytes and dates become text.
func toJSON(document any) []byte {
	text, err := pyval.JSON(document, pyval.JSONOptions{Lenient: true})
	if err != nil {
		return toJSON(value.NewMap("return", "Could not serialize the return data from Salt: "+err.Error()))
	}
	return []byte(text)
}

func wantsYAML(accept string) bool {
	for option := range strings.SplitSeq(accept, ",") {
		switch kind, _, _ := mime.ParseMediaType(option); kind {
		case yamlType, "application/yaml", "text/yaml":
			return true
		case jsonType:
			return false
		}
	}
	return false
}

// body reads the request's body as its Content-Type says. An empty one is nil.
func (x *exchange) body() (document any, raw string, err error) {
	err = x.receive(func(data []byte) (err error) {
		if raw = string(data); raw != "" {
			kind, _, _ := mime.ParseMediaType(x.Header.Get("Content-Type"))
			document, err = parseBody(kind, data)
		}
		return err
	})
	return document, raw, err
}

func parseBody(kind string, data []byte) (document any, err error) {
	format := "JSON"
	switch kind {
	case jsonType:
		var text string
		if text, err = utf8text.Decode(data); err == nil {
			document, err = value.ParseJSON([]byte(text))
		}
	case yamlType, "application/yaml", "text/yaml":
		format = "YAML"
		document, err = yamldoc.LoadInProportion(data, "body")
	case "application/x-www-form-urlencoded", "":
		format = "form"
		document, err = parseForm(string(data))
	case "text/plain":
		if document, err = value.ParseJSON(data); err != nil {
			return string(data), nil
		}
	default:
		return nil, refuse(http.StatusNotAcceptable, "Content type not supported: send JSON, YAML or a form")
	}
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "Invalid %s document: %v", format, err)
	}
	return document, nil
}

// parseForm keeps the fields' order. A repeated field is a list, and arg and kwarg are read as on a command line.
func parseForm(text string) (*value.Map, error) {
	form := value.NewMap()
	for pair := range strings.SplitSeq(text, "&") {
		name, field, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(name)
		field, fieldErr := url.QueryUnescape(field)
		if nameErr != nil || fieldErr != nil {
			return nil, errors.New("it has a bad % escape")
		}
		if field == "" {
			continue
		}
		var parsed any = field
		if name == "arg" || name == "kwarg" {
			parsed = function.ParseValue(field)
		}
		fields, _ := form.At(name).([]any)
		form.Set(name, append(fields, parsed))
	}
	for _, name := range form.Keys() {
		if fields := form.At(name).([]any); len(fields) == 1 && name != "arg" {
			form.Set(name, fields[0])
		}
	}
	return form, nil
}

// commands reads a body that is one command or a list of them.
func (x *exchange) commands() ([]*value.Map, error) {
	document, _, err := x.body()
	if err != nil {
		return nil, err
	}
	if one, ok := document.(*value.Map); ok {
		return []*value.Map{one}, nil
	}
	var list []*value.Map
	if document == nil || value.Decode(document, &list) != nil || slices.Contains(list, nil) {
		return nil, refuse(http.StatusBadRequest, "Lowstates must be a list of mappings")
	}
	return list, nil
}

// command reads a body that must be exactly one command.
func (x *exchange) command() (*value.Map, error) {
	list, err := x.commands()
	if err != nil {
		return nil, err
	}
	if len(list) != 1 {
		return nil, refuse(http.StatusBadRequest, "Send one mapping, not %d", len(list))
	}
	return list[0], nil
}
