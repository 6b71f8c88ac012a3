package grains

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/value"
)

func (c collection) addKernel() {
	var name unix.Utsname
	_ = unix.Uname(&name) // it fails only for a bad pointer
	c.set("kernel", unix.ByteSliceToString(name.Sysname[:]))
	c.set("nodename", unix.ByteSliceToString(name.Nodename[:]))
	c.set("kernelrelease", unix.ByteSliceToString(name.Release[:]))
	c.set("kernelversion", unix.ByteSliceToString(name.Version[:]))
	c.set("cpuarch", unix.ByteSliceToString(name.Machine[:]))
	c.set("ps", "ps -efHww")

	params := []any{}
	for param := range strings.FieldsSeq(hostinfo.Text("/proc/cmdline")) {
		if key, setting, ok := strings.Cut(param, "="); ok {
			params = append(params, []any{key, strings.Trim(setting, `"`)})
		} else {
			params = append(params, []any{key, nil})
		}
	}
	c.set("kernelparams", params)
	c.addInit()

	if enforce := hostinfo.Text("/sys/fs/selinux/enforce"); enforce != "" {
		mode := map[string]string{"0": "Permissive", "1": "Enforcing"}[enforce]
		c.set("selinux", value.NewMap("enabled", true, "enforced", mode))
	}
}

func (c collection) addInit() {
	first, _, _ := strings.Cut(hostinfo.Text("/proc/1/cmdline"), "\x00")
	first = filepath.Base(first)
	switch {
	case hostinfo.Exists("/run/systemd/system"):
		c.set("init", "systemd")
	case hostinfo.Exists("/run/openrc"):
		c.set("init", "openrc")
	case first == "init":
		c.set("init", "sysvinit")
	case first == "runit" || first == "supervisord" || first == "dumb-init" || first == "tini":
		c.set("init", first)
	default:
		c.set("init", "unknown")
	}

	// systemd's private library carries its version in its name, which saves running systemctl.
	multiarch := "lib/" + c.text("cpuarch") + "-linux-gnu"
	for _, dir := range []string{multiarch, "lib64", "lib"} {
		const prefix = "libsystemd-shared-"
		if found, _ := filepath.Glob("/usr/" + dir + "/systemd/" + prefix + "*.so"); len(found) > 0 {
			version := strings.TrimPrefix(filepath.Base(found[0]), prefix)
			c.set("systemd", value.NewMap("version", version[:strings.IndexAny(version, ".-")]))
			return
		}
	}
}

func (c collection) addLocale() {
	locale := cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"), "C")
	language, encoding, _ := strings.Cut(locale, ".")
	if language == "C" || language == "POSIX" {
		language = "en_US"
	}
	zone, _ := time.Now().Zone()
	c.set("locale_info", value.NewMap("defaultlanguage", language, "defaultencoding", cmp.Or(encoding, "UTF-8"),
		"detectedencoding", "utf-8", "timezone", zone))
}

func (c collection) text(name string) string {
	text, _ := c.At(name).(string)
	return text
}
