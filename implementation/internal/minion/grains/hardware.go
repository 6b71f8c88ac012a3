package grains

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
)

func (c collection) addHardware() {
	cpus, model, flags := 0, "Unknown", ""
	for line := range strings.Lines(hostinfo.Text("/proc/cpuinfo")) {
		name, setting, _ := strings.Cut(line, ":")
		switch strings.TrimSpace(name) {
		case "processor":
			cpus++
		case "model name":
			model = strings.TrimSpace(setting)
		case "flags", "Features":
			flags = setting
		}
	}
	c.set("num_cpus", cpus)
	c.set("cpu_model", model)
	c.set("cpu_flags", listOf(strings.Fields(flags)))

	memory := hostinfo.MemoryKiB()
	c.set("mem_total", memory["MemTotal"]>>10)
	c.set("swap_total", memory["SwapTotal"]>>10)
	c.set("efi", hostinfo.Exists("/sys/firmware/efi"))
	c.addDisks()

	for _, field := range [][2]string{
		{"biosversion", "bios_version"}, {"biosvendor", "bios_vendor"}, {"biosreleasedate", "bios_date"},
		{"productname", "product_name"}, {"manufacturer", "sys_vendor"}, {"boardname", "board_name"},
		{"serialnumber", "product_serial"}, {"uuid", "product_uuid"},
	} {
		if text := hostinfo.Text("/sys/class/dmi/id/" + field[1]); text != "" {
			c.set(field[0], text)
		}
	}
}

func (c collection) addDisks() {
	var disks, ssds []string
	devices, _ := os.ReadDir("/sys/block")
	for _, device := range devices {
		path := "/sys/block/" + device.Name()
		if target, _ := os.Readlink(path); strings.Contains(target, "/virtual/") {
			continue
		}
		if hostinfo.Text(path+"/queue/rotational") == "0" {
			ssds = append(ssds, device.Name())
		} else {
			disks = append(disks, device.Name())
		}
	}
	c.set("disks", listOf(disks))
	c.set("ssds", listOf(ssds))
}

func (c collection) addVirtual() {
	if engine := containerEngine(); engine != "" {
		c.set("virtual", "container")
		c.set("virtual_subtype", engine)
		return
	}
	maker := strings.ToLower(c.text("manufacturer") + " " + c.text("productname"))
	for _, known := range [][2]string{
		{"vmware", "VMware"}, {"virtualbox", "VirtualBox"}, {"qemu", "kvm"}, {"kvm", "kvm"}, {"openstack", "kvm"},
		{"amazon ec2", "Nitro"}, {"google", "gce"}, {"xen", "xen"}, {"parallels", "Parallels"}, {"virtual machine", "HyperV"},
	} {
		if strings.Contains(maker, known[0]) {
			c.set("virtual", known[1])
			return
		}
	}
	if flags, _ := c.At("cpu_flags").([]any); slices.Contains(flags, any("hypervisor")) {
		c.set("virtual", cmp.Or(hostinfo.Text("/sys/hypervisor/type"), "kvm"))
		return
	}
	c.set("virtual", "physical")
}

func containerEngine() string {
	marks := hostinfo.Text("/run/systemd/container") + hostinfo.Text("/proc/1/cgroup")
	switch {
	case hostinfo.Exists("/.dockerenv") || strings.Contains(marks, "docker"):
		return "Docker"
	case hostinfo.Exists("/run/.containerenv") || strings.Contains(marks, "podman"):
		return "Podman"
	case strings.Contains(marks, "kubepods"):
		return "kubernetes"
	case strings.Contains(marks, "lxc"):
		return "LXC"
	}
	return ""
}
