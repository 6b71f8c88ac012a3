package client_test

import (
	"context"
	"net"
	"os"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/client"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = Describe("Client's errors", func() {
	It("counts a connection that is lost after the request as no reply, not as a master that is down", func(ctx SpecContext) {
		site := salttest.NewMaster(salttest.Go(), "transport: tcp\ntimeout: 600")
		site.Write("cache/."+site.Config.User+"_key", "key")
		master, err := net.Listen("tcp", site.Config.RequestAddress())
		Expect(err).NotTo(HaveOccurred())
		defer master.Close()
		go func() {
			if connection, err := master.Accept(); err == nil {
				_, _ = connection.Read(make([]byte, 1))
				connection.Close()
			}
		}()
		salt := open(site.ConfigFile)
		Expect(salt.Publish(ctx, ping)).Error().To(MatchError(client.ErrNoReply))
		Expect(salt.Fire(ctx, "app/deployed", nil)).To(MatchError(client.ErrMasterDown))
	}, SpecTimeout(salttest.Patience))

	It("never calls a request safe to repeat once part of it may have run", func(ctx SpecContext) {
		site := salttest.NewMaster(salttest.Go(), "timeout: 60\nrest_timeout: 0").Start()
		site.AddMinion(salttest.Go(), "web1", "").Start()
		site.AddMinion(salttest.Go(), "web2", "").Start()
		salt := open(site.ConfigFile)
		Expect(salt.Runner(context.Background(), "test.sleep", 600)).Error().To(MatchError(client.ErrNoReply))

		job := client.Job{Target: "web1, web2", TargetType: "list", Function: "test.ping", Batch: "1"}
		Expect(salt.Run(ctx, job)).To(HaveExactElements(answering("web1", true), answering("web2", true)))
		var last error
		for _, last = range salt.Stream(ctx, job) {
			site.Stop(syscall.SIGKILL)
		}
		Expect(last).To(MatchError(ContainSubstring("partway")))
		Expect(last).NotTo(MatchError(client.ErrMasterDown))
	}, SpecTimeout(salttest.Patience))
})

var _ = It("trusts the TLS certificate that the master is configured with, whatever its name, and no stranger's", func(ctx SpecContext) {
	own := salttest.Certificate("salt.example.com")
	site := salttest.NewMaster(salttest.Go(), "transport: tcp\nssl: {certfile: "+own+", keyfile: "+own+"}").Start()
	Expect(open(site.ConfigFile).Runner(ctx, "test.sleep", 0)).To(BeTrue())

	text, err := os.ReadFile(site.ConfigFile)
	Expect(err).NotTo(HaveOccurred())
	other := site.Write("other/master", strings.ReplaceAll(string(text), own, salttest.Certificate("127.0.0.1")))
	Expect(open(other).Runner(ctx, "test.sleep", 0)).Error().To(MatchError(ContainSubstring("x509")))
})
