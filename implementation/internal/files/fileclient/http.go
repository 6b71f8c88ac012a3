package fileclient

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	httpHeaderTimeout = 20 * time.Second
	httpTotalTimeout  = time.Hour
)

// HTTPOptions adjust one download.
type HTTPOptions struct {
	SkipVerify bool // accept any TLS certificate, for verify_ssl: False
}

// Download fetches an http(s) URL into a local file, atomically. Errors never show the URL's password.
func (c *Client) Download(ctx context.Context, url, local string, options HTTPOptions) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return fmt.Errorf("invalid URL for %s", local)
	}
	client := http.Client{Timeout: httpTotalTimeout, Transport: &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		TLSClientConfig:       &tls.Config{InsecureSkipVerify: options.SkipVerify},
		TLSHandshakeTimeout:   httpHeaderTimeout,
		ResponseHeaderTimeout: httpHeaderTimeout,
		DisableKeepAlives:     true,
		DisableCompression:    true, // a .tar.gz must arrive as it is, or its hash will not match
	}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("HTTP %s reading %s", response.Status, request.URL.Redacted())
	}
	return c.store(local, func(w io.Writer) error {
		_, err := io.Copy(w, response.Body)
		return err
	})
}
