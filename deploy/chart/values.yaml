# Required: the image that you built from deploy/Dockerfile, with its tag or digest.
image: ""
imagePullSecrets: []

# Required: what jobs and peers call this party.
name: ""
# Required: the kubernetes.io/tls Secret with this party's key and certificate.
identitySecret: ""

# Whether peers may connect. Without it, the party works only with peers that listen.
listen: true
# The HOST:PORT on the card. The default is the Service, which only this cluster can reach.
advertise: ""
service:
  type: ClusterIP
  port: 7443
  annotations: {}
  loadBalancerSourceRanges: []

# A leader's ports for applications. The Service RELEASE-scoring balances them over all its daemons.
scoring:
  grpc: false
  http: false
  service:
    type: ClusterIP
    grpcPort: 7444
    httpPort: 7445
    annotations: {}
    loadBalancerSourceRanges: []

# Daemons that follow the primary, and only score. Each has a volume as large as the primary's.
replicas:
  count: 0
  # Required with replicas: a Secret whose entry `key` has at least 32 random characters.
  keySecret: ""
  # With `listen`, each replica has a Service like `service`, named RELEASE-replica-N. These lists
  # have an item for each: its HOST:PORT on the card, which is required if `advertise` is set, and
  # annotations to lay over those of `service`.
  advertise: []
  serviceAnnotations: []
  # `preferred` shares a node if it has to. `required` leaves a pod pending instead.
  spread: preferred
  # Keys of party.yaml to lay over `settings`.
  settings: {}
  # By default, those of the primary.
  image: ""
  resources: {}

# Any other keys of party.yaml, such as {jobs: 8, protect: {level: sealed}}.
settings: {}
# Whether to also remove the keys that were added to party.yaml by hand.
resetSettings: false
# Where the daemons' environment comes from, for the passwords of databases and S3.
envFrom: []

# Prometheus metrics, on a port of each pod. No Service exposes it.
metrics:
  enabled: true
  port: 9464
# text or json
log: json

# The volume for the party's folder. It is kept after `helm uninstall`. Use block storage: the
# database uses SQLite's write-ahead log, which is unsafe on network file systems such as NFS.
storage:
  size: 10Gi
  className: ""
# A PersistentVolumeClaim with your tables, to mount read-only on /tables. Replicas on other nodes
# need it to be ReadOnlyMany or ReadWriteMany.
tablesClaim: ""

# Compute threads follow the CPU limit. The memory budget for tables is half of the memory limit.
resources:
  requests: {cpu: "1", memory: 1Gi}
  limits: {cpu: "2", memory: 4Gi}

nodeSelector: {}
tolerations: []

# The primary's. By default it is Parallel, or that of the installed StatefulSet, where it cannot
# change. A tool that renders the chart without the cluster needs OrderedReady for one made by 0.1.
podManagementPolicy: ""
