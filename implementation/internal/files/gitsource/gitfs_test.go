package gitsource_test

import (
	"net"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/files/fileserver"
	"github.com/saltsim/saltsim/implementation/internal/files/gitsource"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/value"
)

var _ = It("The other back ends are served while a remote that has never answered stays silent", func(ctx SpecContext) {
	usual := *gitsource.FirstFetchWait
	Expect(usual).To(BeNumerically("<", time.Minute), "a minion gives up on a request after a minute")
	*gitsource.FirstFetchWait = 200 * time.Millisecond
	DeferCleanup(func() { *gitsource.FirstFetchWait = usual })
	// The kernel accepts the connection, and nobody reads it.
	silent := fixture.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()

	cfg := fixture.MasterConfig("file_roots: {base: [" + fixture.Tree(fixture.TempDir(), "local", "") + "]}\n" +
		"gitfs_remotes: ['git://" + silent.Addr().String() + "/a']")
	server := fixture.Must(fileserver.New(fileserver.Options{
		Files: cfg.Files, HashType: cfg.HashType,
		Backends: []fileserver.Backend{fileserver.Roots(cfg.FileRoots), fixture.Must(gitsource.NewFS(ctx, cfg))},
	}))
	Expect(server.Request(ctx, "_file_list", value.NewMap("saltenv", "base"))).To(ConsistOf("local"))
}, SpecTimeout(time.Minute))
