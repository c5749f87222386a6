# The token goes through standard input, and no_log keeps it out of the hosts' journals.
- name: Register the host's key
  ansible.builtin.command:
    argv: >-
      {{ ['clfleet-agent', 'enroll', '--token-file=-', '--server=' ~ clfleet_server, '--host=' ~ clfleet_host] +
         clfleet_labels.items() | map('join', '=') | map('regex_replace', '^', '--label=') | list }}
    stdin: "{{ clfleet_token }}"
  register: clfleet_enrolled
  no_log: true
  changed_when: true
  failed_when: false
  notify: Restart clfleet-agent

- name: Say why it was refused
  ansible.builtin.fail:
    msg: "{{ clfleet_enrolled.stderr if clfleet_token else 'Set clfleet_token: this host has to enrol.' }}"
  when: clfleet_enrolled.rc | default(0) != 0

- name: Remember what was enrolled
  ansible.builtin.copy:
    content: "{{ clfleet_enrolment | to_json(sort_keys=true) }}"
    dest: /etc/clfleet/enrolled-as.json
    mode: "644"
