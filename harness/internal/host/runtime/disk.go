package runtime

import (
	"context"
	"fmt"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"github.com/saltsim/saltsim/harness/internal/host/confine"
)

// newDisk gives the mounts of a container's small disk. Only a volume with a name can be mounted twice.
func (b *bridge) newDisk() []mount.Mount {
	writable := mount.Mount{
		Type: mount.TypeVolume, Source: b.diskName(b.disks.Add(1)), Target: confine.Disk,
		VolumeOptions: &mount.VolumeOptions{NoCopy: true, Labels: ownerLabels(), DriverConfig: &mount.Driver{
			Name: "local", Options: map[string]string{"type": "tmpfs", "device": "tmpfs", "o": confine.DiskOptions},
		}},
	}
	readOnly := writable
	readOnly.Target, readOnly.ReadOnly = confine.ReadOnlyDisk, true
	return []mount.Mount{writable, readOnly}
}

func (b *bridge) diskName(number int64) string { return fmt.Sprint(b.name, "-disk-", number) }

func (d *Docker) removeVolume(ctx context.Context, name string) error {
	if _, err := d.client.VolumeRemove(ctx, name, client.VolumeRemoveOptions{}); !errdefs.IsNotFound(err) {
		return err
	}
	return nil
}

// sweepDisks removes those of runs that have died, and names them.
func (d *Docker) sweepDisks(ctx context.Context) (removed []string, err error) {
	volumes, err := d.client.VolumeList(ctx, client.VolumeListOptions{Filters: labelled(ownerLabel)})
	for _, volume := range volumes.Items {
		if abandoned(volume.Labels) {
			if err := d.removeVolume(ctx, volume.Name); err != nil {
				return removed, err
			}
			removed = append(removed, "volume "+volume.Name)
		}
	}
	return removed, err
}
