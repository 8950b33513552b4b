# Create the secret "ilk" with the keys token and redis-password, set your image below, then run
# `kubectl apply -k deploy/kubernetes`. See docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - volume.yaml
  - redis.yaml
  - worker-scaling.yaml
  - parts/retrieval
  - parts/topics
  - parts/classes
  - parts/scoring
  - parts/orchestrator
  - parts/queries
  - parts/builds
images:
  - name: ilk
    newTag: local
configMapGenerator:
  - name: ilk
    literals:
      - ILK_LISTEN=0.0.0.0:50051
      - ILK_METRICS=0.0.0.0:9100
      - ILK_RETRIEVAL=ilk-retrieval:50051
      - ILK_TOPICS=ilk-topics:50051
      - ILK_CLASSES=ilk-classes:50051
      - ILK_SCORING=ilk-scoring:50051
      - ILK_ROOTS=/data
