# docs/deployment.md has the steps. No images are published: build them from deploy/container/Containerfile.
imagePullSecrets: []

server:
  # False to report to a server elsewhere, which agent.server then names.
  enabled: true
  image: ""
  # Servers keep nothing themselves, so there may be several.
  replicas: 1
  # A Secret whose key "database" is the connection string of an empty PostgreSQL database.
  databaseSecret: clfleet-database
  # A Secret whose keys become files in /run/clfleet/files, for settings such as webhook-file or tls-key.
  filesSecret: ""
  serviceType: ClusterIP
  # For server.ini. A list repeats its setting.
  settings: {}
  resources:
    requests: { cpu: 100m, memory: 256Mi }

agent:
  enabled: true
  image: ""
  # nvidia, amd or intel. For a second kind, install the chart again with server.enabled=false.
  gpus: nvidia
  # The runtime that gives a container NVIDIA's driver. Empty where that is the default runtime.
  nvidiaRuntimeClass: nvidia
  # The server's URL. By default it is this chart's.
  server: ""
  # A Secret whose key "token" is an enroll token. Only a node that is not yet enrolled needs it.
  # Its other keys become files in /run/clfleet/secret, for settings such as ca-file.
  tokenSecret: clfleet-token
  # For agent.ini. A list repeats its setting.
  settings:
    device: gpu
  # On each node: where the key and the spool are kept, and the kubelet's folder.
  stateFolder: /var/lib/clfleet/kubernetes
  kubeletFolder: /var/lib/kubelet
  # Choose the nodes that have such GPUs, for example with nvidia.com/gpu.present: "true".
  nodeSelector: {}
  tolerations:
    - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
    - { key: amd.com/gpu, operator: Exists, effect: NoSchedule }
    - { key: gpu.intel.com/i915, operator: Exists, effect: NoSchedule }
  # A limit on the CPU would slow launches and transfers, and so lower the results.
  resources:
    requests: { cpu: 10m, memory: 64Mi }
