package saltapi_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/site/release"
	"github.com/saltsim/saltsim/harness/internal/site/saltapi"
)

func TestSaltAPI(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "SaltAPI")
}

var ping = saltapi.Lowstate{Client: "local", Target: "web*", TargetType: "glob", Function: "test.ping"}

// serve gives each login a new token, and leaves commands to a handler.
func serve(command http.HandlerFunc) saltapi.Account {
	var logins atomic.Int32
	routes := http.NewServeMux()
	routes.HandleFunc("/", command)
	routes.HandleFunc("POST /login", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"return": [{"token": "t%d"}]}`, logins.Add(1))
	})
	server := httptest.NewServer(routes)
	DeferCleanup(server.Close)
	return saltapi.Account{URL: server.URL + "/", User: "ops", Password: "swordfish", Backend: "pam"}
}

var _ = Describe("A client", func() {
	It("logs in again when its session is gone", func(ctx SpecContext) {
		client, err := saltapi.Open(ctx, serve(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Auth-Token") != "t2" {
				w.WriteHeader(http.StatusUnauthorized)
			}
			fmt.Fprint(w, `{"return": [{"web1": true}]}`)
		}))
		Expect(err).NotTo(HaveOccurred())
		var answers map[string]bool
		Expect(client.Run(ctx, ping, &answers)).To(Succeed())
		Expect(answers).To(Equal(map[string]bool{"web1": true}))
	})

	DescribeTable("says what went wrong, and quotes no reply", func(ctx SpecContext, status int, why string) {
		client, err := saltapi.Open(ctx, serve(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/login")
			w.WriteHeader(status)
			fmt.Fprint(w, `{"return": ["secret`)
		}))
		Expect(err).NotTo(HaveOccurred())
		Expect(client.Run(ctx, ping, new(any))).To(MatchError("salt-api, client local: " + why))
	},
		Entry(nil, http.StatusOK, "its reply is cut short or not of the expected form"),
		Entry(nil, http.StatusTemporaryRedirect, "status 307, Temporary Redirect"),
		Entry(nil, http.StatusBadRequest, "status 400, Bad Request; is it in netapi_enable_clients?"),
		Entry(nil, http.StatusForbidden, "status 403, Forbidden; does external_auth let ops run test.ping?"),
	)
})

var _ = DescribeTable("A command names its target's type as the release does", func(version, key string) {
	Expect(ping.Body(release.Parse(version))).To(MatchJSON(`[{"client": "local", "tgt": "web*", "` + key + `": "glob", "fun": "test.ping"}]`))
},
	Entry(nil, "2016.11.1", "expr_form"),
	Entry(nil, "3006.16", "tgt_type"),
)
