# An example. roles/clfleet_agent/defaults/main.yml has every variable.
clfleet_agents:
  vars:
    clfleet_server: https://fleet.example.org:8470
    clfleet_settings:
      device: gpu
      quiet-hours: [Mon-Fri 08:00-18:00]
  hosts:
    node[01:16]:
      clfleet_labels: { rack: a1 }
    node[17:32]:
      clfleet_labels: { rack: b4, cooling: water }
