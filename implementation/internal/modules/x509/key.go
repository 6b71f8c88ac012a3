package x509

import (
	"bytes"
	"cmp"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	pki "crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"os"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
)

// material returns the bytes of what an argument holds or names: PEM, a file, or DER in Base64.
func material(given string) ([]byte, error) {
	if strings.Contains(given, "-----BEGIN") {
		return []byte(given), nil
	} else if raw, err := base64.StdEncoding.DecodeString(given); err == nil && len(raw) > 1 && raw[0] == 0x30 && !fsops.IsFile(given) {
		return raw, nil
	}
	return os.ReadFile(given)
}

// derOf returns the first PEM block whose type has a suffix, or the data itself if it is not PEM.
func derOf(data []byte, suffix string) *pem.Block {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, suffix) {
			return block
		}
	}
	return &pem.Block{Bytes: data}
}

func toPEM(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

// withPassphrase runs openssl, since Go has no encrypted PKCS #8. The passphrase goes by the environment.
func withPassphrase(ctx context.Context, input []byte, passphrase string, args ...string) ([]byte, error) {
	out, err := systool.RunCommand(ctx, subprocess.Command{Argv: append([]string{"openssl"}, args...), Stdin: input, Env: []string{"PASSPHRASE=" + passphrase}})
	return []byte(out), err
}

func isEncrypted(data []byte) bool { return bytes.Contains(data, []byte("ENCRYPTED")) }

func loadKey(ctx context.Context, given, passphrase string) (crypto.Signer, error) {
	data, err := material(given)
	if err == nil && isEncrypted(data) {
		if data, err = withPassphrase(ctx, data, passphrase, "pkey", "-passin", "env:PASSPHRASE"); systool.Exited(err) {
			err = errors.New("The provided passphrase cannot decrypt the private key")
		}
	}
	if err != nil {
		return nil, err
	}
	der := derOf(data, "PRIVATE KEY").Bytes
	if key, err := pki.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	} else if key, err := pki.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	key, _ := pki.ParsePKCS8PrivateKey(der)
	if signer, ok := key.(crypto.Signer); ok {
		return signer, nil
	}
	return nil, errors.New("It does not seem to be a private key formatted as DER or PEM")
}

func loadCertificate(given string) (*pki.Certificate, error) {
	data, err := material(given)
	if err != nil {
		return nil, err
	}
	return pki.ParseCertificate(derOf(data, "CERTIFICATE").Bytes)
}

// loadPublicKey takes it from a public or private key, a certificate or a request.
func loadPublicKey(ctx context.Context, given, passphrase string) (crypto.PublicKey, error) {
	data, err := material(given)
	if err != nil {
		return nil, err
	} else if key, err := pki.ParsePKIXPublicKey(derOf(data, "PUBLIC KEY").Bytes); err == nil {
		return key, nil
	} else if certificate, err := loadCertificate(given); err == nil {
		return certificate.PublicKey, nil
	} else if request, err := pki.ParseCertificateRequest(derOf(data, "REQUEST").Bytes); err == nil {
		return request.PublicKey, request.CheckSignature()
	}
	key, err := loadKey(ctx, given, passphrase)
	if err != nil {
		return nil, err
	}
	return key.Public(), nil
}

func sameKey(a, b crypto.PublicKey) bool {
	key, ok := a.(interface{ Equal(crypto.PublicKey) bool })
	return ok && key.Equal(b)
}

func describeKey(key crypto.PublicKey) (algorithm string, size int) {
	switch key := key.(type) {
	case *rsa.PublicKey:
		return "rsa", key.N.BitLen()
	case *ecdsa.PublicKey:
		return "ec", key.Params().BitSize
	}
	return "ed25519", 0
}

type encodingArg struct {
	Encoding string `arg:"encoding" default:"pem"`
}

func (a encodingArg) encode(kind string, der []byte) ([]byte, error) {
	switch a.Encoding {
	case "pem":
		return toPEM(kind, der), nil
	case "der":
		return der, nil
	}
	return nil, function.ArgumentNotAvailable("encoding: " + a.Encoding)
}

// differs reports whether a file is in the other encoding.
func (a encodingArg) differs(data []byte) bool {
	return bytes.Contains(data, []byte("-----BEGIN")) != (a.Encoding == "pem")
}

// answer is what a create function returns: PEM or Base64, or a note if the result went to a file.
func (a encodingArg) answer(what string, data []byte, path string, mode fsops.Mode) (string, error) {
	if path != "" {
		return what + " written to " + path, fsops.Replace(path, fsops.Bytes(data), fsops.Perms{Mode: mode})
	} else if a.Encoding == "der" {
		return base64.StdEncoding.EncodeToString(data), nil
	}
	return string(data), nil
}

type keyArgs struct {
	Algorithm  string `arg:"algo" default:"rsa"`
	Size       int    `arg:"keysize"`
	Passphrase string `arg:"passphrase"`
	encodingArg
	Bits int `arg:"bits"` // the older module's name for keysize
}

func (a keyArgs) size() int {
	return cmp.Or(a.Size, a.Bits, map[string]int{"rsa": 2048, "ec": 256}[a.Algorithm])
}

func (a keyArgs) generate() (crypto.Signer, error) {
	switch curve := map[int]func() elliptic.Curve{256: elliptic.P256, 384: elliptic.P384, 521: elliptic.P521}[a.size()]; {
	case a.Algorithm == "rsa":
		return rsa.GenerateKey(rand.Reader, a.size())
	case a.Algorithm == "ec" && curve != nil:
		return ecdsa.GenerateKey(curve(), rand.Reader)
	case a.Algorithm == "ed25519" && a.size() == 0:
		_, key, err := ed25519.GenerateKey(rand.Reader)
		return key, err
	}
	return nil, function.BadArguments("A key is rsa, ec with a keysize of 256, 384 or 521, or ed25519 without one")
}

func (a keyArgs) write(ctx context.Context, key crypto.Signer) ([]byte, error) {
	der, err := pki.MarshalPKCS8PrivateKey(key)
	switch {
	case err != nil:
		return nil, err
	case a.Passphrase == "":
		return a.encode("PRIVATE KEY", der)
	case a.Encoding != "pem":
		return nil, errors.New("A key with a passphrase is available only as pem")
	}
	return withPassphrase(ctx, toPEM("PRIVATE KEY", der), a.Passphrase, "pkcs8", "-topk8", "-v2", "aes-256-cbc", "-passout", "env:PASSPHRASE")
}
