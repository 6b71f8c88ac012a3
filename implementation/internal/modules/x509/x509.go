// Package x509 makes private keys, requests and certificates, as Salt's x509_v2 does.
package x509

import (
	"cmp"
	"context"
	pki "crypto/x509"
	"encoding/base64"
	"path/filepath"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("x509.create_private_key", "Make a private key.", createKey),
		function.New("x509.create_certificate", "Make a certificate.", createCertificate),
		function.New("x509.sign_remote_certificate", "Sign another minion's certificate under a signing policy.", signRemote),
		function.New("x509.get_public_key", "Return the public key of a key, a request or a certificate.", func(ctx context.Context, env *execution.Env, a struct {
			Key        string `arg:"key,required"`
			Passphrase string `arg:"passphrase"`
		}) (string, error) {
			key, err := loadPublicKey(ctx, a.Key, a.Passphrase)
			der, unknown := pki.MarshalPKIXPublicKey(key)
			return string(toPEM("PUBLIC KEY", der)), cmp.Or(err, unknown)
		}),
		function.New("x509.verify_private_key", "Return whether a private key belongs to a public key or a certificate.", func(ctx context.Context, env *execution.Env, a struct {
			Private    string `arg:"private_key,required"`
			Public     string `arg:"public_key,required"`
			Passphrase string `arg:"passphrase"`
		}) (bool, error) {
			private, unread := loadPublicKey(ctx, a.Private, a.Passphrase)
			public, err := loadPublicKey(ctx, a.Public, "")
			return sameKey(private, public), cmp.Or(unread, err)
		}),
		execution.Plain("x509.expires", "Return whether a certificate ends within some days.", func(a struct {
			Certificate string `arg:"certificate,required"`
			Days        int    `arg:"days" default:"0"`
		}) (bool, error) {
			certificate, err := loadCertificate(a.Certificate)
			return err == nil && endsWithin(certificate, a.Days), err
		}),
		execution.Plain("x509.get_pem_entry", "Return a PEM block of a text or a file, tidily wrapped.", func(a pemArgs) (string, error) { return a.entry() }),
		execution.Plain("x509.get_pem_entries", "Return the first PEM block of each file that a glob matches.", func(a struct {
			Glob string `arg:"glob_path,required"`
		}) (map[string]string, error) {
			paths, err := filepath.Glob(a.Glob)
			entries := map[string]string{}
			for _, path := range paths {
				if entry, invalid := (pemArgs{Text: path}).entry(); invalid == nil {
					entries[path] = entry
				}
			}
			return entries, err
		}),
	}
}

func endsWithin(certificate *pki.Certificate, days int) bool {
	return certificate.NotAfter.Before(time.Now().AddDate(0, 0, days))
}

type pemArgs struct {
	Text string `arg:"text,required"`
	Kind string `arg:"pem_type"`
}

// entry also reads PEM that has lost its line breaks, as it does on the way through YAML.
func (a pemArgs) entry() (string, error) {
	data, err := material(a.Text)
	parts := strings.Split(strings.ReplaceAll(string(data), `\n`, "\n"), "-----")
	for i := 1; i+2 < len(parts); i++ {
		kind, begins := strings.CutPrefix(parts[i], "BEGIN ")
		if der, invalid := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(parts[i+1]), "")); begins && invalid == nil && cmp.Or(a.Kind, kind) == kind {
			return string(toPEM(kind, der)), nil
		}
	}
	return "", cmp.Or(err, function.BadArguments("PEM text not valid"))
}

func createKey(ctx context.Context, env *execution.Env, a struct {
	keyArgs
	Path string `arg:"path"`
}) (string, error) {
	key, err := a.generate()
	if err != nil {
		return "", err
	}
	data, err := a.write(ctx, key)
	if err != nil {
		return "", err
	}
	return a.answer("PEM", data, a.Path, "0600")
}

// bundleArgs say how a certificate is written.
type bundleArgs struct {
	encodingArg
	Chain []string `arg:"append_certs"`
}

func (a bundleArgs) bundle(der []byte) ([]byte, error) {
	data, err := a.encode("CERTIFICATE", der)
	if a.Chain != nil && a.Encoding != "pem" {
		return nil, function.BadArguments("Cannot encode a certificate chain in %s", a.Encoding)
	}
	for _, given := range a.Chain {
		certificate, err := loadCertificate(given)
		if err != nil {
			return nil, err
		}
		data = append(data, toPEM("CERTIFICATE", certificate.Raw)...)
	}
	return data, err
}

func createCertificate(ctx context.Context, env *execution.Env, a struct {
	signerArgs
	bundleArgs
	Path string `arg:"path"`
	state.Extra
}) (string, error) {
	d, err := a.draft(ctx, env, a.Keywords)
	var data []byte
	if err == nil {
		data, err = a.issue(ctx, env, d, a.Keywords)
	}
	if err == nil {
		data, err = a.bundle(data)
	}
	if err != nil {
		return "", err
	}
	return a.answer("PEM", data, a.Path, "")
}
