// Package saltapi is the harness's client of salt-api.
package saltapi

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"net/http"
)

// Request is one request, whose body is JSON unless a header says otherwise.
type Request struct {
	// Method is POST unless it is given.
	Method, URL, Token string
	Body               []byte
	// Stream asks for events, which stay open and are not JSON.
	Stream bool
	Header map[string]string
}

// Send makes the request on a connection of its own, as curl and pepper do, so that none stays open in the server.
// It follows no redirect and uses no proxy, so a password goes to the address given and no other. trust may be nil.
func (r Request) Send(ctx context.Context, trust *tls.Config) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, cmp.Or(r.Method, http.MethodPost), r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	if !r.Stream {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json")
	}
	for name, text := range r.Header {
		request.Header.Set(name, text)
	}
	if r.Token != "" {
		request.Header.Set("X-Auth-Token", r.Token)
	}
	return (&http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}).RoundTrip(request)
}
