package fileserver_test

import (
	"context"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/files/fileserver"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/value"
)

var _ = Describe("The file server", func() {
	var dir string
	var files config.Files
	ask := func(cmd string, fields ...any) any {
		server := fixture.Must(fileserver.New(fileserver.Options{Files: files, ChunkSize: 4}))
		return fixture.Must(server.Request(context.Background(), cmd, value.NewMap(fields...)))
	}
	BeforeEach(func() {
		dir = fixture.Tree(fixture.TempDir(), "one/a.sls", "first!", "two/a.sls", "second", "two/sub/b", "b", "two/x.swp", "",
			"private/secret", "secret", "envs/dev/c", "c")
		for link, to := range map[string]string{"one/in": "a.sls", "one/out": "../private/secret", "one/dir": "../private", "two/sub/loop": ".."} {
			Expect(os.Symlink(to, dir+"/"+link)).To(Succeed())
		}
		files = config.Files{FollowSymlinks: true, FileIgnoreGlob: []string{"*.swp"}, FileRoots: config.Roots{
			{Env: "base", Dirs: []string{dir + "/one", dir + "/two"}}, {Env: "__env__", Dirs: []string{dir + "/envs/__env__"}},
		}}
	})

	It("overlays folders and serves in chunks", func() {
		Expect(ask("_file_list", "saltenv", "base")).To(HaveExactElements("a.sls", "in", "sub/b"))
		Expect(ask("_file_list", "saltenv", "dev")).To(HaveExactElements("c"))
		Expect(ask("_serve_file", "saltenv", "base", "path", "in", "loc", int64(4)).(*value.Map).At("data")).To(BeEquivalentTo("t!"))
	})

	DescribeTable("lets nothing escape", func(env, path string) {
		Expect(ask("_file_hash", "saltenv", env, "path", os.Expand(path, func(string) string { return dir }))).To(Equal(""))
		Expect(ask("_file_list", "saltenv", env)).NotTo(ContainElement(ContainSubstring("secret")))
	},
		EntryDescription("%s %s"),
		Entry(nil, "base", "../private/secret"), Entry(nil, "base", "sub/../../private/secret"), Entry(nil, "base", "$dir/private/secret"),
		Entry(nil, "base", "out"), Entry(nil, "base", "dir/secret"), Entry(nil, "base", "x.swp"),
		Entry(nil, "../private", "secret"), Entry(nil, "..", "private/secret"), Entry(nil, "dev", "secret?saltenv=../private"),
	)

	It("keeps nothing under an environment name that is too long to be one", func() {
		files.FileRoots = config.Roots{{Env: "__env__", Dirs: []string{dir + "/envs/dev"}}}
		Expect(ask("_file_list", "saltenv", strings.Repeat("x", 255))).To(HaveExactElements("c"))
		Expect(ask("_file_list", "saltenv", strings.Repeat("x", 256))).To(BeEmpty())
	})

	It("follows a symlink into a folder that is allowed", func() {
		files.SymlinkRoots = []string{dir + "/private"}
		Expect(ask("_file_list", "saltenv", "base", "prefix", "dir")).To(HaveExactElements("dir/secret"))
	})
})
