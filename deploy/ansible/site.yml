# ansible-playbook -i inventory.yml site.yml -e clfleet_package=/path/to/clfleet-agent.deb -e clfleet_token=TOKEN
- name: Measure every machine with clfleet
  hosts: clfleet_agents
  become: true
  roles: [clfleet_agent]
