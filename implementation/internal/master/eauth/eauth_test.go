package eauth_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/master/eauth"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
)

var _ = Describe("External authentication", func() {
	// An ended context spares the specs the delay after a failure.
	ctx, cancel := context.WithCancel(context.Background())
	cancel()

	DescribeTable("checks a password file", func(settings, line string) {
		file := fixture.Tree(fixture.TempDir(), "users", "other:x\r\n"+line+"\r\n") + "/users"
		service := eauth.New(fixture.MasterConfig("external_auth: {file: {^filename: " + file + ", " + settings + "}}"))
		Expect(service.Authenticate(ctx, eauth.Credentials{Eauth: "file", Username: "ann", Password: "pw"})).To(HaveField("Name", "ann"))
		Expect(service.Authenticate(ctx, eauth.Credentials{Eauth: "file", Username: "ann", Password: "x"})).Error().To(MatchError(eauth.ErrRefused))
	},
		Entry("plain text", "", "ann:pw"),
		Entry("hashed text", "^hashtype: md5", "ann:8fe4c11451281c094a6578e6ddbf5eed"),
		Entry("apr1", "^filetype: htpasswd", "ann:$apr1$ZM6yCLuq$JSS3UXxWLK/1g1co2laUw0"),
		Entry("bcrypt", "^filetype: htpasswd", "ann:$2y$04$abcdefghijklmnopqrstuuyvPXIbu7xe6/CED2DzX8z6Si09MlzlW"),
		Entry("SHA", "^filetype: htpasswd", "ann:{SHA}GpHWL3ymc5liWkNopqtdSjuqYHM="),
		Entry("htdigest", "^filetype: htdigest, ^realm: r", "ann:r:809e93d8cd37aa603c2d213ae88f08bd"),
	)

	It("honours a token until it is revoked or expires", func() {
		service := eauth.New(fixture.MasterConfig("sharedsecret: pw\ntoken_expire_user_override: true\nexternal_auth: {sharedsecret: {ann: [a], '*': [b]}}"))
		login := eauth.Credentials{Eauth: "sharedsecret", Username: "ann", Password: "pw"}
		token := fixture.Must(service.MakeToken(ctx, login, 0)).Token
		Expect(service.Authenticate(ctx, eauth.Credentials{Token: token})).To(HaveField("ACL", HaveExactElements("a")))
		Expect(service.Token("../tokens/" + token)).Error().To(MatchError(eauth.ErrRefused))
		Expect(service.Revoke(token)).To(Succeed())
		Expect(service.Token(token)).Error().To(MatchError(eauth.ErrRefused))
		Expect(service.Token(fixture.Must(service.MakeToken(ctx, login, -time.Second)).Token)).Error().To(MatchError(eauth.ErrRefused))
		Expect(service.ACL("sharedsecret", "a*")).To(HaveExactElements("b"), "a user name is not a pattern")
	})

	DescribeTable("applies an ACL", func(kind, name, args string, want bool) {
		acl := eauth.ACL(fixture.YAML(`[test\., {web: [pkg.*, {cmd.run: {args: [uptime$], kwargs: {runas: nobody}}}]}, {db: [.*]},
  "@jobs", {"@wheel": [key.list]}]`).([]any))
		call := eauth.Call{Function: name, Args: function.FromJob(fixture.YAML(args).([]any))}
		if kind == "job" {
			Expect(acl.AllowsCall(call, func(compound string) bool { return compound == "web" })).To(Equal(want))
		} else {
			Expect(acl.AllowsOnMaster(kind, call)).To(Equal(want))
		}
	},
		EntryDescription("%s %s %s: %v"),
		Entry(nil, "job", "test.ping", "[]", true), Entry(nil, "job", "pkg.install", "[]", true), Entry(nil, "job", "file.remove", "[]", false),
		Entry(nil, "job", "cmd.run", "[uptime, runas=nobody]", true), Entry(nil, "job", "cmd.run", "[uptime]", false),
		Entry(nil, "job", "cmd.run", "[uptime, runas=nobody, {__kwarg__: true, runas: root}]", false),
		Entry(nil, "runner", "jobs.list_jobs", "[]", true), Entry(nil, "runner", "test.arg", "[]", false),
		Entry(nil, "wheel", "key.list_all", "[]", true), Entry(nil, "wheel", "key.accept", "[]", false),
	)
})
