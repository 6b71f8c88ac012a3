package test

import (
	"cmp"
	"context"

	"github.com/saltsim/saltsim/implementation/internal/execution"
)

func provider(_ context.Context, env *execution.Env, a struct {
	Module string `arg:"module,required"`
}) (string, error) {
	if !env.Functions().HasModule(a.Module) {
		return "", nil
	}
	files := map[string]string{
		"cmd": "cmdmod", "pkg": "aptpkg", "service": "systemd_service", "user": "useradd", "group": "groupadd", "shadow": "linux_shadow",
		"sysctl": "linux_sysctl", "random": "mod_random", "docker": "dockermod", "ini": "ini_manage", "locale": "localemod",
		"debconf": "debconfmod", "virtualenv": "virtualenv_mod", "log": "logmod", "sys": "sysmod", "x509": "x509_v2", "acl": "linux_acl",
	}
	if env.Grains().At("os_family") == "RedHat" {
		files["pkg"] = "yumpkg"
	}
	return cmp.Or(files[a.Module], a.Module), nil
}
