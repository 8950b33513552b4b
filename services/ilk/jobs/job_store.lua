-- Every change to a job, each as one atomic operation. job_store.py is the only caller.
--
-- A job starts as one coordinator subtask, which fans out into numbered subtasks: the requests of a batch,
-- or the partitions of one stage of a build. A subtask is always at one step, and each Celery task names the
-- step that it was sent for. A duplicate or late task therefore finds a different step, and changes nothing.
--
-- Every unfinished subtask is in exactly one of the sorted sets "waiting" and "running", so
-- requeue_lost_tasks always finds one whose task was lost.
--
-- When Redis is at maxmemory, it rejects a script only if the script's first write allocates memory. The
-- operations that save finished work or free memory therefore start with a deletion.
--
-- These keys and their fields are job record format 1:
--   ilk:job:ID            hash: the job record. records.py has most fields; only this script uses
--                           digest   the hash of the submission, for idempotency
--                           stage    the step at which the subtasks of the current fan-out start
--                           width    their count
--                           started  how many of them have started
--                           left     how many of them have not finished
--                           stalled  since when the job has waited for a service without progress
--   ilk:job:ID:units      hash: SUBTASK -> step, SUBTASK:tries -> attempts, SUBTASK:state -> RoundState
--   ilk:job:ID:requests   hash: request index -> JSON line, until the request has a result
--   ilk:job:ID:results    hash: request index -> the reply or error as a JSON line
--   ilk:job:ID:messages   hash: request index -> the reply as a serialized Result
--   ilk:waiting:QUEUE     sorted set: ID/SUBTASK by the time when its task was queued
--   ilk:running           sorted set: ID/SUBTASK by the time when its lease ends
--   ilk:submitted         counter: the latest sequence number
--   ilk:jobs              sorted set: ID by sequence number
--   ilk:builds            sorted set: ID by sequence number, for the builds that have not ended
--   ilk:forgetting        sorted set: ID by the time when Redis deletes its record
--   ilk:litter            set: ended builds whose working directory is pending cleanup
--   ilk:counts            hash: event -> count, for metrics

local COORDINATOR_SUBTASK = '-1'
-- How long a record outlives its results, so that an expired job differs from an unknown one.
local RECORD_RETENTION_SECONDS = 30 * 86400
-- A script blocks Redis while it runs, so each scan of a sorted set is bounded.
local MAX_MEMBERS_PER_SCAN = 200

local operation = ARGV[1]
local window = tonumber(ARGV[2]) -- the maximum number of started, unfinished subtasks of one job
local lease_seconds = tonumber(ARGV[3])
local stall_seconds = tonumber(ARGV[4])
local result_seconds = tonumber(ARGV[5])
local job_id = ARGV[6]
local FIRST_OPERATION_ARGUMENT = 7

local server_time = redis.call('TIME')
local now = server_time[1] + server_time[2] / 1e6
local job_key = 'ilk:job:' .. job_id
local subtasks_key = job_key .. ':units'
local requests_key = job_key .. ':requests'
local results_key = job_key .. ':results'
local messages_key = job_key .. ':messages'
local tasks_to_send = {} -- the caller sends these to Celery

local function get_field(field)
  return redis.call('HGET', job_key, field)
end

local function get_queue(id)
  local is_build = redis.call('HGET', 'ilk:job:' .. id, 'kind') == 'build'
  return is_build and 'builds' or 'queries'
end

local function format_member(id, subtask)
  return id .. '/' .. subtask
end

local function count_event(event)
  redis.call('HINCRBY', 'ilk:counts', event, 1)
end

local function mark_waiting(id, subtask, queued_at)
  local member = format_member(id, subtask)
  redis.call('ZREM', 'ilk:running', member)
  redis.call('ZADD', 'ilk:waiting:' .. get_queue(id), queued_at, member)
end

local function queue_task(id, subtask, step)
  mark_waiting(id, subtask, now)
  -- Redis would truncate a Lua number in the reply to an integer, so the time is a string.
  table.insert(tasks_to_send, { get_queue(id), id, tonumber(subtask), tonumber(step), tostring(now) })
end

local function start_step(subtask, step)
  redis.call('HSET', subtasks_key, subtask, step)
  queue_task(job_id, subtask, step)
end

local function remove_subtask(subtask)
  local member = format_member(job_id, subtask)
  redis.call('ZREM', 'ilk:running', member)
  redis.call('ZREM', 'ilk:waiting:' .. get_queue(job_id), member)
  redis.call('HDEL', subtasks_key, subtask, subtask .. ':tries', subtask .. ':state')
  redis.call('HDEL', job_key, 'stalled', 'waiting_for')
end

local function expire_results_after(seconds)
  redis.call('PEXPIRE', results_key, math.floor(seconds * 1000))
  redis.call('PEXPIRE', messages_key, math.floor(seconds * 1000))
  redis.call('HSET', job_key, 'expires', now + seconds)
  redis.call('EXPIRE', job_key, math.floor(seconds + RECORD_RETENTION_SECONDS))
  redis.call('ZADD', 'ilk:forgetting', now + seconds + RECORD_RETENTION_SECONDS, job_id)
end

-- Here and below, `...` is field and value pairs for the job record.
local function end_job(final_state, ...)
  redis.call('UNLINK', requests_key)
  for _, field in ipairs(redis.call('HKEYS', subtasks_key)) do
    local is_subtask = tonumber(field) -- not SUBTASK:tries or SUBTASK:state
    if is_subtask then remove_subtask(field) end
  end
  redis.call('HSET', job_key, 'state', final_state, 'ended', now, ...)
  expire_results_after(result_seconds)
  count_event('job_' .. final_state)
  redis.call('ZREM', 'ilk:builds', job_id)
  if get_field('kind') == 'build' then redis.call('SADD', 'ilk:litter', job_id) end
end

-- Start as many subtasks as the window allows. After the last one, end a batch or advance a build.
local function schedule_subtasks()
  local subtask_count = tonumber(get_field('width'))
  local unfinished_count = tonumber(get_field('left'))
  local started_count = tonumber(get_field('started'))
  local finished_count = subtask_count - unfinished_count
  local window_end = math.min(subtask_count, finished_count + window)
  for subtask = started_count, window_end - 1 do
    start_step(tostring(subtask), get_field('stage'))
  end
  redis.call('HSET', job_key, 'started', math.max(started_count, window_end))
  if unfinished_count ~= 0 then return end
  if get_field('kind') == 'batch' then
    end_job('done')
  else
    local next_stage = redis.call('HINCRBY', job_key, 'done', 1)
    start_step(COORDINATOR_SUBTASK, next_stage)
  end
end

-- Queue a new task for each subtask in the sorted set `set_key` whose score is at most `max_time`.
local function requeue_overdue(set_key, max_time)
  local members = redis.call('ZRANGEBYSCORE', set_key, '-inf', max_time, 'LIMIT', 0, MAX_MEMBERS_PER_SCAN)
  for _, member in ipairs(members) do
    local id, subtask = string.match(member, '(.+)/(.+)')
    local step = redis.call('HGET', 'ilk:job:' .. id .. ':units', subtask)
    if step then
      local was_sent_before = tonumber(redis.call('ZSCORE', set_key, member)) > 0
      if was_sent_before then count_event('task_resent') end
      queue_task(id, subtask, step)
    else
      redis.call('ZREM', set_key, member)
    end
  end
end

local function unlist_deleted_jobs()
  local ids = redis.call('ZRANGEBYSCORE', 'ilk:forgetting', '-inf', now, 'LIMIT', 0, MAX_MEMBERS_PER_SCAN)
  for _, id in ipairs(ids) do
    redis.call('ZREM', 'ilk:forgetting', id)
    redis.call('ZREM', 'ilk:jobs', id)
  end
end

-- Operations that always run.
local job_operations = {}

function job_operations.create_job(digest, upload_key, ...)
  local existing_digest = get_field('digest')
  if existing_digest then return existing_digest == digest and 'duplicate' or 'conflict' end
  local sequence_number = redis.call('INCR', 'ilk:submitted')
  if redis.call('EXISTS', upload_key) == 1 then
    redis.call('RENAME', upload_key, requests_key)
    redis.call('PERSIST', requests_key)
  end
  redis.call('HSET', job_key, 'state', 'queued', 'digest', digest, 'created', now, 'done', 0, 'failed', 0, ...)
  redis.call('ZADD', 'ilk:jobs', sequence_number, job_id)
  if get_field('kind') == 'build' then redis.call('ZADD', 'ilk:builds', sequence_number, job_id) end
  redis.call('ZREM', 'ilk:forgetting', job_id)
  if get_field('error_code') then
    end_job('failed')
  else
    redis.call('HSET', subtasks_key, COORDINATOR_SUBTASK, 0)
    -- Time 0 is overdue, so the next requeue_lost_tasks sends the first task. A submitter needs no Celery.
    mark_waiting(job_id, COORDINATOR_SUBTASK, 0)
  end
  return 'created'
end

function job_operations.cancel_job()
  if get_field('state') and not get_field('ended') then
    end_job('cancelled', 'error_code', 'CANCELLED', 'error_message', 'The job was cancelled.')
  end
end

function job_operations.expire_job()
  job_operations.cancel_job()
  if get_field('state') and tonumber(get_field('expires')) > now then
    redis.call('UNLINK', results_key, messages_key)
    expire_results_after(0)
  end
end

-- `...` is request indices. The two reads must be atomic, and MULTI is no option: at maxmemory, Redis 7
-- rejects every command in a transaction, even a read.
function job_operations.read_results(...)
  return { redis.call('HMGET', results_key, ...), redis.call('HMGET', messages_key, ...) }
end

-- `...` is ID/SUBTASK members.
function job_operations.renew_leases(...)
  for _, member in ipairs({ ... }) do
    redis.call('ZADD', 'ilk:running', 'XX', now + lease_seconds, member)
  end
end

-- `head_queued_at` is when the oldest task in the Celery queue was queued, or '' if the queue is empty.
-- The queue is first in, first out, so a subtask that was queued well before that has lost its task.
function job_operations.requeue_lost_tasks(queue, head_queued_at)
  requeue_overdue('ilk:running', now)
  local oldest_task_time = math.min(now, tonumber(head_queued_at) or now)
  requeue_overdue('ilk:waiting:' .. queue, oldest_task_time - lease_seconds)
  unlist_deleted_jobs()
  return tasks_to_send
end

-- Operations that run only if the subtask is still at the task's step. Their arguments start with both.
local task_operations = {}

function task_operations.claim_task(subtask)
  local member = format_member(job_id, subtask)
  if redis.call('ZSCORE', 'ilk:running', member) then return nil end
  local attempt_count = redis.call('HINCRBY', subtasks_key, subtask .. ':tries', 1)
  redis.call('ZREM', 'ilk:waiting:' .. get_queue(job_id), member)
  redis.call('ZADD', 'ilk:running', now + lease_seconds, member)
  if subtask == COORDINATOR_SUBTASK then redis.call('HSET', job_key, 'state', 'running') end
  local round_state = redis.call('HGET', subtasks_key, subtask .. ':state') or ''
  local request_line = redis.call('HGET', requests_key, subtask) or ''
  return { attempt_count, round_state, request_line, cjson.encode(redis.call('HGETALL', job_key)) }
end

function task_operations.save_round(subtask, step, round_state)
  remove_subtask(subtask)
  redis.call('HSET', subtasks_key, subtask .. ':state', round_state)
  start_step(subtask, step + 1)
  return tasks_to_send
end

function task_operations.fan_out(subtask, step, subtask_count, ...)
  remove_subtask(subtask)
  redis.call('HSET', job_key, 'stage', step, 'width', subtask_count, 'left', subtask_count, 'started', 0, ...)
  schedule_subtasks()
  return tasks_to_send
end

-- A failed request has a line and no message. A subtask of a build has neither.
function task_operations.finish_subtask(subtask, step, line, message)
  remove_subtask(subtask)
  if line then
    redis.call('HDEL', requests_key, subtask)
    redis.call('HSET', results_key, subtask, line)
    redis.call('HINCRBY', job_key, 'done', 1)
    if message then
      redis.call('HSET', messages_key, subtask, message)
      count_event('request_answered')
    else
      redis.call('HINCRBY', job_key, 'failed', 1)
      count_event('request_failed')
    end
  end
  redis.call('HINCRBY', job_key, 'left', -1)
  schedule_subtasks()
  return tasks_to_send
end

function task_operations.end_job(subtask, step, final_state, ...)
  end_job(final_state, ...)
end

-- The attempt is not counted, and requeue_lost_tasks sends the task again after lease_seconds.
function task_operations.postpone_task(subtask, step, reason, is_stalled)
  mark_waiting(job_id, subtask, now)
  redis.call('HINCRBY', subtasks_key, subtask .. ':tries', -1)
  redis.call('HSET', job_key, 'waiting_for', reason)
  count_event('task_postponed')
  if is_stalled == '0' then return end
  redis.call('HSETNX', job_key, 'stalled', now)
  if now - get_field('stalled') > stall_seconds then
    end_job('failed', 'error_code', 'UNAVAILABLE', 'error_message', reason)
  end
end

if job_operations[operation] then
  return job_operations[operation](unpack(ARGV, FIRST_OPERATION_ARGUMENT))
end
local subtask, step = unpack(ARGV, FIRST_OPERATION_ARGUMENT)
if redis.call('HGET', subtasks_key, subtask) == step then
  return task_operations[operation](unpack(ARGV, FIRST_OPERATION_ARGUMENT))
end
