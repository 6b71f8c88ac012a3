package confine

import (
	"os"
	"strings"
)

const settingsFolder = "/proc/sys/net/"

// tunedSettings are those that people raise for a large fleet. A new network namespace has the kernel's defaults.
var tunedSettings = []string{"ipv4/ip_local_port_range", "core/somaxconn", "ipv4/tcp_max_syn_backlog", "ipv4/tcp_tw_reuse"}

// readSettings gives the machine's, as NAME=VALUE.
func readSettings() (settings []string) {
	for _, name := range tunedSettings {
		if value, err := os.ReadFile(settingsFolder + name); err == nil {
			settings = append(settings, name+"="+strings.TrimSpace(string(value)))
		}
	}
	return settings
}

func applySettings(settings []string) {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		_ = os.WriteFile(settingsFolder+name, []byte(value), 0) // Some kernels keep one from a user namespace.
	}
}
