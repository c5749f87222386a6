clfleet_state: /var/lib/clfleet/agent
clfleet_enrolment:
  server: "{{ clfleet_server }}"
  host: "{{ clfleet_host }}"
  labels: "{{ clfleet_labels }}"
