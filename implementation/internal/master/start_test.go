package master_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

var _ = Describe("Starting", func() {
	DescribeTable("stops at an option that is not safe to ignore", func(options, cause string) {
		Expect(master.Start(context.Background(), configure(options).cfg, master.Parts{})).Error().To(MatchError(ContainSubstring(cause)))
	},
		EntryDescription("%[2]s"),
		Entry(nil, "external_auth: {django: {ann: [.*]}}", "django"), Entry(nil, "external_auth: {ldap: {}}", "auth.ldap.filter"),
		Entry(nil, "external_auth: {pam: {}}\nauth.pam.python: /absent", "auth.pam.python"),
		Entry(nil, "renderer: jinja|yaml|nacl", "nacl"), Entry(nil, "decrypt_pillar: [a: nacl]", "decrypt_pillar"),
		Entry(nil, "transport: tcp\nssl: {ciphers: HIGH}", "ciphers is not available"),
		Entry(nil, "ext_pillar: [vault: x]", "vault"), Entry(nil, "fileserver_backend: [s3fs]", "s3fs"),
		Entry(nil, "master_tops: {reclass: {}}", "master_tops"), Entry(nil, "cluster_isolated_filesystem: True", "shared file system"),
		Entry(nil, "event_return: pgjsonb\nreturner.pgjsonb.sslmode: perhaps", "sslmode"), Entry(nil, "sharedsecret: sdb://a/b", "sdb"),
		Entry(nil, "disable_runners: [salt]", "disable_runners"), Entry(nil, "disable_wheels: [key]", "disable_wheels"),
		Entry(nil, "disable_pillars: [git]", "disable_pillars"), Entry(nil, "disable_auths: [auto]", "disable_auths"),
		Entry(nil, "disable_renders: [jinja]", "disable_renders"), Entry(nil, "providers: {pkg: apk}", "providers"),
	)

	It("keeps no more than ipc_write_buffer for a listener that does not read, and serves one that does", func() {
		r := start("ipc_write_buffer: 500000")
		stalled := must(net.Dial("unix", localclient.BusAddress(r.cfg).Pub))
		defer stalled.Close()
		sender := must(net.Dial("unix", localclient.BusAddress(r.cfg).Pull))
		defer sender.Close()
		frame := must(eventbus.Encode("bulk", value.NewMap("x", strings.Repeat("x", 100_000))))
		go sender.Write(bytes.Repeat(frame, 200)) //nolint:errcheck // the events are counted
		for range 200 {
			r.event("bulk")
		}
		Expect(stalled.SetReadDeadline(time.Now().Add(10 * time.Second))).To(Succeed())
		Expect(io.Copy(io.Discard, stalled)).To(BeNumerically("<", 1_000_000))
	})

	It("has its bus on loopback ports under ipc_mode: tcp", func() {
		r := start(fmt.Sprintf("ipc_mode: tcp\ntcp_master_pub_port: %d\ntcp_master_pull_port: %d", salttest.FreePorts(1)[0], salttest.FreePorts(1)[0]))
		Expect(r.cfg.SockDir + "/master_event_pub.ipc").NotTo(BeAnExistingFile())
		r.listen(r.minion("web"))
		r.cfg.RetPort = r.master.RequestAddress().Port
		client := localclient.New(r.cfg)
		defer client.Close()
		Expect(client.Run(r.ctx, localclient.Job{Target: "web", Function: "test.ping"})).To(ConsistOf(HaveField("Value", "web")))
		Expect(r.event("/ret/web").At("return")).To(Equal("web"))
	})

	It("serves metrics and profiles on loopback", func() {
		port := strconv.Itoa(salttest.FreePorts(1)[0])
		r := start("metrics: {enabled: True, pprof: True, prometheus: {port: " + port + "}}")
		r.listen(r.minion("web"))
		get := func(path string) (string, error) {
			response, err := http.Get("http://127.0.0.1:" + port + path)
			if err != nil {
				return "", err
			}
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			return string(body), err
		}
		Eventually(get).WithArguments("/metrics").Should(And(
			ContainSubstring("\nsalt_master_connected_minions 1\n"),
			ContainSubstring(`salt_master_sign_ins_total{outcome="accept"} 1`),
			ContainSubstring(`salt_master_request_duration_seconds_bucket{command="_auth",le="+Inf"} 1`)))
		Expect(get("/debug/pprof/goroutine?debug=1")).To(ContainSubstring("goroutine profile"))
	})
})
