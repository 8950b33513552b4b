# The base of every service and worker. Each overlay in parts/ adds a name suffix, and the label behind $(PART).
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ilk
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: ilk}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ilk}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # service links would set variables that start with ILK_
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: create-directories
          image: ilk
          command: [mkdir, -p, /data/indexes]
          volumeMounts:
            - {name: data, mountPath: /data}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      containers:
        - name: ilk
          image: ilk
          envFrom:
            - configMapRef: {name: ilk}
          env:
            - name: PART
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/component']"}
            - name: ILK_TOKEN
              valueFrom:
                secretKeyRef: {name: ilk, key: token}
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: ilk, key: redis-password}
            - name: ILK_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@ilk-redis:6379/0
          ports:
            - {name: metrics, containerPort: 9100}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: ilk-data}
        - name: tmp
          emptyDir: {}
