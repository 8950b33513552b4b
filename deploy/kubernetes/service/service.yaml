# Headless, so that a client resolves every replica and balances its calls across them.
apiVersion: v1
kind: Service
metadata:
  name: ilk
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: ilk}
  ports:
    - {name: grpc, port: 50051, appProtocol: grpc}
    - {name: metrics, port: 9100}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: ilk
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: ilk}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 600m}
