package redact_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/redact"
)

func TestRedact(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Secrets")
}

var _ = Describe("Secrets", func() {
	DescribeTable("are known by their name or shape", func(text, want string) {
		var secrets redact.Secrets
		Expect(secrets.Text(text)).To(Equal(want))
		Expect(secrets.Text(want)).To(Equal(want), "a second pass")
	},
		Entry(nil, "a\n-----BEGIN RSA PRIVATE KEY-----\nMIIE\nab==\n-----END RSA PRIVATE KEY-----\nb", "a\n[redacted]\nb"),
		Entry(nil, "log: -----BEGIN PRIVATE KEY-----\nMIIE", "log: [redacted]"),
		Entry(nil, "IIE\nab==\n-----END PRIVATE KEY-----\nb", "[redacted]\nb"),
		Entry(nil, `{'cmd': 'publish', 'key': 'abc d', 'tok': b'\x01\'x', 'user': 'root'}`, `{'cmd': 'publish', 'key': [redacted], 'tok': [redacted], 'user': 'root'}`),
		Entry(nil, `gave {"db_password":"a\"b","port":1}`, `gave {"db_password":[redacted],"port":1}`),
		Entry(nil, `error="bad {\"token\": \"abc\"}"`, `error="bad {\"token\": [redacted]}"`),
		Entry(nil, "X-Auth-Token: abc and Authorization: Bearer def", "X-Auth-Token: [redacted] and Authorization: [redacted]"),
		Entry(nil, "cannot fetch https://me:pw@git.example/x", "cannot fetch https://[redacted]@git.example/x"),
		Entry(nil, "`salt * state.apply pillar={\"a\": \"b\"}` gave 1", "`salt * state.apply pillar=[redacted]` gave 1"),
		Entry(nil, "bad load {'id': 'a', 'pillar': {'x': 'y'}}\nnext", "bad load {'id': 'a', 'pillar': [redacted]\nnext"),
	)

	It("include every token and session key that Salt could make", func() {
		var secrets redact.Secrets
		for i := range 500 {
			sum := sha256.Sum256(fmt.Append(nil, i))
			for _, secret := range []string{fmt.Sprintf("%x", sum[:20]), base64.StdEncoding.EncodeToString(append(sum[:], sum[:24]...))} {
				Expect(secrets.Text("got " + secret + ".")).To(Equal("got [redacted]."))
			}
		}
	})

	DescribeTable("do not include", func(text string) {
		Expect(new(redact.Secrets).Text(text)).To(Equal(text))
	},
		Entry(nil, "job 20261225155501701277 from sim-[00003-00004] lacked 7 of 22 minions"),
		Entry(nil, `File "/opt/saltstack/salt/lib/python3/site-packages/salt/transport/zeromq.py", line 12, in RequestServerChannelFactoryMethodName`),
		Entry(nil, "KeyError: 'master_uri'; the key of web-1 was rejected"),
		Entry(nil, "  eauth.(*Tokens).Check  token.go:56"),
		Entry(nil, "TokenAuthenticationError: Authentication failure"),
		Entry(nil, `gave "`+strings.Repeat("x", 100)+`"`),
	)

	It("leave a command fit to run, but for what is named as one", func() {
		const command = "saltsim run --target /src/0123456789abcdef0123456789abcdef01234567 --key swarm.pem --password-file pw"
		Expect(new(redact.Secrets).Command(command + " --set api_token=abc --password 'a b'")).To(Equal(command + " --set api_token=[redacted] --password [redacted]"))
	})

	It("do not include what a check names", func() {
		secrets := redact.Secrets{Named: []string{"hunter2"}}
		Expect(secrets.Text(`gave {"password":"other"}, not {"password":"hunter2"}`)).To(Equal(`gave {"password":[redacted]}, not {"password":"hunter2"}`))
	})
})
