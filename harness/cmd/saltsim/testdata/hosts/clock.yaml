format: 1
name: clock
nodes: {master: {}}
steps:
  - {shell: date +%s, keep: {BEFORE: ''}}
  - {name: jumped, faults: {clock: {node: master, back: 48h}}, shell: &since 'echo $(($(date +%s) - BEFORE))'}
  - {name: back, shell: *since}
checks:
  - result: {step: jumped, matches: '>= -172800, < -170000'}
  - result: {step: back, matches: '>= 0, < 2800'}
