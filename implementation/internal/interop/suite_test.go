package interop_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/salttest"
)

func TestMain(m *testing.M) { salttest.Main(m) }

func TestInterop(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(salttest.Patience)
	RunSpecs(t, "Interoperation")
}

// install is salttest.Go or salttest.Real, to be called inside a spec.
type install = func() salttest.Install

var realSalt = Label("real-salt")

// must returns a result, and fails the spec if it came with an error.
func must[T any](result T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return result
}

// printed returns what a tool printed, and fails the spec if the tool failed.
func printed(result salttest.Result) string {
	GinkgoHelper()
	Expect(result.Status).To(BeZero(), "%s%s", result.Stdout, result.Stderr)
	return result.Stdout
}

// newCertificate writes a key and a self-signed certificate for 127.0.0.1 into one file.
func newCertificate() string {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	template.Subject.CommonName = "127.0.0.1"
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))})
	text = append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})...)
	path := filepath.Join(GinkgoT().TempDir(), "certificate.pem")
	Expect(os.WriteFile(path, text, 0o600)).To(Succeed())
	return path
}
