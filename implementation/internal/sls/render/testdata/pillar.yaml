# Pillar trees with the options to compile them by. pillar.json holds what Salt 3006 makes of each.
# Each folder is an environment, unless the options set pillar_roots; ROOT stands for the case's own folder.
every matcher:
  options: {nodegroups: {front: 'web* or db*', listed: [db1, web01.example.test]}}
  base/top.sls: |
    base:
      '*': [glob]
      '^web\d+': [{match: pcre}, pcre]
      'db1,web01.example.test': [{match: list}, list]
      'site:dc:ams*': [{match: grain}, grain]
      'os:Deb.*': [{match: grain_pcre}, grain_pcre]
      '192.0.2.0/24': [{match: ipcidr}, ipcidr]
      front: [{match: nodegroup}, nodegroup]
      'N@listed and not ( G@roles:db or E@db.* )': [compound]
      'I@glob:1': [never]
      'db*': [never]
      'web* and': [never]
  base/glob.sls: 'glob: 1'
  base/pcre.sls: 'pcre: 1'
  base/list.sls: 'list: 1'
  base/grain.sls: 'grain: 1'
  base/grain_pcre.sls: 'grain_pcre: 1'
  base/ipcidr.sls: 'ipcidr: 1'
  base/nodegroup.sls: 'nodegroup: 1'
  base/compound.sls: 'compound: 1'
order, wildcards and a top include:
  base/top.sls: |
    include: [more]
    base:
      '*': [{order: 2}, a]
      'web*': [{order: 1}, 'p.*', b]
  base/more.sls: "base: {'*.test': [c]}"
  base/a.sls: 'who: a'
  base/b.sls: '{who: b, b: 1}'
  base/c.sls: '{who: c, c: 1}'
  base/p/two.sls: '{p: two, two: 1}'
  base/p/one/init.sls: '{p: one, one: 1}'
recurse: &merging
  base/top.sls: "base: {'*': [a, b]}"
  base/a.sls: '{m: {l: [1, 2], a: 1, d: {x: 1}}, l: [1], keep: 1}'
  base/b.sls: '{m: {l: [2, 3, 3], b: 2, d: null}, l: [2]}'
merged lists: {<<: *merging, options: {pillar_merge_lists: true}}
overwrite: {<<: *merging, options: {pillar_source_merging_strategy: overwrite}}
aggregate: {<<: *merging, options: {pillar_source_merging_strategy: aggregate}}
none: {<<: *merging, options: {pillar_source_merging_strategy: none, pillar_merge_lists: true}}
override: {<<: *merging, options: {override: {m: {a: 9}, new: 1}}}
includes: &including
  base/top.sls: "base: {'*': [app]}"
  base/app/init.sls: |
    include: [.near, far/away, 'g.*', {user: {key: 'users:admin', defaults: {login: ann}}}]
    who: app
  base/app/near.sls: '{include: [.deep, app], who: near, near: {{ [sls, slspath, tpldir, tplfile] }}}'
  base/app/deep.sls: 'deep: 1'
  base/far/away.sls: '{who: far, far: 1}'
  base/g/a.sls: 'g: 1'
  base/user.sls: 'home: /home/{{ login }}'
includes that override: {<<: *including, options: {pillar_includes_override_sls: true}}
one file included twice:
  base/top.sls: "base: {'*': [a, leaf]}"
  base/a.sls: 'include: [{leaf: {key: one, defaults: {v: 1}}}, {leaf: {key: two, defaults: {v: 2}}}]'
  base/leaf.sls: 'v: {{ v | default(0) }}'
environments: &environments
  base/top.sls: "{base: {'*': [a]}, dev: {'*': [a]}}"
  base/a.sls: '{who: base, base: {{ saltenv }}}'
  dev/a.sls: '{who: dev, dev: {{ saltenv }}}'
pillarenv:
  <<: *environments
  options: {pillarenv: dev}
  dev/top.sls: "{dev: {'*': [a]}, base: {'*': [a]}}"
pillarenv without a top file: {<<: *environments, options: {pillarenv: dev}}
unknown pillarenv: {<<: *environments, options: {pillarenv: nope}}
any environment:
  options: {pillarenv: qa, pillar_roots: {__env__: [ROOT/__env__, ROOT/shared]}}
  shared/top.sls: "{{ saltenv }}: {'*': [a, b]}"
  shared/a.sls: 'a: shared'
  shared/b.sls: 'b: shared'
  qa/a.sls: 'a: qa'
templates:
  base/top.sls: "base: {'*': [{{ grains.roles | join(', ') }}, plain, json, empty, comment]}"
  base/web.sls: |
    {% from 'map.jinja' import m with context %}{% import_yaml 'd.yaml' as d %}
    web: {{ [m, d, opts.id, salt['grains.get']('site:rack'), salt['pillar.get']('x', 'unset'), pillar] | json }}
  base/cache.sls: "cache: {{ salt['grains.filter_by']({'Debian': 'apt', 'default': 'dnf'}) }}"
  base/map.jinja: '{% set m = grains.os %}'
  base/d.yaml: 'k: 1'
  base/plain.sls: "#!yaml\nplain: '{{ kept }}'"
  base/json.sls: "#!jinja|json\n{\"json\": {{ 1 + 1 }}}"
  base/empty.sls: ''
  base/comment.sls: '# nothing'
errors:
  base/top.sls: |
    base:
      '*': [good, missing, broken, list, badinclude, lost]
      'web*': [{ignore_missing: true}, optional]
    nowhere:
      '*': [x]
  base/good.sls: 'good: 1'
  base/broken.sls: 'secret: {{ nope }}'
  base/list.sls: '[1]'
  base/badinclude.sls: '{include: good, kept: 1}'
  base/lost.sls: '{include: [gone], lost: 1}'
external sources: &external
  options:
    ext_pillar: [{cmd_yaml: cat ROOT/base/%s.yaml}, {cmd_json: cat ROOT/base/e.json}]
  base/top.sls: "base: {'*': [a], 'I@role:edge': [edge]}"
  base/a.sls: "{who: file, m: {a: 1}, saw: {{ pillar.get('role') }}}"
  base/edge.sls: 'edge: 1'
  base/web01.example.test.yaml: '{who: yaml, m: {b: 2}, role: edge}'
  base/e.json: '{"m": {"c": 3}}'
external sources first:
  <<: *external
  options:
    ext_pillar_first: true
    ext_pillar: [{cmd_yaml: cat ROOT/base/%s.yaml}]
no top file:
  base/a.sls: 'a: 1'
