format: 1
name: complaints
summary: What daemons complain of reaches the user
nodes:
  master:
    config: {engines_dirs: ['@ROOT@/engines'], engines: [{brittle: {}}], ssh_port: 2222}
    files:
      engines/brittle.py: {text: "def start():\n    raise KeyError('no cheese')\n"}
steps:
  - {shell: 'grep -q cheese master.log && echo true', until: true, every: 100ms, repeat: 300}
