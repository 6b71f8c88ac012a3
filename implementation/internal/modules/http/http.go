// Package http makes web requests.
package http

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	web "net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/charset"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/release"
	"github.com/saltsim/saltsim/implementation/internal/base/serializer"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{function.New("http.query", "Make a web request, and return its body and what else is asked for.", query)}
}

const longestBody = 256 << 20

type queryArgs struct {
	URL         string        `arg:"url,required"`
	Method      string        `arg:"method" default:"GET"`
	Params      *value.Map    `arg:"params"`
	Data        any           `arg:"data"`
	DataFile    string        `arg:"data_file"`
	Headers     *value.Map    `arg:"header_dict"`
	HeaderList  []string      `arg:"header_list"`
	Username    string        `arg:"username"`
	Password    string        `arg:"password"`
	Auth        []string      `arg:"auth"`
	Decode      bool          `arg:"decode"`
	DecodeType  string        `arg:"decode_type" default:"auto"`
	DecodeBody  bool          `arg:"decode_body" default:"true"`
	WantStatus  bool          `arg:"status"`
	WantHeaders bool          `arg:"headers"`
	WantText    bool          `arg:"text"`
	TextOut     string        `arg:"text_out"`
	VerifySSL   bool          `arg:"verify_ssl" default:"true"`
	CABundle    string        `arg:"ca_bundle"`
	Cert        []string      `arg:"cert"`
	Agent       string        `arg:"agent"`
	Timeout     time.Duration `arg:"timeout" default:"3600"`
	RaiseError  bool          `arg:"raise_error" default:"true"`
	Test        bool          `arg:"test"`
	TestURL     string        `arg:"test_url"`
	Backend     string        `arg:"backend"` // which of Python's libraries would do it
}

func (a queryArgs) request(ctx context.Context) (*web.Request, error) {
	var body string
	fields, isForm := a.Data.(*value.Map)
	err := function.Convert(a.Data, &body)
	if isForm {
		body, err = formOf(fields), nil
	} else if a.DataFile != "" {
		body, err = fsops.Read(a.DataFile)
	}
	if err != nil {
		return nil, err
	}
	request, err := web.NewRequestWithContext(ctx, strings.ToUpper(a.Method), a.URL, strings.NewReader(body))
	if err != nil {
		return nil, errors.New("The URL or the method is not valid") // the URL may hold a password
	}
	if a.Params.Len() > 0 {
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+formOf(a.Params), "&")
	}
	request.Header.Set("User-Agent", cmp.Or(a.Agent, "Salt/"+release.SaltVersion+" http.query()"))
	if request.Method == web.MethodPost {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for name, setting := range a.Headers.All() {
		request.Header.Set(pyval.Str(name), pyval.Str(setting))
	}
	for _, line := range a.HeaderList {
		name, setting, _ := strings.Cut(line, ":")
		request.Header.Set(strings.TrimSpace(name), strings.TrimSpace(setting))
	}
	request.Host = request.Header.Get("Host")
	if len(a.Auth) == 2 {
		a.Username, a.Password = a.Auth[0], a.Auth[1]
	}
	if a.Username != "" {
		request.SetBasicAuth(a.Username, a.Password)
	}
	return request, nil
}

func formOf(fields *value.Map) string {
	var pairs []string
	for name, setting := range fields.All() {
		pairs = append(pairs, url.QueryEscape(pyval.Str(name))+"="+url.QueryEscape(pyval.Str(setting)))
	}
	return strings.Join(pairs, "&")
}

func (a queryArgs) client(env *execution.Env) (*web.Client, error) {
	security := &tls.Config{InsecureSkipVerify: !a.VerifySSL}
	if a.CABundle != "" {
		bundle, err := os.ReadFile(a.CABundle)
		if security.RootCAs = x509.NewCertPool(); err != nil || !security.RootCAs.AppendCertsFromPEM(bundle) {
			return nil, cmp.Or(err, fmt.Errorf("%s holds no certificate", a.CABundle))
		}
	}
	if len(a.Cert) > 0 {
		pair, err := tls.LoadX509KeyPair(a.Cert[0], a.Cert[len(a.Cert)-1])
		if err != nil {
			return nil, err
		}
		security.Certificates = []tls.Certificate{pair}
	}
	transport := &web.Transport{TLSClientConfig: security, DisableKeepAlives: true, DialContext: (&net.Dialer{Timeout: 20 * time.Second}).DialContext}
	if host := pyval.Str(env.Option("proxy_host")); host != "" {
		proxy := &url.URL{Scheme: "http", Host: net.JoinHostPort(host, pyval.Str(env.Option("proxy_port")))}
		if name := pyval.Str(env.Option("proxy_username")); name != "" {
			proxy.User = url.UserPassword(name, pyval.Str(env.Option("proxy_password")))
		}
		transport.Proxy = func(request *web.Request) (*url.URL, error) {
			if pyval.Contains(pyval.AsList(env.Option("no_proxy")), request.URL.Hostname()) {
				return nil, nil
			}
			return proxy, nil
		}
	}
	return &web.Client{Transport: transport, Timeout: a.Timeout}, nil
}

// query reports a failure of the network or the server in its answer, as Salt does, since templates test for that.
func query(ctx context.Context, env *execution.Env, a queryArgs) (*value.Map, error) {
	if a.Test {
		if a.URL = a.TestURL; a.URL == "" {
			return value.NewMap(), nil
		}
	}
	request, invalid := a.request(ctx)
	client, err := a.client(env)
	if err = cmp.Or(invalid, err); err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		answer := value.NewMap("error", failure.Err.Error())
		if a.WantStatus {
			answer.Set("status", 0)
		}
		return answer, nil
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	raw, err := io.ReadAll(io.LimitReader(response.Body, longestBody+1))
	if err != nil || len(raw) > longestBody {
		return nil, cmp.Or(err, fmt.Errorf("The answer is longer than %d MiB", longestBody>>20))
	}
	return a.answer(response, raw)
}

func (a queryArgs) answer(response *web.Response, raw []byte) (*value.Map, error) {
	kind, options, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	var body any = raw
	if text, err := charset.Decode(raw, options["charset"]); a.DecodeBody && err == nil && (utf8.Valid(raw) || options["charset"] != "") {
		body = text
	}
	answer := value.NewMap("body", body)
	failed := a.RaiseError && response.StatusCode >= web.StatusMultipleChoices
	if a.WantStatus || failed {
		answer.Set("status", response.StatusCode)
	}
	if failed {
		answer.Set("error", "HTTP "+strings.Replace(response.Status, " ", ": ", 1))
		return answer, nil
	}
	if a.WantHeaders {
		headers := map[string]string{}
		for name, settings := range response.Header {
			headers[name] = strings.Join(settings, ",")
		}
		answer.Set("headers", value.From(headers))
	}
	if a.TextOut != "" {
		if err := fsops.WriteText(a.TextOut, string(raw)); err != nil {
			return nil, err
		}
	}
	for _, format := range []string{"json", "yaml", "xml"} {
		if a.Decode && (a.DecodeType == format || a.DecodeType == "auto" && strings.Contains(kind, format)) {
			data, err := serializer.Deserialize(format, raw, "the answer")
			if err != nil {
				return nil, err
			}
			answer.Set("dict", data)
		}
	}
	if a.WantText || a.Decode && !answer.Has("dict") {
		answer.Set("text", body)
	}
	return answer, nil
}
