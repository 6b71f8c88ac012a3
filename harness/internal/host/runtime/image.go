package runtime

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

const imageLabel = "saltsim.image"

const dockerfile = "FROM %s\nLABEL " + imageLabel + "=1\nUSER 0:0\nHEALTHCHECK NONE\nCOPY root /\n"

// ensureImage builds saltsim onto a base, unless the engine has that image: its tag is a digest of both.
// It is checked before every host because testcontainers would try to pull an image that is missing.
func (d *Docker) ensureImage(ctx context.Context, base *Base) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.digest == nil {
		program, err := os.ReadFile(d.saltsim)
		if err != nil {
			return "", err
		}
		sum := sha256.Sum256(program)
		d.digest = sum[:]
	}
	// testcontainers puts the user's prefix before the name of every image that it runs.
	repository := path.Join(d.provider.Config().Config.HubImageNamePrefix, "saltsim")
	tag := fmt.Sprintf("%.6x", sha256.Sum256(append([]byte(base.id), d.digest...)))
	if _, err := d.client.ImageInspect(ctx, repository+":"+tag); err == nil {
		return "saltsim:" + tag, nil
	}
	archive, err := buildContext(base, d.saltsim)
	if err != nil {
		return "", err
	}
	_, err = d.provider.BuildImage(ctx, &testcontainers.ContainerRequest{FromDockerfile: testcontainers.FromDockerfile{
		ContextArchive: archive, Repo: repository, Tag: tag, KeepImage: true, BuildLogWriter: io.Discard,
		BuildOptionsModifier: func(o *client.ImageBuildOptions) { o.PullParent = false },
	}})
	return "saltsim:" + tag, err
}

func buildContext(base *Base, saltsim string) (io.ReadSeeker, error) {
	program, err := os.ReadFile(saltsim)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{"Dockerfile": fmt.Appendf(nil, dockerfile, base.id), "root/saltsim": program}
	if !base.hasAccounts { // Without them Python cannot tell who it runs as.
		files["root/etc/passwd"], files["root/etc/group"] = []byte("root:x:0:0:root:/tmp:/bin/sh\n"), []byte("root:x:0:\n")
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for name, content := range files {
		if err := writer.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(content); err != nil {
			return nil, err
		}
	}
	err = writer.Close()
	return bytes.NewReader(archive.Bytes()), err
}
