package eauth

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"

	"github.com/saltsim/saltsim/implementation/internal/config"
)

// ldapDialTimeout is how long one server has before the next in auth.ldap.uri is tried.
const ldapDialTimeout = 5 * time.Second

// dialLDAP returns a connection to the first server that answers. It fails from the moment that ctx ends.
func dialLDAP(ctx context.Context, settings config.LDAP) (*ldap.Conn, error) {
	addresses := strings.FieldsFunc(settings.URI, func(r rune) bool { return r == ' ' || r == ',' })
	if len(addresses) == 0 {
		scheme := "ldap://"
		if settings.TLS {
			scheme = "ldaps://"
		}
		addresses = []string{scheme + net.JoinHostPort(strings.Trim(settings.Server, "[]"), strconv.Itoa(settings.Port))}
	}
	var failures []error
	for _, address := range addresses {
		conn, err := dialServer(ctx, settings, address)
		if err == nil {
			return conn, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", address, err))
	}
	return nil, errors.Join(failures...)
}

func dialServer(ctx context.Context, settings config.LDAP, address string) (*ldap.Conn, error) {
	dialer, secure := &net.Dialer{Timeout: ldapDialTimeout}, &tls.Config{MinVersion: tls.VersionTLS12}
	var raw net.Conn
	if escaped, isLocal := strings.CutPrefix(address, "ldapi://"); isLocal {
		path, err := url.PathUnescape(strings.TrimSuffix(escaped, "/"))
		if err == nil {
			raw, err = dialer.DialContext(ctx, "unix", cmp.Or(path, "/var/run/slapd/ldapi"))
		}
		if err != nil {
			return nil, err
		}
		return startLDAP(ctx, raw, false), nil
	}
	server, err := url.Parse(address)
	if err != nil || server.Scheme != "ldap" && server.Scheme != "ldaps" {
		return nil, errors.New("auth.ldap.uri must start with ldap://, ldaps:// or ldapi://")
	}
	secure.ServerName, secure.InsecureSkipVerify = server.Hostname(), settings.NoVerify
	encrypted := server.Scheme == "ldaps"
	if !settings.NoVerify && (encrypted || settings.StartTLS) {
		if secure.RootCAs, err = ldapAuthorities(); err != nil {
			return nil, err
		}
	}
	if encrypted {
		raw, err = (&tls.Dialer{NetDialer: dialer, Config: secure}).DialContext(ctx, "tcp", net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "636")))
	} else {
		raw, err = dialer.DialContext(ctx, "tcp", net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "389")))
	}
	if err != nil {
		return nil, err
	}
	conn := startLDAP(ctx, raw, encrypted)
	if settings.StartTLS && !encrypted {
		if err := conn.StartTLS(secure); err != nil {
			conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

func startLDAP(ctx context.Context, raw net.Conn, encrypted bool) *ldap.Conn {
	context.AfterFunc(ctx, func() { raw.Close() })
	conn := ldap.NewConn(raw, encrypted)
	conn.SetTimeout(loginTimeout)
	conn.Start()
	return conn
}

// ldapAuthorities returns the certificates that the site has told libldap to trust, or nil for the system's.
func ldapAuthorities() (*x509.CertPool, error) {
	settings := map[string]string{}
	for _, path := range []string{"/etc/openldap/ldap.conf", "/etc/ldap/ldap.conf", os.Getenv("LDAPCONF")} {
		content, _ := os.ReadFile(path) // each is optional
		for line := range strings.Lines(string(content)) {
			if words := strings.Fields(line); len(words) > 1 {
				settings[strings.ToUpper(words[0])] = strings.Join(words[1:], " ")
			}
		}
	}
	var files []string
	if dir := cmp.Or(os.Getenv("LDAPTLS_CACERTDIR"), settings["TLS_CACERTDIR"]); dir != "" {
		files, _ = filepath.Glob(filepath.Join(dir, "*"))
	}
	if file := cmp.Or(os.Getenv("LDAPTLS_CACERT"), settings["TLS_CACERT"]); file != "" {
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, nil
	}
	pool, found := x509.NewCertPool(), false
	for _, file := range files {
		content, _ := os.ReadFile(file) // a folder of certificates may hold other things
		found = pool.AppendCertsFromPEM(content) || found
	}
	if !found {
		return nil, fmt.Errorf("libldap's TLS_CACERT and TLS_CACERTDIR name no readable certificate: %s", strings.Join(files, ", "))
	}
	return pool, nil
}
