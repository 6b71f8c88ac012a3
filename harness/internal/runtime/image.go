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

// The image holds saltsim, and the account files without which Python cannot tell who it runs as.
const dockerfile = "FROM scratch\nLABEL " + imageLabel + "=1\nCOPY root /\n"

// ensureImage builds the image, whose tag is a digest of its content, unless the engine has it.
// It is checked before every site because testcontainers would try to pull an image that is missing.
func (d *Docker) ensureImage(ctx context.Context) error {
	// testcontainers puts the user's prefix before the name of every image that it runs.
	repository := path.Join(d.provider.Config().Config.HubImageNamePrefix, "saltsim")
	program, err := os.ReadFile(d.saltsim)
	if err != nil {
		return err
	}
	tag := fmt.Sprintf("%.6x", sha256.Sum256(program))
	d.image = "saltsim:" + tag
	if _, err := d.client.ImageInspect(ctx, repository+":"+tag); err == nil {
		return nil
	}
	archive, err := buildContext(program)
	if err != nil {
		return err
	}
	_, err = d.provider.BuildImage(ctx, &testcontainers.ContainerRequest{FromDockerfile: testcontainers.FromDockerfile{
		ContextArchive: archive, Repo: repository, Tag: tag, KeepImage: true, BuildLogWriter: io.Discard,
		BuildOptionsModifier: func(o *client.ImageBuildOptions) { o.PullParent = false },
	}})
	return err
}

func buildContext(program []byte) (io.ReadSeeker, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for name, content := range map[string][]byte{
		"Dockerfile":      []byte(dockerfile),
		"root/saltsim":    program,
		"root/etc/passwd": []byte("root:x:0:0:root:/tmp:/bin/sh\n"),
		"root/etc/group":  []byte("root:x:0:\n"),
	} {
		if err := writer.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(content); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return bytes.NewReader(archive.Bytes()), err
}
