package api

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/value"
)

// settings is a rest_cherrypy or rest_tornado section of the master's configuration.
type settings struct {
	Host       string `salt:"host"`
	Address    string `salt:"address"` // rest_tornado's name for Host
	Port       int    `salt:"port"`
	DisableSSL bool   `salt:"disable_ssl"`
	Cert       string `salt:"ssl_crt"`
	Key        string `salt:"ssl_key"`
	Chain      string `salt:"ssl_chain"`

	RootPrefix         string `salt:"root_prefix"`
	MaxBodyBytes       int64  `salt:"max_request_body_size"`
	EnableSessions     bool   `salt:"enable_sessions"`
	WebSockets         bool   `salt:"websockets"` // rest_tornado's own endpoints
	WebhookURL         string `salt:"webhook_url"`
	WebhookDisableAuth bool   `salt:"webhook_disable_auth"`

	AuthorizedIPs []string `salt:"authorized_ips"`
	ACL           struct {
		// Users maps a name, or *, to the addresses that it may log in from.
		Users map[string][]string `salt:"users"`
	} `salt:"api_acl"`

	App        string `salt:"app"`
	AppPath    string `salt:"app_path"`
	Static     string `salt:"static"`
	StaticPath string `salt:"static_path"`

	Unknown *value.Map `salt:",rest"`

	section string
	tls     *tls.Config
}

func readSettings(cfg *config.Master) (sections []settings, err error) {
	for _, section := range []struct {
		name  string
		given any
	}{{"rest_cherrypy", cfg.RestCherryPy}, {"rest_tornado", cfg.RestTornado}} {
		if section.given != nil {
			s, err := readSection(section.name, section.given)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", section.name, err)
			}
			sections = append(sections, s)
		}
	}
	if len(sections) == 0 {
		return nil, errors.New("the master's configuration has no rest_cherrypy section, so there is nothing to serve")
	}
	return sections, nil
}

func readSection(name string, given any) (s settings, err error) {
	s = settings{
		section: name, MaxBodyBytes: 1 << 20, EnableSessions: true,
		WebhookURL: "/hook", AppPath: "/app", StaticPath: "/static",
	}
	if err := value.Decode(given, &s); err != nil {
		return s, err
	}
	if s.Port < 1 || s.Port > 65535 {
		return s, errors.New("port must be set, from 1 to 65535")
	}
	for option := range s.Unknown.All() {
		slog.Warn(fmt.Sprintf("%s: the option %v is not available and is ignored", name, option))
	}
	s.Host = cmp.Or(s.Host, s.Address, "0.0.0.0")
	s.RootPrefix = strings.TrimSuffix(path.Clean("/"+s.RootPrefix), "/")
	taken := []string{"/", "/login", "/logout", "/token", "/run", "/minions", "/jobs", "/keys", "/events", "/ws", "/stats", "/all_events", "/formatted_events"}
	for _, own := range []*string{&s.WebhookURL, &s.AppPath, &s.StaticPath} {
		*own = path.Clean("/" + *own)
		first, _, _ := strings.Cut((*own)[1:], "/")
		if slices.Contains(taken, "/"+first) || slices.Contains(taken, *own) || strings.ContainsAny(*own, "{} \t") {
			return s, fmt.Errorf("%q cannot be webhook_url, app_path or static_path: it is taken, or not a plain path", *own)
		}
		taken = append(taken, *own)
	}
	if !s.DisableSSL {
		s.tls, err = s.loadCertificate()
	}
	return s, err
}

func (s settings) loadCertificate() (*tls.Config, error) {
	if s.Cert == "" {
		return nil, errors.New("set ssl_crt and ssl_key, or disable_ssl: true to send passwords in the clear")
	}
	chain, err := os.ReadFile(s.Cert)
	if err != nil {
		return nil, err
	}
	key, err := os.ReadFile(cmp.Or(s.Key, s.Cert))
	if err != nil {
		return nil, err
	}
	if s.Chain != "" {
		intermediates, err := os.ReadFile(s.Chain)
		if err != nil {
			return nil, err
		}
		chain = append(append(chain, '\n'), intermediates...)
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("ssl_crt and ssl_key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

// admits applies api_acl to a login.
func (s settings) admits(user, address string) bool {
	if s.ACL.Users == nil {
		return true
	}
	allowed, listed := s.ACL.Users[user]
	if !listed {
		allowed = s.ACL.Users["*"]
	}
	return slices.Contains(allowed, address) || slices.Contains(allowed, "*")
}
