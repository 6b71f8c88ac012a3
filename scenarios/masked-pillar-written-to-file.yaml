format: 1
name: masked-pillar-written-to-file
summary: file.serialize writes asterisks in place of the values of a pillar
tags: [history, pillar]
upstream: {issue: 69709, affected: [3008.2], fixed: 464f15918e, fails: file-has-the-values}

nodes:
  master: {config: {worker_threads: 3}}
  minion: {on-master: true}

files:
  pillar/top.sls: {yaml: {base: {'*': [settings]}}}
  pillar/settings.sls: {yaml: {settings: {colour: teal}}}
  salt/write.sls:
    yaml:
      '@ROOT@/settings.json': {file.serialize: [{dataset_pillar: settings}, {serializer: json}]}

steps:
  - salt: {tgt: minion, fun: state.apply, arg: [write], timeout: 60s}
  - name: file
    read: settings.json

checks:
  - name: file-has-the-values
    result: {step: file, equals: {colour: teal}}
