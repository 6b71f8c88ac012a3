package docker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/docker/go-units"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/value"
)

// A reading turns an argument into what Docker's API takes.
type reading func(any) (any, error)

func as[T any](v any) (any, error) {
	var read T
	err := function.Convert(v, &read)
	return value.From(read), err
}

func items(v any) (list []string, err error) {
	err = (*function.CommaList)(&list).Bind(v)
	return list, err
}

func asList(v any) (any, error) {
	list, err := items(v)
	return value.From(list), err
}

func asWords(v any) (any, error) {
	if line, ok := v.(string); ok {
		words, err := subprocess.SplitWords(line)
		return value.From(words), err
	}
	return as[[]string](v)
}

func asBytes(v any) (any, error) {
	if size, ok := v.(string); ok {
		return units.RAMInBytes(size)
	}
	return as[int64](v)
}

// pairs reads a mapping, or a list of mappings and of texts such as "key=value".
func pairs(v any, separator string) *value.Map {
	all, list := value.NewMap(), pyval.AsList(v)
	if line, ok := v.(string); ok {
		texts, _ := items(line)
		list = value.From(texts).([]any)
	} else if m, ok := v.(*value.Map); ok {
		list = []any{m}
	}
	for _, item := range list {
		m, isMap := item.(*value.Map)
		if key, setting, _ := strings.Cut(pyval.Str(item), separator); !isMap {
			all.Set(key, setting)
		}
		for key, setting := range m.All() {
			all.Set(pyval.Str(key), pyval.Str(setting))
		}
	}
	return all
}

func asMap(v any) (any, error) { return pairs(v, "="), nil }

func joined(separator string) reading {
	return func(v any) (any, error) {
		var list []string
		for key, setting := range pairs(v, separator).All() {
			list = append(list, fmt.Sprint(key, separator, setting))
		}
		return value.From(list), nil
	}
}

// each reads a list whose items become objects.
func each(read func(string) (*value.Map, error)) reading {
	return func(v any) (any, error) {
		texts, err := items(v)
		var list []any
		for _, item := range texts {
			object, invalid := read(item)
			list, err = append(list, object), cmp.Or(err, invalid)
		}
		return list, err
	}
}

func asSet(v any) (any, error) {
	texts, err := items(v)
	set := value.NewMap()
	for _, item := range texts {
		set.Set(item, value.NewMap())
	}
	return set, err
}

func asBinds(v any) (any, error) {
	byHost, ok := v.(*value.Map)
	if !ok {
		return asList(v)
	}
	var binds []any
	for host, spec := range byHost.All() {
		mode := cmp.Or(text(spec, "mode"), map[bool]string{true: "ro", false: "rw"}[at(spec, "ro") == true])
		binds = append(binds, pyval.Str(host)+":"+cmp.Or(text(spec, "bind"), pyval.Str(spec))+":"+mode)
	}
	return binds, nil
}

func asRestartPolicy(v any) (any, error) {
	if _, ok := v.(*value.Map); ok {
		return v, nil
	}
	if v == false { // YAML's reading of no
		v = "no"
	}
	name, count, _ := strings.Cut(pyval.Str(v), ":")
	retries, err := strconv.Atoi(cmp.Or(count, "0"))
	return value.NewMap("Name", name, "MaximumRetryCount", retries), err
}

// portRange expands 80, 53/udp or 8000-8010 to ports with their protocols.
func portRange(spec string) (ports []string, err error) {
	numbers, protocol, _ := strings.Cut(spec, "/")
	low, high, _ := strings.Cut(numbers, "-")
	first, badFirst := strconv.ParseUint(low, 10, 16)
	last, badLast := strconv.ParseUint(cmp.Or(high, low), 10, 16)
	if badFirst != nil || badLast != nil || last < first {
		return nil, fmt.Errorf("%q is not a port or a range of ports", spec)
	}
	for port := first; port <= last; port++ {
		ports = append(ports, fmt.Sprint(port, "/", cmp.Or(protocol, "tcp")))
	}
	return ports, nil
}

func asPorts(v any) (any, error) {
	specs, err := items(v)
	set := value.NewMap()
	for _, spec := range specs {
		ports, invalid := portRange(spec)
		for _, port := range ports {
			set.Set(port, value.NewMap())
		}
		err = cmp.Or(err, invalid)
	}
	return set, err
}

// asPortBindings reads [[address:]host:]container.
func asPortBindings(v any) (any, error) {
	specs, err := items(v)
	bindings := value.NewMap()
	for _, spec := range specs {
		parts := append([]string{"", ""}, strings.Split(spec, ":")...)
		last := len(parts) - 1
		address, host := strings.Trim(strings.Join(parts[min(2, last-1):last-1], ":"), "[]"), parts[last-1]
		inside, invalid := portRange(parts[last])
		outside, _ := portRange(host)
		if len(inside) > 1 && host != "" && len(outside) != len(inside) {
			invalid = fmt.Errorf("the ranges of %q differ in length", spec)
		}
		if err = cmp.Or(err, invalid); err != nil {
			return nil, err
		}
		for i, port := range inside {
			if len(outside) == len(inside) {
				host, _, _ = strings.Cut(outside[i], "/")
			}
			bindings.Set(port, append(pyval.AsList(bindings.At(port)), value.NewMap("HostIp", address, "HostPort", host)))
		}
	}
	return bindings, err
}

func device(spec string) (*value.Map, error) {
	parts := append(strings.Split(spec, ":"), "", "")
	return value.NewMap("PathOnHost", parts[0], "PathInContainer", cmp.Or(parts[1], parts[0]), "CgroupPermissions", cmp.Or(parts[2], "rwm")), nil
}

func ulimit(spec string) (*value.Map, error) {
	limit, err := units.ParseUlimit(spec)
	if err != nil {
		return nil, err
	}
	return value.NewMap("Name", limit.Name, "Soft", limit.Soft, "Hard", limit.Hard), nil
}

func asHealthcheck(v any) (any, error) {
	check, ok := v.(*value.Map)
	if !ok {
		return nil, errors.New("it must be a dictionary")
	}
	translated := value.NewMap()
	for key, setting := range check.All() {
		if line, isLine := setting.(string); isLine && strings.EqualFold(pyval.Str(key), "test") {
			setting = []any{"CMD-SHELL", line}
		}
		translated.Set(strings.ReplaceAll(pyval.Str(key), "_", ""), setting) // Docker ignores the case of keys
	}
	return translated, nil
}

// fields lists, for each way of reading, the arguments with their places in a request. H. is short for HostConfig.
var fields = sync.OnceValue(func() map[string]field {
	byArgument := map[string]field{}
	add := func(read reading, places string) {
		for place := range strings.FieldsSeq(places) {
			names, path, _ := strings.Cut(place, "=")
			for name := range strings.SplitSeq(names, ",") {
				byArgument[name] = field{strings.Split(strings.Replace(path, "H.", "HostConfig.", 1), "."), read}
			}
		}
	}
	add(as[string], `hostname=Hostname domainname=Domainname user=User working_dir,workdir=WorkingDir mac_address=MacAddress stop_signal=StopSignal
		network_mode=H.NetworkMode pid_mode,pid=H.PidMode ipc_mode,ipc=H.IpcMode userns_mode,user_ns_mode=H.UsernsMode uts_mode=H.UTSMode runtime=H.Runtime
		volume_driver=H.VolumeDriver cgroup_parent=H.CgroupParent cpuset_cpus,cpuset=H.CpusetCpus cpuset_mems=H.CpusetMems log_driver=H.LogConfig.Type`)
	add(as[bool], `tty=Tty stdin_open,interactive=OpenStdin network_disabled=NetworkDisabled privileged=H.Privileged read_only=H.ReadonlyRootfs
		auto_remove,rm=H.AutoRemove publish_all_ports,publish_all=H.PublishAllPorts oom_kill_disable=H.OomKillDisable init=H.Init`)
	add(as[int64], `stop_timeout=StopTimeout cpu_shares=H.CpuShares cpu_period=H.CpuPeriod cpu_quota=H.CpuQuota nano_cpus=H.NanoCpus pids_limit=H.PidsLimit
		blkio_weight=H.BlkioWeight oom_score_adj=H.OomScoreAdj mem_swappiness,memory_swappiness=H.MemorySwappiness`)
	add(asBytes, `mem_limit,memory=H.Memory memswap_limit,memory_swap=H.MemorySwap mem_reservation=H.MemoryReservation shm_size=H.ShmSize`)
	add(asList, `cap_add=H.CapAdd cap_drop=H.CapDrop dns=H.Dns dns_opt=H.DnsOptions dns_search=H.DnsSearch group_add,groups=H.GroupAdd
		security_opt=H.SecurityOpt volumes_from=H.VolumesFrom links=H.Links`)
	add(asMap, `labels=Labels sysctls,sysctl=H.Sysctls tmpfs=H.Tmpfs storage_opt=H.StorageOpt log_opt,log_opts=H.LogConfig.Config`)
	add(asWords, `command,cmd=Cmd entrypoint=Entrypoint`)
	add(as[*value.Map], `log_config=H.LogConfig`)
	add(joined("="), `environment,env=Env`)
	add(joined(":"), `extra_hosts=H.ExtraHosts`)
	add(asSet, `volumes=Volumes`)
	add(asBinds, `binds=H.Binds`)
	add(asPorts, `ports=ExposedPorts`)
	add(asPortBindings, `port_bindings,publish=H.PortBindings`)
	add(asRestartPolicy, `restart_policy,restart=H.RestartPolicy`)
	add(each(device), `devices=H.Devices`)
	add(each(ulimit), `ulimits,ulimit=H.Ulimits`)
	add(asHealthcheck, `healthcheck=Healthcheck`)
	return byArgument
})

type field struct {
	path []string
	read reading
}

// translate turns a state's arguments into the body of a request to create a container.
func translate(keywords *value.Map) (*value.Map, error) {
	body := value.NewMap()
	for key, given := range function.UserKeywords(keywords).All() {
		f, known := fields()[pyval.Str(key)]
		if given == nil || key == "detach" || key == "sfun" {
			continue
		} else if !known {
			return nil, function.ArgumentNotAvailable(pyval.Str(key))
		}
		setting, err := f.read(given)
		if err != nil {
			return nil, function.BadArguments("Invalid value for '%s': %v", key, err)
		}
		for _, step := range slices.Backward(f.path) {
			setting = value.NewMap(step, setting)
		}
		pyval.Update(body, setting.(*value.Map), false)
	}
	for port := range mapAt(body, "HostConfig.PortBindings").All() {
		pyval.Update(body, value.NewMap("ExposedPorts", value.NewMap(port, value.NewMap())), false)
	}
	return body, nil
}
