# Holds the indexes and their input documents. The file system must support file locks, as NFS 4 does.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ilk-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 50Gi}
