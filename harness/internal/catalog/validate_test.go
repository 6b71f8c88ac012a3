package catalog_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = DescribeTable("A scenario that could not run as written is refused",
	func(text, message string) { Expect(load(text, nil)).Error().To(MatchError(ContainSubstring(message))) },
	Entry(nil, "format: 1\nname: s\nnodes: {master: {}, syndic: {}}", "syndic syndic needs `host`"),
	Entry(nil, "format: 1\nname: s\nnodes: {master: {}, syndic: {host: master}}", "leads back to its own master"),
	Entry(nil, "format: 1\nname: s\nnodes: {master: {}, minion: {masters: [mastre]}}", `did you mean "master"`),
	Entry(nil, "format: 1\nname: s\nnodes: {master: {}, b: {role: master, cluster: true}, minion: {masters: [b]}}", "behind its cluster's balancer"),
	Entry(nil, "format: 1\nname: s\nnodes: {master: {own-key: true}, b: {role: master, cluster: true}}", "sign with the cluster's key"),
	Entry(nil, "format: 1\nname: s\nnodes: {master: {cluster: true}}", "none is at the top"),
	Entry(nil, "format: 1\nname: s\nnodes: {master: {by-name: true}}", "by-name does not go with the role master"),
	Entry(nil, "format: 1\nname: s\nnodes: {master: {config: {syndic_master: elsewhere}}}", "set by the harness"),
	Entry(nil, "format: 1\nname: s\nnodes: {master: {}, minion: {config: {id: other}}}", "set by the harness"),
	Entry(nil, "format: 1\nname: s\nnodes: {master: {files: {../x: {text: y}}}}", "must lie inside the host's folder"),
	Entry(nil, "format: 1\nname: s\nnodes: {master: {limits: {memory: 200}}}", "write a size such as 200MB"),
	Entry(nil, "format: 1\nname: s\nnodes: {master: {limits: {memory: 2 GiG}}}", "expected a number or a size"),
	Entry(nil, "format: 1\nname: s\nnodes: {master: {}, minion: {count: 2}, minion-2: {role: minion}}", "a second node named minion-2"),
	Entry(nil, head+"steps: [{idle: 1s, faults: {latency: {delay: 200}}}]", "duration with a unit"),
	Entry(nil, head+"steps: [{idle: 1s, faults: {offline: {share: 20}}}]", "not above 0 and at most 1"),
	Entry(nil, head+"steps: [{idle: 1s, faults: {pause: [fleet]}}]", `unknown daemon "fleet"`),
	Entry(nil, head+"steps: [{idle: 1s, until: 1}]", "until goes with a command"),
	Entry(nil, head+"steps: [{shell: x, every: 1s}]", "every and concurrency go with repeat"),
	Entry(nil, head+"steps: [{signal: HANGUP}]", `unknown signal "HANGUP"`),
	Entry(nil, head+"steps: [{move: master}]", "needs a minion that knows master by-name"),
	Entry(nil, head+"checks: [{events: {tag: x}}]", "expected either exactly, or at-least"),
	Entry(nil, head+"checks: [{log-lacks: {node: master, text: '('}}]", "missing closing )"),
	Entry(nil, head+"steps: [{name: a, shell: x}]\nchecks: [{no-growth: {node: master, of: memory, per: a, limit: 1KB}}]", "no-growth needs a flood"),
	Entry(nil, head+"steps: [{name: a, repeat: 2, steps: [{name: b, idle: 1s}]}]\nchecks: [{no-residue: {node: master, of: threads, after: b}}]", "repeated as part of a"),
	Entry(nil, head+"waive: {no-crash: ''}", "no-crash needs a reason"),
	Entry(nil, head+"waive: {site-came-up: why not}", "unknown standard check to waive"),
)
