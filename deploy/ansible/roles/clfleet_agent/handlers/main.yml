- name: Restart clfleet-agent
  ansible.builtin.service: { name: clfleet-agent, state: restarted }
  when: clfleet_daemon | bool
