# Required: the image that you built from deploy/Dockerfile, with its tag or digest.
image: ""
imagePullSecrets: []

# Required: what jobs and peers call this party.
name: ""
# Required: the kubernetes.io/tls Secret with this party's key and certificate.
identitySecret: ""

# Whether leaders may connect. Without it, no port opens and the party can only lead.
listen: true
# The HOST:PORT on the card. The default is the Service, which only this cluster can reach.
advertise: ""
service:
  type: ClusterIP
  port: 7443
  annotations: {}
  loadBalancerSourceRanges: []

# Prometheus metrics, on a port of the pod. The Service for peers does not expose it.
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
# A PersistentVolumeClaim with your tables, to mount read-only on /tables.
tablesClaim: ""

# Compute threads follow the CPU limit. The memory budget for tables is half of the memory limit.
resources:
  requests: {cpu: "1", memory: 1Gi}
  limits: {cpu: "2", memory: 4Gi}

nodeSelector: {}
tolerations: []
