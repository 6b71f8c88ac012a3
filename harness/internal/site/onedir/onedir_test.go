package onedir

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/ulikunitz/xz"
	"golang.org/x/sync/errgroup"
)

func TestOnedir(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Onedir")
}

func archiveOf(extra ...tar.Header) []byte {
	var archive bytes.Buffer
	compressor, err := xz.NewWriter(&archive)
	Expect(err).NotTo(HaveOccurred())
	writer := tar.NewWriter(compressor)
	var entries []tar.Header
	for _, tool := range essentialTools {
		entries = append(entries, tar.Header{Name: "salt/" + tool, Mode: 0o4755})
	}
	for _, entry := range append(entries, extra...) {
		Expect(writer.WriteHeader(&entry)).To(Succeed())
	}
	Expect(errors.Join(writer.Close(), compressor.Close())).To(Succeed())
	return archive.Bytes()
}

var _ = Describe("The cache of releases", func() {
	const version = Version("3008.2")
	var (
		cache     Cache
		outside   string
		files     map[string][]byte
		serve     func(http.ResponseWriter, []byte)
		downloads atomic.Int64
	)
	publish := func(archive []byte) {
		name := "/3008.2/" + version.Archive()
		files = map[string][]byte{name: archive, name + ".SHA512": fmt.Appendf(nil, "%x", sha512.Sum512(archive))}
	}
	BeforeEach(func() {
		downloads.Store(0)
		serve = func(w http.ResponseWriter, content []byte) { _, _ = w.Write(content) }
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch content, has := files[r.URL.Path]; {
			case !has:
				http.NotFound(w, r)
			case strings.HasSuffix(r.URL.Path, ".xz"):
				downloads.Add(1)
				serve(w, content)
			default:
				_, _ = w.Write(content)
			}
		}))
		DeferCleanup(server.Close)
		outside = GinkgoT().TempDir()
		cache = Cache{Dir: filepath.Join(outside, "cache"), Mirror: strings.Replace(server.URL, "://", "://me:hunter2@", 1)}
		publish(archiveOf())
	})
	refuses := func(ctx context.Context, why string) {
		GinkgoHelper()
		Expect(cache.Fetch(ctx, version)).To(MatchError(And(ContainSubstring(why), Not(ContainSubstring("hunter2")))))
		Expect(cache.List()).To(BeEmpty())
		Expect(filepath.Glob(filepath.Join(outside, "*"))).To(HaveLen(1))
		Expect(filepath.Glob(filepath.Join(cache.Dir, "*"))).To(ConsistOf(HaveSuffix(".lock")))
	}

	It("downloads a release once, though several runs ask at once", func(ctx SpecContext) {
		var group errgroup.Group
		for range 8 {
			group.Go(func() error { return cache.Fetch(ctx, version) })
		}
		Expect(group.Wait()).To(Succeed())
		Expect(downloads.Load()).To(BeEquivalentTo(1))
		Expect(cache.List()).To(Equal([]Version{version}))
		Expect(os.Stat(filepath.Join(cache.Executables(version), "salt"))).To(HaveField("Mode()", Not(Satisfy(func(m fs.FileMode) bool { return m&fs.ModeSetuid != 0 }))))
	})

	It("fetches again what a killed run left half done, or a user has damaged", func(ctx SpecContext) {
		Expect(cache.Fetch(ctx, version)).To(Succeed())
		Expect(os.Remove(filepath.Join(cache.Executables(version), "salt-master"))).To(Succeed())
		Expect(os.MkdirAll(filepath.Join(cache.Dir, ".3008.2.partial/new/salt"), 0o755)).To(Succeed())
		Expect(cache.Fetch(ctx, version)).To(Succeed())
		Expect(cache.Has(version)).To(BeTrue())
		Expect(filepath.Join(cache.Dir, ".3008.2.partial")).NotTo(BeAnExistingFile())
	})

	DescribeTable("reads a checksum", func(ctx SpecContext, suffix, form string) {
		name := "/3008.2/" + version.Archive()
		delete(files, name+".SHA512")
		files[name+suffix] = fmt.Appendf(nil, form, sha256.Sum256(files[name]))
		Expect(cache.Fetch(ctx, version)).To(Succeed())
	},
		Entry("as sha256sum writes it", ".sha256", "%x  salt.tar.xz\n"),
		Entry("in capitals, from Windows", ".SHA256", "\ufeff%X\r\n"),
		Entry("from the package site's JSON", ".sha256", `{"checksums": {"sha1": "ab", "sha256" : "%x"}}`),
	)

	It("refuses a wrong checksum", func(ctx SpecContext) {
		files["/3008.2/"+version.Archive()] = archiveOf(tar.Header{Name: "salt/more"})
		refuses(ctx, "wrong checksum")
	})

	It("refuses an archive that has no checksum", func(ctx SpecContext) {
		delete(files, "/3008.2/"+version.Archive()+".SHA512")
		refuses(ctx, "no checksum file")
	})

	It("refuses a download that is cut", func(ctx SpecContext) {
		serve = func(w http.ResponseWriter, content []byte) {
			w.Header().Set("Content-Length", strconv.Itoa(len(content)))
			_, _ = w.Write(content[:len(content)/2])
		}
		refuses(ctx, "cut short")
	})

	It("refuses an archive that was cut before its checksum was taken", func(ctx SpecContext) {
		whole := archiveOf()
		publish(whole[:len(whole)-20])
		refuses(ctx, "damaged or cut short")
	})

	It("says when there is no such release", func(ctx SpecContext) {
		files = nil
		refuses(ctx, "no such release")
	})

	It("says when there is no network", func(ctx SpecContext) {
		closed := httptest.NewServer(nil)
		closed.Close()
		cache.Mirror = closed.URL
		refuses(ctx, "cannot reach it")
	})

	link := func(name, to string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: to}
	}
	DescribeTable("refuses a path that escapes", func(ctx SpecContext, entries ...tar.Header) {
		publish(archiveOf(entries...))
		refuses(ctx, "escapes")
	},
		Entry("upwards", tar.Header{Name: "salt/../../../../evil"}),
		Entry("from the root", tar.Header{Name: "/evil"}),
		Entry("as a link", link("salt/out", "../../..")),
		Entry("as a hard link", tar.Header{Typeflag: tar.TypeLink, Name: "salt/passwd", Linkname: "/etc/passwd"}),
		Entry("by a chain of links", link("salt/up", ".."), link("salt/out", "up/..")),
		Entry("through a chain of links", link("salt/up", ".."), link("salt/out", "up/../../.."), tar.Header{Name: "salt/out/evil"}),
	)

	It("takes a local archive, and keeps it when a bad one is to replace it", func(ctx SpecContext) {
		file := filepath.Join(GinkgoT().TempDir(), version.Archive())
		Expect(os.WriteFile(file, archiveOf(link("salt/python", "salt")), 0o644)).To(Succeed())
		added, checked, err := cache.Add(ctx, file)
		Expect([]any{added, checked, err}).To(HaveExactElements(version, false, BeNil()))
		Expect(os.WriteFile(file+".SHA512", bytes.Repeat([]byte("0"), 128), 0o644)).To(Succeed())
		_, _, err = cache.Add(ctx, file)
		Expect(err).To(MatchError(ContainSubstring("wrong checksum")))
		Expect(filepath.Join(cache.Executables(version), "python")).To(BeARegularFile())
	})
})

var _ = Describe("Versions", func() {
	It("are ordered by age", func() {
		versions := []Version{"3008.3-1", "3006.27", "3008.0", "3006.9", "3008.3", "3008.0rc1"}
		slices.SortFunc(versions, Version.Compare)
		Expect(versions).To(Equal([]Version{"3006.9", "3006.27", "3008.0rc1", "3008.0", "3008.3", "3008.3-1"}))
	})

	DescribeTable("are refused", func(text, why string) { Expect(ParseVersion(text)).Error().To(MatchError(ContainSubstring(why))) },
		Entry(nil, "3005.1", "no onedir archive"), Entry(nil, "2019.2.0", "no onedir archive"), Entry(nil, "3008", "name one of its releases"),
		Entry(nil, "3008.2/../x", "not the number"),
	)

	It("are looked for where Salt's sources say", func() {
		sources, err := sourcesOf("3008.2", "")
		Expect(err).NotTo(HaveOccurred())
		name := Version("3008.2").Archive()
		Expect(sources[0].checksums[0].String()).To(Equal("https://github.com/saltstack/salt/releases/download/v3008.2/" + name + ".SHA512"))
		Expect(sources[1].archive.String()).To(Equal("https://packages.broadcom.com/artifactory/saltproject-generic/onedir/3008.2/" + name))
	})
})
