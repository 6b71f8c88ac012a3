package transport

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/saltsim/saltsim/implementation/value"
)

// sslOption is the map form of Salt's ssl option.
type sslOption struct {
	CertFile string `salt:"certfile"`
	KeyFile  string `salt:"keyfile"`
	CACerts  string `salt:"ca_certs"`
	CertReqs string `salt:"cert_reqs"`
	// Version is accepted whatever it names, since nothing below TLS 1.2 is ever spoken.
	Version any `salt:"ssl_version"`
	// Unknown settings, such as ciphers and verify_flags, are refused: ignoring one could weaken security.
	Unknown *value.Map `salt:",rest"`
}

// ServerTLS turns a master's ssl option into Endpoint.TLS, which is nil if the option is unset.
// Clients need a certificate when cert_reqs is CERT_REQUIRED.
func ServerTLS(ssl any) (*tls.Config, error) {
	config, option, err := parseSSL(ssl)
	if config == nil {
		return nil, err
	}
	if len(config.Certificates) == 0 {
		return nil, errors.New("ssl: a master needs certfile and keyfile")
	}
	config.ClientCAs, config.RootCAs = config.RootCAs, nil
	switch option.CertReqs {
	case "CERT_REQUIRED":
		config.ClientAuth = tls.RequireAndVerifyClientCert
	case "CERT_OPTIONAL":
		config.ClientAuth = tls.VerifyClientCertIfGiven
	}
	return config, nil
}

// ClientTLS turns a minion's or tool's ssl option into Endpoint.TLS, which is nil if the option
// is unset. The master's certificate and name are checked unless cert_reqs is CERT_NONE.
func ClientTLS(ssl any) (*tls.Config, error) {
	config, option, err := parseSSL(ssl)
	if config != nil {
		config.InsecureSkipVerify = option.CertReqs == "CERT_NONE"
	}
	return config, err
}

func parseSSL(ssl any) (*tls.Config, sslOption, error) {
	var option sslOption
	if m, isMap := ssl.(*value.Map); ssl == nil || ssl == false || isMap && m == nil {
		return nil, option, nil
	}
	if ssl != true {
		if err := value.Decode(ssl, &option); err != nil {
			return nil, option, fmt.Errorf("ssl: %w", err)
		}
	}
	switch option.CertReqs {
	case "", "CERT_NONE", "CERT_OPTIONAL", "CERT_REQUIRED":
	default:
		return nil, option, fmt.Errorf("ssl: cert_reqs is %q, not CERT_NONE, CERT_OPTIONAL or CERT_REQUIRED", option.CertReqs)
	}
	if option.Unknown.Len() > 0 {
		return nil, option, fmt.Errorf("ssl: %v is not available", option.Unknown.Keys()[0])
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if option.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(option.CertFile, cmp.Or(option.KeyFile, option.CertFile))
		if err != nil {
			return nil, option, fmt.Errorf("ssl: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if option.CACerts != "" {
		text, err := os.ReadFile(option.CACerts)
		if err != nil {
			return nil, option, fmt.Errorf("ssl: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, option, fmt.Errorf("ssl: %s holds no certificate", option.CACerts)
		}
	}
	return config, option, nil
}
