# KEDA scales the workers by queue length. The minimum is one replica, because a worker sends the first task
# of each new job. KEDA connects from its own namespace: replace "default" in the addresses with yours.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: ilk-redis
spec:
  secretTargetRef:
    - {parameter: password, name: ilk, key: redis-password}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: ilk-queries
spec:
  scaleTargetRef: {name: ilk-queries}
  minReplicaCount: 1
  maxReplicaCount: 12
  triggers:
    - type: redis
      metadata: {address: "ilk-redis.default:6379", listName: "ilk:celery:queries", listLength: "4"}
      authenticationRef: {name: ilk-redis}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: ilk-builds
spec:
  scaleTargetRef: {name: ilk-builds}
  minReplicaCount: 1
  maxReplicaCount: 12
  triggers:
    - type: redis
      metadata: {address: "ilk-redis.default:6379", listName: "ilk:celery:builds", listLength: "2"}
      authenticationRef: {name: ilk-redis}
