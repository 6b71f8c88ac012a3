package confine

// A host may have a small disk, in memory. Nothing in a site can change a mount, so the disk is mounted twice, and a
// link decides whether it can be written.
const (
	Disk         = "/.saltsim/disk"
	ReadOnlyDisk = "/.saltsim/disk-read-only"
	// DiskOptions are those of its tmpfs.
	DiskOptions = "mode=755,size=128m"
)

func mountDisk(spec hostSpec, root string) error {
	if !spec.HasDisk {
		return nil
	}
	if err := mount("tmpfs", root+Disk, 0, DiskOptions); err != nil {
		return err
	}
	return bindReadOnly(root+Disk, root+ReadOnlyDisk)
}
