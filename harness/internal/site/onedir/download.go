package onedir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// MirrorVariable names a URL or a folder that takes the place of Salt's own sites.
const MirrorVariable = "SALTSIM_MIRROR"

const (
	// maxArchiveBytes is many times what a release takes.
	maxArchiveBytes = 2 << 30
	// stallLimit is how long a server may send nothing.
	stallLimit = 30 * time.Second
)

var errNotThere = errors.New("it is not there")

// source is where an archive is, and where its checksum may be.
type source struct {
	archive   *url.URL
	checksums []*url.URL
}

func sourceAt(folder *url.URL, v Version) source {
	s := source{archive: folder.JoinPath(v.Archive())}
	for _, suffix := range checksumSuffixes {
		s.checksums = append(s.checksums, folder.JoinPath(v.Archive()+suffix))
	}
	return s
}

// sourcesOf lists the places to try in turn. With a mirror there is no other.
func sourcesOf(v Version, mirror string) ([]source, error) {
	if mirror == "" {
		github := &url.URL{Scheme: "https", Host: "github.com", Path: "/saltstack/salt/releases/download/v" + string(v)}
		packages := &url.URL{Scheme: "https", Host: "packages.broadcom.com", Path: "/artifactory"}
		file := path.Join("saltproject-generic/onedir", string(v), v.Archive())
		return []source{sourceAt(github, v), {packages.JoinPath(file), []*url.URL{packages.JoinPath("api/storage", file)}}}, nil
	}
	base, err := url.Parse(mirror)
	if filepath.IsAbs(mirror) {
		base, err = &url.URL{Scheme: "file", Path: mirror}, nil
	}
	if err != nil || !slices.Contains([]string{"http", "https", "file"}, base.Scheme) {
		return nil, errors.New(MirrorVariable + " must be an http, https or file URL, or the absolute path of a folder")
	}
	return []source{sourceAt(base.JoinPath(string(v)), v)}, nil
}

// shown leaves out a mirror's login and query, which may hold its secret.
func shown(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// download writes a release's archive into a file, and checks it.
func (c Cache) download(ctx context.Context, v Version, into *os.File) error {
	sources, err := sourcesOf(v, c.Mirror)
	if err != nil {
		return err
	}
	var problems []error
	for _, from := range sources {
		// The next site is tried only if this one sent nothing: a wrong checksum is no reason to look elsewhere.
		body, err := open(ctx, from.archive)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		defer body.Close()
		want, err := from.checksum(ctx)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		size, err := io.Copy(into, io.LimitReader(c.counted(body, "downloading Salt "+string(v), body.size), maxArchiveBytes+1))
		var local *fs.PathError
		switch {
		case errors.As(err, &local):
			return err
		case err != nil:
			return fmt.Errorf("the download of %s was cut short after %d bytes: %w", shown(from.archive), size, cmp.Or(context.Cause(body.ctx), err))
		case size > maxArchiveBytes:
			return fmt.Errorf("%s is larger than the limit of %d GiB", shown(from.archive), maxArchiveBytes>>30)
		}
		return want.verify(into, shown(from.archive))
	}
	advice := "check the network, set " + MirrorVariable + ", or give saltsim get an archive"
	if !slices.ContainsFunc(problems, func(err error) bool { return !errors.Is(err, errNotThere) }) {
		advice = "no such release was found; check its number"
	}
	return errors.Join(append(problems, errors.New(advice))...)
}

func (s source) checksum(ctx context.Context) (checksum, error) {
	for _, address := range s.checksums {
		body, err := open(ctx, address)
		if errors.Is(err, errNotThere) {
			continue
		} else if err != nil {
			return "", err
		}
		defer body.Close()
		return readChecksum(body, shown(address))
	}
	return "", fmt.Errorf("%s has no checksum file beside it, such as %s, so it cannot be checked", shown(s.archive), path.Base(s.checksums[0].Path))
}

// response is a body that ends with an error if its server stalls.
type response struct {
	io.ReadCloser
	ctx   context.Context
	size  int64
	timer *time.Timer
}

func (r response) Read(p []byte) (int, error) {
	r.timer.Reset(stallLimit)
	defer r.timer.Stop()
	return r.ReadCloser.Read(p)
}

var client = sync.OnceValue(func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression = true // The checksum is of the bytes as they are stored.
	return &http.Client{Transport: transport}
})

func open(ctx context.Context, address *url.URL) (response, error) {
	ctx, stall := context.WithCancelCause(ctx)
	r := response{ctx: ctx, timer: time.AfterFunc(stallLimit, func() { stall(fmt.Errorf("the server sent nothing for %s", stallLimit)) })}
	defer r.timer.Stop()
	var err error
	if address.Scheme == "file" {
		r.ReadCloser, r.size, err = openFile(address.Path)
	} else {
		r.ReadCloser, r.size, err = get(ctx, address)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = errNotThere
	}
	if err != nil {
		return r, fmt.Errorf("%s: %w", shown(address), cmp.Or(context.Cause(ctx), err))
	}
	return r, nil
}

func openFile(name string) (*os.File, int64, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, 0, err
	} else if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a file", name)
	}
	file, err := os.Open(name)
	return file, info.Size(), err
}

func get(ctx context.Context, address *url.URL) (io.ReadCloser, int64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, 0, errors.Unwrap(err) // The wrapper quotes the address with its login.
	}
	answer, err := client().Do(request)
	if err != nil {
		return nil, 0, fmt.Errorf("cannot reach it: %w", errors.Unwrap(err))
	} else if answer.StatusCode == http.StatusOK {
		return answer.Body, answer.ContentLength, nil
	}
	answer.Body.Close()
	if answer.StatusCode == http.StatusNotFound {
		return nil, 0, errNotThere
	}
	return nil, 0, fmt.Errorf("the server answered %s", answer.Status)
}
