"""The job queue for batches and builds. Redis stores the state of each job, and Celery delivers its tasks.

    service, inbox -> submission -> job_store (Redis) <- task_runner <- worker (Celery)
                                                         runs query_tasks and build_tasks

The comment at the top of job_store.lua defines subtasks, steps and leases, and lists the Redis keys.
"""

# The Celery queues. They are declared here because `ilk --help` needs them, and must import no protos.
QUERY_QUEUE = "queries"
BUILD_QUEUE = "builds"
QUEUES = (QUERY_QUEUE, BUILD_QUEUE)
