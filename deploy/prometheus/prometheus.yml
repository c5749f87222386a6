# Make the token with: clfleet-server token create --scope read --name prometheus
rule_files: [rules.yml]

scrape_configs:
  - job_name: clfleet
    scrape_interval: 2m # devices are measured far less often
    scrape_timeout: 1m
    scheme: https
    authorization:
      credentials_file: /etc/prometheus/clfleet.token
    static_configs:
      - targets: ["fleet.example.org:8470"]
