package main_test

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/client"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

var _ = Describe("The wheel", Ordered, ContinueOnFailure, func() {
	var site *salttest.Master
	var salt *client.Client

	BeforeAll(func() {
		site = salttest.NewMaster(salttest.Go(), "").Start()
		var err error
		salt, err = client.Open(site.ConfigFile)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(salt.Close)
	})

	DescribeTable("gives a new private key to the caller, and not to the event bus", func(ctx SpecContext, name string, accepts bool) {
		events, err := salt.Events(ctx, "salt/wheel/")
		Expect(err).NotTo(HaveOccurred())
		defer events.Close()
		result, err := salt.Wheel(ctx, name, client.Keywords{"id_": "new1"})
		Expect(err).NotTo(HaveOccurred())
		pair := result.(*value.Map)
		private, err := wire.ParsePrivateKey([]byte(pair.At("priv").(string)), "")
		Expect(err).NotTo(HaveOccurred())
		Expect(pair.At("pub")).To(Equal(private.Public().PEM() + "\n"))
		if path := site.Dir + "/pki/minions/new1"; accepts {
			Expect(os.ReadFile(path)).To(BeEquivalentTo(pair.At("pub")))
		} else {
			Expect(path).NotTo(BeAnExistingFile())
		}

		var event client.Event
		for !event.Data.Has("return") {
			event, err = events.Next(ctx)
			Expect(err).NotTo(HaveOccurred())
		}
		Expect(event.Data.At("return")).To(Equal(value.NewMap("pub", pair.At("pub"))))
	},
		Entry("key.gen", "key.gen", false, SpecTimeout(salttest.Patience)),
		Entry("key.gen_accept", "key.gen_accept", true, SpecTimeout(salttest.Patience)),
	)

	It("generates no key over an accepted one, for a path or of a weak size", func(ctx SpecContext) {
		path := site.Write("pki/minions/old1", "old")
		Expect(salt.Wheel(ctx, "key.gen_accept", "old1")).To(HaveField("Len()", 0))
		Expect(os.ReadFile(path)).To(BeEquivalentTo("old"))
		for _, args := range [][]any{{"../x"}, {"weak1", 512}} {
			_, err := salt.Wheel(ctx, "key.gen_accept", args...)
			Expect(err).To(MatchError(client.ErrFailed), "%v", args)
		}
	})

	It("takes a list of globs", func(ctx SpecContext) {
		for _, id := range []string{"app1", "db1", "other"} {
			site.Write("pki/minions_pre/"+id, salttest.Key().Public().PEM())
		}
		Expect(salt.Wheel(ctx, "key.accept", []string{"app*", "db1"})).To(Equal(value.NewMap("minions", []any{"app1", "db1"})))
	})
})
