package runtime

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
)

// Everything is labelled with its owner, so that concurrent runs spare each other.
const (
	ownerLabel   = "saltsim.owner"
	machineLabel = "saltsim.machine"
	hostLabel    = "saltsim.host"
)

func ownerLabels(host ...string) map[string]string {
	return map[string]string{ownerLabel: strconv.Itoa(os.Getpid()), machineLabel: machine(), hostLabel: strings.Join(host, "")}
}

// machine names the space in which an owner's process id means something. Several can share one engine.
func machine() string {
	name, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return name + " " + namespace
}

func abandoned(labels map[string]string) bool {
	pid, err := strconv.Atoi(labels[ownerLabel])
	return err == nil && pid > 0 && labels[machineLabel] == machine() && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

func labelled(label string) client.Filters { return client.Filters{}.Add("label", label) }

// Sweep removes the containers, networks and volumes of runs on this machine that have died, and names them.
func (d *Docker) Sweep(ctx context.Context) (removed []string, err error) {
	containers, err := d.client.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: labelled(ownerLabel)})
	if err != nil {
		return nil, err
	}
	for _, c := range containers.Items {
		if abandoned(c.Labels) {
			if err := d.removeContainer(c.ID); err != nil {
				return removed, err
			}
			removed = append(removed, fmt.Sprintf("container %.12s", c.ID))
		}
	}
	networks, err := d.client.NetworkList(ctx, client.NetworkListOptions{Filters: labelled(ownerLabel)})
	if err != nil {
		return removed, err
	}
	for _, n := range networks.Items {
		if abandoned(n.Labels) {
			if _, err := d.client.NetworkRemove(ctx, n.ID, client.NetworkRemoveOptions{}); err != nil && !errdefs.IsNotFound(err) {
				return removed, err
			}
			removed = append(removed, "network "+n.Name)
		}
	}
	disks, err := d.sweepDisks(ctx)
	return append(removed, disks...), err
}

// RemoveImages removes the images that saltsim built and that no container uses, and names them.
func (d *Docker) RemoveImages(ctx context.Context) (removed []string, err error) {
	images, err := d.client.ImageList(ctx, client.ImageListOptions{Filters: labelled(imageLabel)})
	if err != nil {
		return nil, err
	}
	for _, image := range images.Items {
		_, err := d.client.ImageRemove(ctx, image.ID, client.ImageRemoveOptions{PruneChildren: true})
		if err == nil {
			removed = append(removed, fmt.Sprintf("image %.19s", image.ID))
		} else if !errdefs.IsConflict(err) && !errdefs.IsNotFound(err) {
			return removed, err
		}
	}
	return removed, nil
}
