package runtime

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

// Base is an image that hosts are made from, and what it holds.
type Base struct {
	// Tools are those of Salt's that are on its PATH.
	Tools []string
	// HasLibraries is false for an image of static programs only, to which this machine's Python can be lent.
	HasLibraries bool

	id, path                         string
	hasAccounts, hasLoader, hasShell bool
}

var scratch = &Base{id: "scratch", path: defaultPath}

// Base looks into a local image. It never pulls one. The empty reference is the empty image.
func (d *Docker) Base(ctx context.Context, reference string) (*Base, error) {
	if reference == "" {
		return scratch, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if base, ok := d.bases[reference]; ok {
		return base, nil
	}
	image, err := d.client.ImageInspect(ctx, reference)
	switch {
	case errdefs.IsNotFound(err):
		return nil, fmt.Errorf("the engine has no image %s, and saltsim pulls none; build or pull it first", reference)
	case err != nil:
		return nil, fmt.Errorf("image %s: %w", reference, err)
	case image.Os != "linux" || image.Architecture != goruntime.GOARCH:
		return nil, fmt.Errorf("image %s is for %s/%s, and this saltsim for linux/%s", reference, image.Os, image.Architecture, goruntime.GOARCH)
	}
	base := &Base{id: image.ID, path: defaultPath}
	if image.Config != nil {
		for _, variable := range image.Config.Env {
			if value, ok := strings.CutPrefix(variable, "PATH="); ok {
				base.path = value
			}
		}
	}
	if err := d.survey(ctx, base); err != nil {
		return nil, fmt.Errorf("cannot look into image %s: %w", reference, err)
	}
	d.bases[reference] = base
	return base, nil
}

// survey asks about the files of a container that is never started, since the image may have no shell.
func (d *Docker) survey(ctx context.Context, base *Base) (err error) {
	created, err := d.client.ContainerCreate(context.WithoutCancel(ctx), client.ContainerCreateOptions{
		Config: &container.Config{Image: base.id, Cmd: []string{"none"}, Labels: ownerLabels(), NetworkDisabled: true},
	})
	if err != nil {
		return err
	}
	has := func(file string) bool {
		_, problem := d.client.ContainerStatPath(ctx, created.ID, client.ContainerStatPathOptions{Path: file})
		if err == nil && !errdefs.IsNotFound(problem) {
			err = problem
		}
		return problem == nil
	}
	base.hasAccounts, base.hasShell, base.HasLibraries = has("/etc/passwd"), has("/bin/sh"), has("/lib")
	if loader := loaderOf(d.saltsim); loader != "" {
		base.hasLoader = has(loader)
	}
	// Each question mounts the image anew, so the folder that held the last tool is asked first.
	folders := filepath.SplitList(base.path)
	for _, tool := range slices.Concat(saltgo.Tools, []string{"salt-proxy", "salt-ssh"}) {
		for i, folder := range folders {
			if has(path.Join(folder, tool)) {
				base.Tools, folders[0], folders[i] = append(base.Tools, tool), folder, folders[0]
				break
			}
		}
	}
	return errors.Join(err, d.removeContainer(created.ID))
}
